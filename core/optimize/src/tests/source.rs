//! Writes low IR as lowering does, with every check in place.

use keelback_ir::low::Binary::*;
use keelback_ir::low::{Access, Arithmetic, Binary, Block, Body, Builder, ErrorId, Kind, Op, Ty};
use keelback_ir::{Site, Value, Values};
use keelback_runtime::header::PAYLOAD;

pub use crate::edit::Emit;

/// A vector of eight-byte elements.
#[derive(Clone, Copy)]
pub struct Array {
    pub data: Value,
    pub len: Value,
    pub stride: Value,
}

/// A function that returns what `build` gives.
pub fn function(
    params: &[Ty],
    build: impl FnOnce(&mut Builder<'_>, &[Value]) -> Vec<Value>,
) -> Body {
    let mut body = Body::new(params.iter().copied(), Vec::new());
    let (entry, params) = (body.entry, body.params().to_vec());
    let mut out = Builder::new(&mut body, entry, Site::CALLER);
    let results = build(&mut out, &params);
    out.finish(&results);
    body.results = results.iter().map(|&result| *body.ty(result)).collect();
    body
}

pub trait Source {
    fn raise_if(&mut self, condition: Value, error: u32, payload: &[Value]);
    /// `op` is `Add`, `Sub` or `Mul`.
    fn checked(&mut self, op: Binary, a: Value, b: Value) -> Value;
    fn contiguous(&mut self, data: Value, len: Value) -> Array;
    /// A zeroed array, and its block.
    fn zeros(&mut self, len: i64) -> (Array, Value);
    fn element(&mut self, array: Array, index: Value) -> Value;
    fn get(&mut self, array: Array, index: Value, ty: Ty) -> Value;
    fn set(&mut self, array: Array, index: Value, value: Value);
    /// `iteration` is given the index and the carried values, and gives the next ones.
    fn range(
        &mut self,
        bounds: [Value; 2],
        firsts: &[Value],
        iteration: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Vec<Value>,
    ) -> Values;
}

impl Source for Builder<'_> {
    fn raise_if(&mut self, condition: Value, error: u32, payload: &[Value]) {
        self.if_rare(condition, |out| {
            out.effect(Op::Raise(ErrorId::from_u32(error)), payload);
            out.jump(Kind::Fail, &[]);
        });
    }

    fn checked(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (test, exact) = match op {
            Add => (AddOverflows, AddExact),
            Sub => (SubOverflows, SubExact),
            _ => (MulOverflows, MulExact),
        };
        let overflows = self.binary(test, a, b);
        self.raise_if(overflows, 1, &[]);
        self.binary(exact, a, b)
    }

    fn contiguous(&mut self, data: Value, len: Value) -> Array {
        Array { data, len, stride: self.int(8) }
    }

    fn zeros(&mut self, len: i64) -> (Array, Value) {
        let (bytes, null) = (self.int(8 * len), self.constant(Ty::PTR, 0));
        let contents = Block { zeroed: true, references: 0, stride: 8 };
        let block = self.value(Op::Allocate(contents), &[bytes], Ty::PTR);
        let is_null = self.binary(Eq, block, null);
        self.raise_if(is_null, 3, &[]);
        let (data, len) = (self.offset(block, PAYLOAD), self.int(len));
        (self.contiguous(data, len), block)
    }

    fn element(&mut self, array: Array, index: Value) -> Value {
        let assume = Op::Arithmetic(Arithmetic::Assume { min: 0, max: 1 << 56 });
        let len = self.value(assume, &[array.len], Ty::I64);
        let wrap = |out: &mut Builder<'_>| {
            out.body[out.region].cold = true;
            let wrapped = out.binary(Add, index, len);
            let is_inside = out.binary(Below, wrapped, len);
            let no = out.constant(Ty::BOOL, 0);
            let is_outside = out.binary(Eq, is_inside, no);
            out.raise_if(is_outside, 2, &[index]);
            out.finish(&[wrapped]);
        };
        let is_inside = self.binary(Below, index, len);
        let index = self.if_else(is_inside, |out| out.finish(&[index]), wrap, [Ty::I64])[0];
        let bytes = self.binary(Mul, index, array.stride);
        self.value(Op::Offset, &[array.data, bytes], Ty::PTR)
    }

    fn get(&mut self, array: Array, index: Value, ty: Ty) -> Value {
        let pointer = self.element(array, index);
        self.value(Op::Load(Access::Elements), &[pointer], ty)
    }

    fn set(&mut self, array: Array, index: Value, value: Value) {
        let pointer = self.element(array, index);
        self.effect(Op::Store(Access::Elements), &[pointer, value]);
    }

    fn range(
        &mut self,
        bounds: [Value; 2],
        firsts: &[Value],
        iteration: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Vec<Value>,
    ) -> Values {
        let region = self.body.new_region([Ty::I64].into_iter().chain(self.types(firsts)));
        let params = self.body[region].params.clone();
        let next = iteration(&mut self.at(region), params[0], &params[1..]);
        self.at(region).jump(Kind::Repeat(region), &next);
        self.push(Kind::For(region), &[&bounds, firsts].concat(), self.types(firsts))
    }
}
