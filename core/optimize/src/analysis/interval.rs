//! Interval arithmetic on bools and integers.

use keelback_ir::low::{Arithmetic, Binary, Scalar, Unary, Word};

/// An inclusive range, never empty. Floats and pointers have that of a `u64`, which says nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Default for Interval {
    fn default() -> Self {
        Self::of(Scalar::I64)
    }
}

impl Interval {
    pub fn new(min: impl Into<i128>, max: impl Into<i128>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    pub fn of(scalar: Scalar) -> Self {
        let size = 1i128 << (8 * scalar.bytes());
        match scalar {
            Scalar::Bool => Self::new(0, 1),
            _ if scalar.is_signed() => Self::new(-size / 2, size / 2 - 1),
            _ => Self::new(0, size - 1),
        }
    }

    pub fn exactly(word: Word, scalar: Scalar) -> Self {
        let number = if scalar.is_signed() { i128::from(word as i64) } else { word.into() };
        Self::new(number, number)
    }

    pub fn only(self) -> Option<i128> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The intersection. Only code that never runs has an empty one, so `self` will do there.
    pub fn meet(self, other: Self) -> Self {
        let both = Self::new(self.min.max(other.min), self.max.min(other.max));
        if both.min <= both.max { both } else { self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.min.saturating_add(other.min), self.max.saturating_add(other.max))
    }

    pub fn negated(self) -> Self {
        Self::new(self.max.saturating_neg(), self.min.saturating_neg())
    }

    pub fn times(self, other: Self) -> Self {
        self.corners(other, i128::saturating_mul)
    }

    /// The range of a sum, difference or product of any flavour, in unbounded integers.
    pub fn unbounded(op: Binary, a: Self, b: Self) -> Option<Self> {
        use Binary::*;
        match op {
            Add | AddExact | AddOverflows => Some(a.plus(b)),
            Sub | SubExact | SubOverflows => Some(a.plus(b.negated())),
            Mul | MulExact | MulOverflows => Some(a.times(b)),
            _ => None,
        }
    }

    /// The range of an operation's result, where `operand` is the type of its last operand.
    pub fn after(op: Arithmetic, args: &[Self], operand: Scalar, result: Scalar) -> Self {
        let all = Self::of(result);
        if !(operand.is_int() || operand == Scalar::Bool) || result.is_float() {
            return all;
        }
        let range = match (op, args) {
            (Arithmetic::Select, &[_, a, b]) => Some(a.union(b)),
            (Arithmetic::Assume { min, max }, &[a]) => Some(Self::new(min, max).meet(a)),
            (Arithmetic::Convert | Arithmetic::Reinterpret, &[a]) if result != Scalar::Ptr => {
                Some(a)
            }
            (Arithmetic::Unary(op), &[a]) => Self::after_unary(op, a, operand),
            (Arithmetic::Binary(op), &[a, b]) => Self::after_binary(op, a, b, operand),
            _ => None,
        };
        range.filter(|range| range.is_within(all)).unwrap_or(all)
    }

    fn after_unary(op: Unary, a: Self, scalar: Scalar) -> Option<Self> {
        Some(match op {
            Unary::Neg => a.negated(),
            Unary::Abs => Self::new(a.min.max(-a.max).max(0), a.magnitude()),
            Unary::Not if scalar == Scalar::Bool => Self::new(1 - a.max, 1 - a.min),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes => {
                Self::new(0, 8 * scalar.bytes())
            }
            _ => return None,
        })
    }

    fn after_binary(op: Binary, a: Self, b: Self, scalar: Scalar) -> Option<Self> {
        use Binary::*;
        let all = Self::of(scalar);
        let test = |always: bool, never: bool| Self::new(always, always || !never);
        let apart = a.max < b.min || b.max < a.min;
        let same = a == b && a.only().is_some();
        let is_count = b.is_within(Self::new(0, 8 * scalar.bytes() - 1));
        Some(match op {
            Add | Sub | Mul => Self::unbounded(op, a, b)?,
            AddExact | SubExact | MulExact => all.meet(Self::unbounded(op, a, b)?),
            AddOverflows | SubOverflows | MulOverflows => {
                test(false, Self::unbounded(op, a, b)?.is_within(all))
            }
            Div if b.min > 0 || b.max < 0 => a.corners(b, |x, y| x / y),
            Div if a.min >= 0 && b.min >= 0 => Self::new(0, a.max),
            Rem => {
                let limit = (b.magnitude() - 1).max(0);
                Self::new(a.min.clamp(-limit, 0), a.max.clamp(0, limit))
            }
            Min => a.corners(b, i128::min),
            Max => a.corners(b, i128::max),
            And if a.min >= 0 || b.min >= 0 => {
                Self::new(0, [a, b].iter().filter(|x| x.min >= 0).map(|x| x.max).min()?)
            }
            Or | Xor if a.min >= 0 && b.min >= 0 => {
                let ones = (a.max.max(b.max) as u128 + 1).next_power_of_two() as i128 - 1;
                Self::new(if op == Or { a.min.max(b.min) } else { 0 }, ones)
            }
            Shl if is_count => a.corners(b, |x, count| x.saturating_mul(1 << count)),
            Shr if is_count => a.corners(b, |x, count| x >> count),
            Shr => a.union(Self::new(0, 0)),
            Eq => test(same, apart),
            Ne => test(apart, same),
            Lt => test(a.max < b.min, a.min >= b.max),
            Le => test(a.max <= b.min, a.min > b.max),
            Below if b.min >= 0 => test(a.min >= 0 && a.max < b.min, a.max < 0 || a.min >= b.max),
            _ => return None,
        })
    }

    fn magnitude(self) -> i128 {
        self.max.max(-self.min)
    }

    /// The range of a function that is monotonic in each operand.
    fn corners(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        let edge = |x| {
            let (low, high) = (function(x, other.min), function(x, other.max));
            Self::new(low.min(high), low.max(high))
        };
        edge(self.min).union(edge(self.max))
    }
}
