//! Checks the types of the low IR's operations.

use super::{
    Arithmetic, Atomic, Binary, Body, Function, Inst, Kind, Module, Op, Scalar, Ty, Unary,
};
use crate::verify::require;
use crate::{FuncId, Value};

impl Module {
    /// Checks every function, and if `legal`, that the module is in [legal form](super).
    pub fn verify(&self, legal: bool) -> Result<(), String> {
        self.functions.keys().try_for_each(|id| self.verify_function(id, legal))
    }

    pub fn verify_function(&self, id: FuncId, legal: bool) -> Result<(), String> {
        let Function { name, body } = &self.functions[id];
        self.verify_body(body, legal).map_err(|problem| format!("in {id} {name}: {problem}"))
    }

    fn verify_body(&self, body: &Body, legal: bool) -> Result<(), String> {
        body.verify(|callee| &self.functions[callee].body)?;
        let takes_context = body.params().first().is_some_and(|&first| *body.ty(first) == Ty::PTR);
        require(!legal || takes_context, "the context is not the first parameter")?;
        let types = |values: &[Value]| values.iter().map(|&value| *body.ty(value)).collect();
        let mut outcome = Ok(());
        body.walk(body.entry, &mut |inst| {
            let (args, results): (Vec<_>, Vec<_>) = (types(&inst.args), types(&inst.results));
            let well_typed = match inst.kind {
                Kind::Op(op) => self.accepts(op, &args, &results),
                Kind::If(..) => args == [Ty::BOOL],
                Kind::For(region) => {
                    args[..2] == [Ty::I64; 2] && *body.ty(body[region].params[0]) == Ty::I64
                }
                _ => true,
            };
            if outcome.is_ok() && (!well_typed || legal && !is_legal(inst)) {
                let problem = if well_typed { "not legal" } else { "wrong types" };
                outcome =
                    Err(format!("{problem}: {:?} {args:?} -> {results:?}, in {body}", inst.kind));
            }
        });
        outcome
    }

    fn accepts(&self, op: Op, args: &[Ty], results: &[Ty]) -> bool {
        const PTR: Ty = Ty::PTR;
        let lane = |vector: Ty| Ty::of(vector.scalar);
        match (op, args, results) {
            (Op::Const(word), [], &[ty]) => {
                ty.scalar.normalize(word) == word && (ty != PTR || word == 0)
            }
            (Op::Arithmetic(op), _, &[ty]) => accepts_arithmetic(op, args, ty),
            (Op::Splat, &[scalar], &[vector]) => scalar == lane(vector),
            (Op::Lanes, _, &[vector]) => {
                args.len() == vector.lanes.into() && args.iter().all(|&arg| arg == lane(vector))
            }
            (Op::Lane(index), &[vector], &[scalar]) => {
                index < vector.lanes && scalar == lane(vector)
            }
            (Op::AnyLane, &[vector], [Ty::BOOL]) => vector.scalar == Scalar::Bool,
            (Op::Data(id), [], [PTR]) => self.data.is_valid(id),
            (Op::FunctionAddress(id), [], [PTR]) => self.functions.is_valid(id),
            (Op::Atomic(Atomic::CompareAndSwap), &[PTR, expected, new], &[old]) => {
                expected == old && new == old && old.scalar.is_int()
            }
            (Op::Atomic(op), &[PTR, operand], &[old]) => {
                let takes_floats = matches!(op, Atomic::Add | Atomic::Swap);
                let is_number = old.scalar.is_int() || old.scalar.is_float() && takes_floats;
                operand == old && old.lanes == 1 && is_number && op != Atomic::CompareAndSwap
            }
            (Op::Routine(routine), ..) => {
                routine.words().map(Ty::of).eq(args.iter().copied())
                    && results == routine.result.map(Ty::of).as_slice()
            }
            (Op::Invoke(_), [PTR, PTR], &[word]) => word == Ty::of(Scalar::U64),
            (Op::Raise(_), _, []) => args.len() <= keelback_runtime::Context::PAYLOAD_WORDS,
            (Op::Offset, [PTR, Ty::I64], [PTR])
            | (Op::Slot { .. } | Op::Context, [], [PTR])
            | (Op::Load(_), [PTR], [_])
            | (Op::Store(_), [PTR, _], [])
            | (Op::Move, [PTR, PTR, Ty::I64], [])
            | (Op::Allocate(_), [Ty::I64], [PTR])
            | (Op::Retain | Op::Release, [PTR], [])
            | (Op::CallIndirect, [PTR, ..], _)
            | (Op::CallForeign, [PTR, ..], [] | [_])
            | (Op::StackExhausted, [PTR], [Ty::BOOL]) => true,
            _ => false,
        }
    }
}

fn accepts_arithmetic(op: Arithmetic, args: &[Ty], result: Ty) -> bool {
    use Binary::*;
    let test = Ty { scalar: Scalar::Bool, ..result };
    let is_number = |ty: Ty| ty.scalar.is_int() || ty.scalar.is_float();
    let is_bits = |ty: Ty| ty.scalar.is_int() || ty.scalar == Scalar::Bool;
    match (op, args) {
        (Arithmetic::Unary(op), &[ty]) if ty == result => match op {
            Unary::Neg | Unary::Abs => is_number(ty),
            Unary::Not => is_bits(ty),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes => ty.scalar.is_int(),
            _ => ty.scalar.is_float(),
        },
        (Arithmetic::Binary(op), &[ty, right]) if ty == right && ty.lanes == result.lanes => {
            result == if op.is_test() { test } else { ty }
                && match op {
                    Eq | Ne => true,
                    Add | Sub | Mul | Div | Lt | Le => is_number(ty),
                    AddAnyOrder | MulAnyOrder | CopySign => ty.scalar.is_float(),
                    And | Or | Xor => is_bits(ty),
                    MulHigh => ty.scalar.is_int() && ty.scalar.bytes() == 8,
                    _ => ty.scalar.is_int(),
                }
        }
        (Arithmetic::Fma, _) => args == [result; 3] && result.scalar.is_float(),
        (Arithmetic::Select, &[condition, a, b]) => {
            (condition == test || condition == Ty::BOOL) && [a, b] == [result; 2]
        }
        (Arithmetic::Convert, &[ty]) => ty.lanes == result.lanes,
        (Arithmetic::Reinterpret, &[ty]) => {
            ty.lanes == result.lanes && ty.scalar.bytes() == result.scalar.bytes()
        }
        (Arithmetic::Assume { min, max }, &[ty]) => {
            ty == result && ty.scalar == Scalar::I64 && min <= max
        }
        _ => false,
    }
}

fn is_legal(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Try(..) | Kind::Fail | Kind::Op(Op::Context | Op::Routine(_) | Op::Raise(_)) => false,
        Kind::Op(Op::Arithmetic(Arithmetic::Binary(op))) => {
            !matches!(op, Binary::AddAnyOrder | Binary::MulAnyOrder)
        }
        _ => true,
    }
}
