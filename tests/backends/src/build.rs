//! Shorthand for writing legal modules.

use cranelift_entity::PrimaryMap;
use keelback_ir::low::{Access, Arithmetic, Body, Builder, Function, Kind, Module, Op, Scalar, Ty};
use keelback_ir::{FuncId, Region, Site, Value, Values};

/// The id that the first of a module's other functions has.
pub fn first_function() -> FuncId {
    FuncId::from_u32(0)
}

/// A module whose entry reads `arguments` of these types, and stores what `build` gives as its
/// results. `build` is given the context, and then the arguments.
pub fn module(
    others: impl IntoIterator<Item = Function>,
    arguments: &[Ty],
    build: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Vec<Value>,
) -> Module {
    let entry = function(&[Ty::PTR; 2], &[Ty::BOOL], |b, context, blocks| {
        let load = |(index, &ty): (u32, _)| {
            let word = b.offset(blocks[0], 8 * index);
            b.value(Op::Load(Access::Context), &[word], ty)
        };
        let arguments: Vec<_> = (0..).zip(arguments).map(load).collect();
        for (index, result) in (0..).zip(build(b, context, &arguments)) {
            let (word, result) = (b.offset(blocks[1], 8 * index), b.widen(result));
            b.effect(Op::Store(Access::Context), &[word, result]);
        }
        vec![b.constant(Ty::BOOL, 1)]
    });
    let mut functions: PrimaryMap<_, _> = others.into_iter().collect();
    Module { entry: functions.push(entry), functions, data: PrimaryMap::new() }
}

/// A function of the context and `params`, which returns what `build` gives.
pub fn function(
    params: &[Ty],
    results: &[Ty],
    build: impl FnOnce(&mut Builder<'_>, Value, &[Value]) -> Vec<Value>,
) -> Function {
    let mut body = Body::new([Ty::PTR].iter().chain(params).copied(), results.to_vec());
    let (entry, params) = (body.entry, body.params().to_vec());
    let mut b = Builder::new(&mut body, entry, Site::CALLER);
    let results = build(&mut b, params[0], &params[1..]);
    b.finish(&results);
    Function { name: "any \"name\"\n<at all>".into(), body }
}

pub trait Shorthand {
    fn load(&mut self, base: Value, offset: usize, ty: Ty) -> Value;
    fn store(&mut self, base: Value, offset: usize, value: Value);
    /// Bools and integers as 64 bits, which shows any stray bits in their registers.
    fn widen(&mut self, value: Value) -> Value;
    /// A region that `build` fills and ends, given its parameters.
    fn nested(&mut self, params: &[Ty], build: impl FnOnce(&mut Builder<'_>, &[Value])) -> Region;
    /// Runs what `build` makes, which ends its region, if `condition` holds.
    fn when(&mut self, condition: Value, build: impl FnOnce(&mut Builder<'_>));
    /// Repeats the current region.
    fn repeat(&mut self, carried: &[Value]);
    fn call(&mut self, callee: FuncId, args: &[Value], results: &[Ty]) -> Values;
}

impl Shorthand for Builder<'_> {
    fn load(&mut self, base: Value, offset: usize, ty: Ty) -> Value {
        let pointer = self.offset(base, offset as u32);
        self.value(Op::Load(Access::Elements), &[pointer], ty)
    }

    fn store(&mut self, base: Value, offset: usize, value: Value) {
        let pointer = self.offset(base, offset as u32);
        self.effect(Op::Store(Access::Elements), &[pointer, value]);
    }

    fn widen(&mut self, value: Value) -> Value {
        let ty = *self.body.ty(value);
        let wide = Ty { scalar: widened(ty.scalar), ..ty };
        if wide == ty {
            value
        } else {
            self.value(Op::Arithmetic(Arithmetic::Convert), &[value], wide)
        }
    }

    fn nested(&mut self, params: &[Ty], build: impl FnOnce(&mut Builder<'_>, &[Value])) -> Region {
        let region = self.body.new_region(params.iter().copied());
        let params = self.body[region].params.clone();
        build(&mut self.at(region), &params);
        region
    }

    fn when(&mut self, condition: Value, build: impl FnOnce(&mut Builder<'_>)) {
        let then = self.nested(&[], |b, _| build(b));
        let otherwise = self.nested(&[], |b, _| b.finish(&[]));
        self.push(Kind::If(then, otherwise), &[condition], []);
    }

    fn repeat(&mut self, carried: &[Value]) {
        self.push(Kind::Repeat(self.region), carried, []);
    }

    fn call(&mut self, callee: FuncId, args: &[Value], results: &[Ty]) -> Values {
        self.push(Kind::Call(callee), args, results.iter().copied())
    }
}

pub fn widened(scalar: Scalar) -> Scalar {
    if scalar.is_float() || scalar.bytes() == 8 { scalar } else { Scalar::I64 }
}
