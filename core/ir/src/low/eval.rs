//! The meaning of each [`Arithmetic`] operation: the constant folder, and the reference that back
//! ends are tested against.

use std::ops::{Add, Div, Mul, Sub};

use libm::Libm;

use super::{Arithmetic, Binary, Scalar, Unary, Word};

impl Arithmetic {
    /// The result for one lane, where `operand` is the type of the last operand.
    ///
    /// `None` where it is undefined: the operation does not take these types, an integer division
    /// faults, an exact operation overflows, or an assumption is false. The sign and payload of a
    /// NaN that arithmetic produces are unspecified.
    pub fn evaluate(self, operands: &[Word], operand: Scalar, result: Scalar) -> Option<Word> {
        match (self, operands) {
            (Self::Select, &[condition, a, b]) => Some(if condition != 0 { a } else { b }),
            (Self::Convert, &[a]) => Some(convert(a, operand, result)),
            (Self::Reinterpret, &[a]) => {
                (operand.bytes() == result.bytes()).then(|| result.normalize(a))
            }
            (Self::Assume { min, max }, &[a]) => (min..=max).contains(&(a as i64)).then_some(a),
            (Self::Binary(op), &[a, b]) if !operand.is_float() => integer_binary(op, a, b, operand),
            (Self::Unary(op), &[a]) if !operand.is_float() => integer_unary(op, a, operand),
            _ if operand == Scalar::F32 => float::<f32>(self, operands),
            _ if operand == Scalar::F64 => float::<f64>(self, operands),
            _ => None,
        }
    }
}

/// The number that a bool, integer or pointer stands for.
fn widen(word: Word, ty: Scalar) -> i128 {
    if ty.is_signed() { (word as i64).into() } else { word.into() }
}

fn convert(word: Word, from: Scalar, to: Scalar) -> Word {
    let float = match from {
        Scalar::F32 => f32::from_word(word).into(),
        Scalar::F64 => f64::from_word(word),
        _ => {
            let integer = widen(word, from);
            return match to {
                Scalar::Bool => (integer != 0).into(),
                Scalar::F32 => (integer as f32).word(),
                Scalar::F64 => (integer as f64).word(),
                _ => to.normalize(word),
            };
        }
    };
    match to {
        Scalar::Bool => (float != 0.0).into(),
        Scalar::F32 => (float as f32).word(),
        Scalar::F64 => float.word(),
        _ => {
            let size = 1i128 << (8 * to.bytes());
            let min = if to.is_signed() { -size / 2 } else { 0 };
            (float as i128).clamp(min, min + size - 1) as Word
        }
    }
}

fn integer_unary(op: Unary, a: Word, ty: Scalar) -> Option<Word> {
    let unused = 64 - 8 * ty.bytes();
    let bits = a << unused >> unused;
    Some(ty.normalize(match op {
        Unary::Not if ty == Scalar::Bool => a ^ 1,
        _ if !ty.is_int() => return None,
        Unary::Neg => a.wrapping_neg(),
        Unary::Abs => widen(a, ty).unsigned_abs() as Word,
        Unary::Not => !a,
        Unary::LeadingZeros => (bits.leading_zeros() - unused).into(),
        Unary::TrailingZeros => bits.trailing_zeros().min(64 - unused).into(),
        Unary::CountOnes => bits.count_ones().into(),
        Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round => return None,
    }))
}

fn integer_binary(op: Binary, a: Word, b: Word, ty: Scalar) -> Option<Word> {
    use Binary::*;
    let (x, y) = (widen(a, ty), widen(b, ty));
    // Only a product of two `u64`s can wrap an `i128`, and it then turns negative: still no fit.
    let product = x.wrapping_mul(y);
    let exact = |n: i128| (widen(ty.normalize(n as Word), ty) == n).then_some(n as Word);
    let count = b % Word::from(8 * ty.bytes());
    let bits = match op {
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        _ if ty == Scalar::Ptr => return None,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        _ if ty == Scalar::Bool => return None,
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        AddExact => exact(x + y)?,
        SubExact => exact(x - y)?,
        MulExact => exact(product)?,
        AddOverflows => exact(x + y).is_none().into(),
        SubOverflows => exact(x - y).is_none().into(),
        MulOverflows => exact(product).is_none().into(),
        MulHigh if ty.bytes() == 8 => (product >> 64) as Word,
        Div => exact(x.checked_div(y)?)?,
        Rem => exact(x.checked_div(y)?).map(|_| (x % y) as Word)?,
        Min => x.min(y) as Word,
        Max => x.max(y) as Word,
        Shl => a << count,
        Shr => (x >> count) as Word,
        Lt => (x < y).into(),
        Le => (x <= y).into(),
        // Sign extension keeps the unsigned order.
        Below => (a < b).into(),
        MulHigh | AddAnyOrder | MulAnyOrder | CopySign => return None,
    };
    Some(ty.normalize(bits))
}

