//! Folding and sharing operations as they are emitted.
//!
//! The aim is to take apart the tuples and views that library calls pass around, and to give equal
//! lengths one name. The optimizer does the rest, on the low IR.

use keelback_ir::low::{Arithmetic, Binary, Scalar, Unary, Word};
use keelback_ir::{Operation, Value, Values};
use keelback_types::typed::{Kind, Op};
use keelback_types::{Order, Type};
use smallvec::SmallVec;

use super::Simplifier;
use crate::flatten::field_leaves;

impl Simplifier<'_> {
    /// Emits an operation with one result, unless that is already known.
    pub fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        if ty.is_static() && op.is_removable() {
            return self.placeholder(ty);
        }
        if let Some(known) = self.fold(&op, args, &ty).filter(|&known| *self.ty(known) == ty) {
            return known;
        }
        let key = is_shareable(&op).then(|| (op.clone(), Values::from(args), ty.as_number()));
        if let Some(&known) = key.as_ref().and_then(|key| self.expressions.get(key))
            && self.definition(known).is_some()
            && *self.ty(known) == ty
        {
            return known;
        }
        let is_bool = scalar(&ty) == Some(Scalar::Bool);
        let result = self.placeholder(ty);
        self.expressions.extend(key.map(|key| (key, result)));
        if is_bool {
            self.note_logic(result, &op, args);
        }
        self.push(Kind::Op(op), args, [result][..].into());
        result
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(value as Word, Type::INT)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(value.into(), Type::BOOL)
    }

    /// On Python's ints or bools.
    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let ty = if op.is_test() { Type::BOOL } else { self.ty(left).clone() };
        self.op(Op::Arithmetic(Arithmetic::Binary(op)), &[left, right], ty)
    }

    /// The items of a shape, of strides or of an index.
    pub fn items(&mut self, tuple: Value) -> Values {
        let types = self.ty(tuple).parts().expect("indices are tuples").to_vec();
        (0..).zip(types).map(|(index, ty)| self.op(Op::Field(index), &[tuple], ty)).collect()
    }

    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.facts.truth(condition)
    }

    /// The value of a real number, if it is known.
    pub fn word(&self, value: Value) -> Option<Word> {
        match self.definition(value) {
            Some((Op::Constant(words), _)) => words.first().copied(),
            _ => self.truth(value).map(Word::from),
        }
    }

    fn constant(&mut self, word: Word, ty: Type) -> Value {
        self.op(Op::Constant([word].into()), &[], ty)
    }

    fn note_logic(&mut self, result: Value, op: &Op, args: &[Value]) {
        match (op, args) {
            (Op::Constant(words), _) => self.facts.constant(result, words[0] != 0),
            (Op::Arithmetic(Arithmetic::Binary(op @ (Binary::And | Binary::Or))), &[a, b]) => {
                let truth = *op == Binary::And;
                self.facts.implies(result, truth, [(a, truth), (b, truth)]);
            }
            (Op::Arithmetic(Arithmetic::Unary(Unary::Not)), &[a]) => {
                self.facts.implies(result, true, [(a, false); 2]);
                self.facts.implies(result, false, [(a, true); 2]);
            }
            _ => {}
        }
    }

    fn fold(&mut self, op: &Op, args: &[Value], ty: &Type) -> Option<Value> {
        if let Op::Arithmetic(op) = *op {
            return self.fold_arithmetic(op, args, ty);
        }
        if *op == Op::Broadcast {
            return self.absorbing(args[0], args[1]).or_else(|| self.absorbing(args[1], args[0]));
        }
        let whole = *args.first()?;
        let (maker, parts) = self.definition(whole)?;
        match (op, maker) {
            (&Op::Field(index), Op::Pack) => Some(parts[index as usize]),
            (&Op::Field(index), Op::Constant(words)) => {
                let words = words[field_leaves(self.ty(whole), index)].into();
                Some(self.op(Op::Constant(words), &[], ty.clone()))
            }
            (Op::Project(wanted), Op::Inject(held)) if wanted == held => Some(parts[0]),
            (Op::Holds(wanted), Op::Inject(held)) => {
                Some(self.constant((wanted == held).into(), ty.clone()))
            }
            (Op::Data, Op::View) | (Op::Shape, Op::Map { .. }) => Some(parts[0]),
            (Op::Cast, Op::Cast) => Some(parts[0]),
            (Op::Shape, Op::View) => Some(parts[1]),
            (Op::Strides, Op::View) => {
                matches!(self.ty(whole), Type::Array(array) if array.order == Order::Any)
                    .then(|| parts[2])
            }
            _ => None,
        }
    }

    /// `length`, if broadcasting it with `other` can give nothing else. That a constant survives is
    /// what lets small arrays stay in registers.
    fn absorbing(&self, length: Value, other: Value) -> Option<Value> {
        let absorbs = match self.definition(length) {
            Some((Op::Constant(words), _)) => words[0] != 1,
            Some((Op::Broadcast, parts)) => parts.contains(&other),
            _ => false,
        };
        (absorbs || length == other || self.word(other) == Some(1)).then_some(length)
    }

    fn fold_arithmetic(&mut self, op: Arithmetic, args: &[Value], ty: &Type) -> Option<Value> {
        use Binary::*;
        let operand = scalar(self.ty(*args.last()?))?;
        let words: SmallVec<[_; 3]> = args.iter().map(|&arg| self.word(arg)).collect();
        if let Some(words) = words.iter().copied().collect::<Option<SmallVec<[_; 3]>>>() {
            let word = op.evaluate(&words, operand, scalar(ty)?)?;
            return Some(self.constant(word, ty.clone()));
        }
        let op = match (op, args) {
            (Arithmetic::Select, &[_, a, b]) if a == b => return Some(a),
            (Arithmetic::Select, &[_, a, b]) => return Some(if words[0]? != 0 { a } else { b }),
            (Arithmetic::Convert | Arithmetic::Reinterpret, &[a]) => return Some(a),
            (Arithmetic::Binary(op), _) if !operand.is_float() => op,
            _ => return None,
        };
        let (left, right, is_bool) = (args[0], args[1], operand == Scalar::Bool);
        let (known, word, other) = match words[..] {
            [_, Some(word)] => (right, word, left),
            [Some(word), _] => (left, word, right),
            _ if left != right => return None,
            _ if matches!(op, Eq | Le) => return Some(self.constant(1, ty.clone())),
            _ if matches!(op, Ne | Lt) => return Some(self.constant(0, ty.clone())),
            _ => return matches!(op, And | Or | Min | Max).then_some(left),
        };
        match (op, word) {
            (Add | AddExact | Or, 0) | (Mul | MulExact, 1) => Some(other),
            (Mul | MulExact | And, 0) => Some(known),
            (And, 1) if is_bool => Some(other),
            (Or, 1) if is_bool => Some(known),
            _ => None,
        }
    }
}

/// Whether the result depends on the operands alone.
fn is_shareable(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        Constant(_)
            | Arithmetic(_)
            | Global(_)
            | Pack
            | Field(_)
            | Holds(_)
            | Project(_)
            | Data
            | Shape
            | Strides
            | Broadcast
            | Address
    )
}

fn scalar(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Number(number) => Some(number.dtype.scalar()),
        _ => None,
    }
}
