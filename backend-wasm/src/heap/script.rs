//! Writing low IR as Rust expressions. Numbers and addresses are all `i64`s.

use std::cell::{Cell, RefCell};
use std::ops;

use keelback_ir::low::{Access, Arithmetic, Binary, Body, Builder, Kind, Op, Scalar, Ty, Unary};
use keelback_ir::{FuncId, Region, Site, Value};

pub(super) struct Script {
    body: RefCell<Body>,
    region: Cell<Region>,
}

/// An `i64`, or the bool that a comparison gave.
#[derive(Clone, Copy)]
pub(super) struct Int<'a>(&'a Script, Value);

/// An offset from an address, and what is there.
#[derive(Clone, Copy)]
pub(super) struct Field(pub u32, pub Scalar);

/// An [`Int`] or a literal.
pub(super) trait Term {
    fn value(self, script: &Script) -> Value;
}

impl Term for Int<'_> {
    fn value(self, _: &Script) -> Value {
        self.1
    }
}

impl Term for i64 {
    fn value(self, script: &Script) -> Value {
        script.build(|builder| builder.int(self))
    }
}

impl Script {
    pub fn procedure<const N: usize>(
        params: [Scalar; N],
        write: impl for<'a> FnOnce(&'a Self, [Int<'a>; N]),
    ) -> Body {
        Self::function(params, None, |script, params| {
            write(script, params);
            script.finish(None);
        })
    }

    pub fn returning<const N: usize>(
        params: [Scalar; N],
        result: Scalar,
        write: impl for<'a> FnOnce(&'a Self, [Int<'a>; N]) -> Int<'a>,
    ) -> Body {
        Self::function(params, Some(result), |script, params| {
            script.finish(Some(write(script, params)));
        })
    }

    fn function<const N: usize>(
        params: [Scalar; N],
        result: Option<Scalar>,
        write: impl for<'a> FnOnce(&'a Self, [Int<'a>; N]),
    ) -> Body {
        let body = Body::new(params.map(Ty::of), result.map(Ty::of).into_iter().collect());
        let params: [Value; N] = std::array::from_fn(|index| body.params()[index]);
        let script = Self { region: Cell::new(body.entry), body: RefCell::new(body) };
        write(&script, params.map(|param| Int(&script, script.convert(param, Scalar::I64))));
        script.body.into_inner()
    }

    pub fn int(&self, literal: i64) -> Int<'_> {
        Int(self, literal.value(self))
    }

    pub fn call<const N: usize>(&self, callee: FuncId, args: [Int; N]) -> Int<'_> {
        let args = args.map(|arg| arg.1);
        Int(self, self.build(|builder| builder.push(Kind::Call(callee), &args, [Ty::I64])[0]))
    }

    /// Calls a procedure.
    pub fn run<const N: usize>(&self, callee: FuncId, args: [Int; N]) {
        self.push(Kind::Call(callee), &args.map(|arg| arg.1));
    }

    /// Returns from the function.
    pub fn finish(&self, result: Option<Int>) {
        let result = result.map(|result| {
            let scalar = self.body.borrow().results[0].scalar;
            self.convert(result.1, scalar)
        });
        let entry = self.body.borrow().entry;
        self.push(Kind::Exit(entry), result.as_slice());
    }

    pub fn return_if(&self, condition: Int, result: Option<Int>) {
        self.when(condition, || self.finish(result));
    }

    pub fn when(&self, condition: Int, then: impl FnOnce()) {
        let (then, otherwise) = (self.nested([], |_, []| then()), self.nested([], |_, []| ()));
        self.push(Kind::If(then, otherwise), &[condition.1]);
    }

    pub fn forever(&self, step: impl FnOnce()) {
        let body = self.nested([], |body, []| {
            step();
            self.push(Kind::Repeat(body), &[]);
        });
        self.push(Kind::Loop(body), &[]);
    }

    /// Visits `start`, `start + step` and so on, while they are below `end`.
    pub fn each(&self, start: Int, end: Int, step: Int, visit: impl FnOnce(Int)) {
        let body = self.nested([Ty::I64], |body, [at]| {
            self.when(at.below(end), || {
                visit(at);
                self.push(Kind::Repeat(body), &[(at + step).1]);
            });
        });
        self.push(Kind::Loop(body), &[start.1]);
    }

    /// A region of what `write` writes, which it leaves at the end unless it jumps.
    fn nested<'a, const N: usize>(
        &'a self,
        params: [Ty; N],
        write: impl FnOnce(Region, [Int<'a>; N]),
    ) -> Region {
        let region = self.body.borrow_mut().new_region(params);
        let params =
            std::array::from_fn(|index| Int(self, self.body.borrow()[region].params[index]));
        let outer = self.region.replace(region);
        write(region, params);
        if !self.body.borrow()[region].insts.last().is_some_and(|last| last.kind.is_terminator()) {
            self.push(Kind::Exit(region), &[]);
        }
        self.region.set(outer);
        region
    }

    fn push(&self, kind: Kind, args: &[Value]) {
        self.build(|builder| builder.push(kind, args, []));
    }

    fn convert(&self, value: Value, to: Scalar) -> Value {
        if self.body.borrow().ty(value).scalar == to {
            return value;
        }
        self.arithmetic(Arithmetic::Convert, &[value], to)
    }

    fn arithmetic(&self, op: Arithmetic, args: &[Value], result: Scalar) -> Value {
        self.build(|builder| builder.value(Op::Arithmetic(op), args, Ty::of(result)))
    }

    fn build<T>(&self, build: impl FnOnce(&mut Builder) -> T) -> T {
        build(&mut Builder::new(&mut self.body.borrow_mut(), self.region.get(), Site::CALLER))
    }
}

impl Int<'_> {
    pub fn get(self, field: Field) -> Self {
        let (script, pointer, ty) = (self.0, self.pointer(field), Ty::of(field.1));
        let value =
            script.build(|builder| builder.value(Op::Load(Access::Elements), &[pointer], ty));
        Self(script, script.convert(value, Scalar::I64))
    }

    pub fn set(self, field: Field, term: impl Term) {
        let value = self.0.convert(term.value(self.0), field.1);
        self.0.push(Kind::Op(Op::Store(Access::Elements)), &[self.pointer(field), value]);
    }

    pub fn update(self, field: Field, change: impl FnOnce(Self) -> Self) {
        self.set(field, change(self.get(field)));
    }

    fn pointer(self, field: Field) -> Value {
        let base = self.0.convert(self.1, Scalar::Ptr);
        self.0.build(|builder| builder.offset(base, field.0))
    }

    pub fn equals(self, other: impl Term) -> Self {
        self.binary(Binary::Eq, other)
    }

    pub fn differs(self, other: impl Term) -> Self {
        self.binary(Binary::Ne, other)
    }

    /// Compares as unsigned.
    pub fn below(self, other: impl Term) -> Self {
        self.binary(Binary::Below, other)
    }

    pub fn select(self, then: Self, otherwise: Self) -> Self {
        let args = [self.1, then.1, otherwise.1];
        Self(self.0, self.0.arithmetic(Arithmetic::Select, &args, Scalar::I64))
    }

    pub fn unary(self, op: Unary) -> Self {
        Self(self.0, self.0.arithmetic(Arithmetic::Unary(op), &[self.1], Scalar::I64))
    }

    fn binary(self, op: Binary, other: impl Term) -> Self {
        let other = other.value(self.0);
        Self(self.0, self.0.build(|builder| builder.binary(op, self.1, other)))
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $op:ident),*) => {$(
        impl<T: Term> ops::$operator<T> for Int<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}

operators! {
    Add::add = Add, Sub::sub = Sub, Shl::shl = Shl, Shr::shr = Shr,
    BitAnd::bitand = And, BitOr::bitor = Or, BitXor::bitxor = Xor
}