fn float<F: Float>(op: Arithmetic, operands: &[Word]) -> Option<Word> {
    let number = F::from_word;
    Some(match (op, operands) {
        (Arithmetic::Unary(op), &[a]) => match op {
            Unary::Neg => a ^ F::SIGN,
            Unary::Abs => a & !F::SIGN,
            _ => F::root_or_rounding(op)?(number(a)).word(),
        },
        (Arithmetic::Binary(Binary::CopySign), &[a, b]) => (a & !F::SIGN) | (b & F::SIGN),
        (Arithmetic::Binary(op), &[a, b]) => {
            let (x, y) = (number(a), number(b));
            match op {
                Binary::Add | Binary::AddAnyOrder => (x + y).word(),
                Binary::Sub => (x - y).word(),
                Binary::Mul | Binary::MulAnyOrder => (x * y).word(),
                Binary::Div => (x / y).word(),
                Binary::Eq => (x == y).into(),
                Binary::Ne => (x != y).into(),
                Binary::Lt => (x < y).into(),
                Binary::Le => (x <= y).into(),
                _ => return None,
            }
        }
        (Arithmetic::Fma, &[a, b, c]) => F::FMA(number(a), number(b), number(c)).word(),
        _ => return None,
    })
}

trait Float:
    PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Copy
{
    const SIGN: Word;
    const FMA: fn(Self, Self, Self) -> Self;

    fn from_word(word: Word) -> Self;
    fn word(self) -> Word;
    fn root_or_rounding(op: Unary) -> Option<fn(Self) -> Self>;
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        impl Float for $ty {
            const SIGN: Word = 1 << (8 * size_of::<Self>() - 1);
            const FMA: fn(Self, Self, Self) -> Self = Libm::<Self>::fma;

            fn from_word(word: Word) -> Self {
                Self::from_bits(word as _)
            }

            fn word(self) -> Word {
                self.to_bits().into()
            }

            fn root_or_rounding(op: Unary) -> Option<fn(Self) -> Self> {
                Some(match op {
                    Unary::Sqrt => Libm::<Self>::sqrt,
                    Unary::Floor => Libm::<Self>::floor,
                    Unary::Ceil => Libm::<Self>::ceil,
                    Unary::Trunc => Libm::<Self>::trunc,
                    Unary::Round => Self::round_ties_even,
                    _ => return None,
                })
            }
        }
    )*};
}

floats!(f32, f64);

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(op: Binary, a: i64, b: i64, ty: Scalar) -> Option<i64> {
        Arithmetic::Binary(op).evaluate(&[a as Word, b as Word], ty, ty).map(|word| word as i64)
    }

    #[test]
    fn integers_wrap_in_their_own_width() {
        assert_eq!(binary(Binary::Add, 127, 1, Scalar::I8), Some(-128));
        assert_eq!(binary(Binary::Shl, 1, 17, Scalar::U16), Some(2));
        assert_eq!(binary(Binary::MulOverflows, -1, -1, Scalar::U64), Some(1));
        assert_eq!(binary(Binary::MulHigh, -1, -1, Scalar::U64), Some(-2));
    }

    #[test]
    fn faulting_division_and_inexact_results_are_undefined() {
        assert_eq!(binary(Binary::Div, 1, 0, Scalar::I64), None);
        assert_eq!(binary(Binary::Rem, -128, -1, Scalar::I8), None);
        assert_eq!(binary(Binary::AddExact, i64::MAX, 1, Scalar::I64), None);
    }

    #[test]
    fn floats_saturate_as_integers() {
        let to = |x: f64, ty| convert(x.to_bits(), Scalar::F64, ty) as i64;
        assert_eq!(to(-1e9, Scalar::I8), -128);
        assert_eq!(to(300.0, Scalar::U8), 255);
        assert_eq!(to(f64::NAN, Scalar::I32), 0);
    }
}
