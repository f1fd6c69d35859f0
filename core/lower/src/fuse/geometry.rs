//! `IsDense` and `Overlaps` for arrays in memory, as arithmetic on their shapes and strides.

use keelback_ir::low::Binary::{Add, And, Eq, Lt, Max, Min, Mul, Ne, Or, Sub};
use keelback_ir::{Value, Values};
use keelback_types::typed::Op;
use keelback_types::{ArrayType, Order, Type};

use crate::simplify::Simplifier;

pub fn array_type<'a>(out: &'a Simplifier, array: Value) -> &'a ArrayType {
    match out.ty(array) {
        Type::Array(array) => array,
        other => panic!("{other} is used as an array"),
    }
}

pub fn lengths(out: &mut Simplifier, array: Value) -> Values {
    per_axis(out, Op::Shape, array)
}

pub fn is_dense(out: &mut Simplifier, array: Value, order: Order) -> Value {
    let ty = array_type(out, array);
    if ty.order == order || ty.order != Order::Any && ty.rank <= 1 {
        return out.bool(true);
    }
    let mut expected = out.int(item_size(out, array));
    let mut axes: Vec<_> = lengths(out, array).into_iter().zip(strides(out, array)).collect();
    if order == Order::C {
        axes.reverse();
    }
    let (mut dense, one) = (out.bool(true), out.int(1));
    for (place, (length, stride)) in axes.into_iter().enumerate() {
        let mut fits = out.binary(Eq, stride, expected);
        // The fastest axis's stride matters whatever its length, since the index runs past it.
        if place > 0 {
            let is_single = out.binary(Eq, length, one);
            fits = out.binary(Or, fits, is_single);
        }
        dense = out.binary(And, dense, fits);
        expected = out.binary(Mul, expected, length);
    }
    dense
}

pub fn overlaps(out: &mut Simplifier, target: Value, source: Value) -> Value {
    if target == source || !out.roots.of(target).may_alias(out.roots.of(source)) {
        return out.bool(false);
    }
    let (ours, theirs) = (Extent::of(out, target), Extent::of(out, source));
    let (before, after) =
        (out.binary(Lt, ours.low, theirs.high), out.binary(Lt, theirs.low, ours.high));
    let meets = out.binary(And, before, after);
    if ours.view.len() != theirs.view.len() || item_size(out, target) != item_size(out, source) {
        return meets;
    }
    let mut differs = out.bool(false);
    for (&ours, &theirs) in ours.view.iter().zip(&theirs.view) {
        let next = out.binary(Ne, ours, theirs);
        differs = out.binary(Or, differs, next);
    }
    out.binary(And, meets, differs)
}

struct Extent {
    /// The address of the lowest byte, and of the one past the highest.
    low: Value,
    high: Value,
    /// The address, shape and strides.
    view: Vec<Value>,
}

impl Extent {
    fn of(out: &mut Simplifier, array: Value) -> Self {
        let ArrayType { element, order, .. } = array_type(out, array).clone();
        let data = out.op(Op::Data, &[array], Type::Pointer(element));
        let address = out.op(Op::Address, &[data], Type::INT);
        let (zero, one, item) = (out.int(0), out.int(1), out.int(item_size(out, array)));
        let mut extent =
            Self { low: address, high: out.binary(Add, address, item), view: vec![address] };
        for (length, stride) in lengths(out, array).into_iter().zip(strides(out, array)) {
            let last = out.binary(Sub, length, one);
            let mut reach = out.binary(Mul, last, stride);
            if order == Order::Any {
                let backwards = out.binary(Min, reach, zero);
                extent.low = out.binary(Add, extent.low, backwards);
                reach = out.binary(Max, reach, zero);
            }
            extent.high = out.binary(Add, extent.high, reach);
            extent.view.extend([length, stride]);
        }
        extent
    }
}

fn strides(out: &mut Simplifier, array: Value) -> Values {
    per_axis(out, Op::Strides, array)
}

fn per_axis(out: &mut Simplifier, op: Op, array: Value) -> Values {
    let tuple = out.op(op, &[array], Type::indices(array_type(out, array).rank));
    out.items(tuple)
}

fn item_size(out: &Simplifier, array: Value) -> i64 {
    array_type(out, array).element.layout().bytes.into()
}
