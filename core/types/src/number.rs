//! Number types and NumPy 2's promotion.

use keelback_runtime::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Number {
    pub dtype: DType,
    /// Python's own `bool`, `int`, `float` or `complex`, rather than a NumPy scalar. Its integer
    /// arithmetic is checked, and it is weak in promotion. A Python `int` is `int64`, or `uint64`
    /// where it comes from a constant or an argument of 2**63 or more.
    pub python: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DType {
    pub kind: NumberKind,
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NumberKind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
}

impl NumberKind {
    /// As in `numpy.dtype.kind`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Bool => "b",
            Self::Unsigned => "u",
            Self::Signed => "i",
            Self::Float => "f",
            Self::Complex => "c",
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Signed | Self::Unsigned)
    }

    /// Position in Python's tower of numbers.
    fn level(self) -> Self {
        if self.is_int() { Self::Signed } else { self }
    }
}

impl DType {
    pub const BOOL: Self = Self::new(NumberKind::Bool, 1);
    pub const UINT8: Self = Self::new(NumberKind::Unsigned, 1);
    pub const UINT64: Self = Self::new(NumberKind::Unsigned, 8);
    pub const INT64: Self = Self::new(NumberKind::Signed, 8);
    pub const FLOAT16: Self = Self::new(NumberKind::Float, 2);
    pub const FLOAT64: Self = Self::new(NumberKind::Float, 8);
    pub const COMPLEX128: Self = Self::new(NumberKind::Complex, 16);

    pub const fn new(kind: NumberKind, bytes: u8) -> Self {
        Self { kind, bytes }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        use NumberKind::*;
        let widths: [(_, &[u8]); 5] = [
            (Bool, &[1]),
            (Unsigned, &[1, 2, 4, 8]),
            (Signed, &[1, 2, 4, 8]),
            (Float, &[2, 4, 8]),
            (Complex, &[8, 16]),
        ];
        widths.into_iter().flat_map(|(kind, sizes)| sizes.iter().map(move |&n| Self::new(kind, n)))
    }

    /// The type of a complex number's parts. Any other type is its own.
    pub fn part(self) -> Self {
        match self.kind {
            NumberKind::Complex => Self::new(NumberKind::Float, self.bytes / 2),
            _ => self,
        }
    }

    /// How the number, or each of its parts, is held. `float16` is only stored, as its bits.
    pub fn scalar(self) -> Scalar {
        use NumberKind::*;
        match (self.part().kind, self.part().bytes) {
            (Bool, _) => Scalar::Bool,
            (Unsigned, 1) => Scalar::U8,
            (Unsigned | Float, 2) => Scalar::U16,
            (Unsigned, 4) => Scalar::U32,
            (Unsigned, _) => Scalar::U64,
            (Signed, 1) => Scalar::I8,
            (Signed, 2) => Scalar::I16,
            (Signed, 4) => Scalar::I32,
            (Signed, _) => Scalar::I64,
            (_, 4) => Scalar::F32,
            _ => Scalar::F64,
        }
    }

    /// `numpy.promote_types`.
    pub fn promote(self, other: Self) -> Self {
        use NumberKind::*;
        let (low, high) = (self.min(other), self.max(other));
        let needed = match (low.kind, high.kind) {
            (Bool, _) => 0,
            (Unsigned, Signed) if low.bytes == 8 => return Self::FLOAT64,
            (Unsigned, Signed) | (Float, Complex) => 2 * low.bytes,
            (Unsigned | Signed, Float) => (2 * low.bytes).min(8),
            (Unsigned | Signed, Complex) => (4 * low.bytes).min(16),
            _ => low.bytes,
        };
        Self::new(high.kind, high.bytes.max(needed))
    }
}

impl Number {
    pub const BOOL: Self = Self::python(DType::BOOL);
    pub const INT: Self = Self::python(DType::INT64);
    pub const FLOAT: Self = Self::python(DType::FLOAT64);
    pub const COMPLEX: Self = Self::python(DType::COMPLEX128);

    pub const fn python(dtype: DType) -> Self {
        Self { dtype, python: true }
    }

    /// What a declared type means: Python's own kind of number, where Python has that dtype.
    pub fn declared(dtype: DType) -> Self {
        let python = [Self::BOOL, Self::INT, Self::FLOAT, Self::COMPLEX];
        Self { dtype, python: python.contains(&Self::python(dtype)) }
    }

    pub const fn numpy(dtype: DType) -> Self {
        Self { dtype, python: false }
    }

    /// The type of a Python `int` with this value, if it fits in 64 bits.
    pub fn of_int(value: i128) -> Option<Self> {
        let unsigned = u64::try_from(value).map(|_| Self::python(DType::UINT64));
        i64::try_from(value).map(|_| Self::INT).or(unsigned).ok()
    }

    /// `numpy.result_type`, in which a Python number only counts for its kind.
    pub fn promote(self, other: Self) -> Self {
        let (weak, strong) = match (self.python, other.python) {
            (false, false) => return Self::numpy(self.dtype.promote(other.dtype)),
            (true, true) if self.dtype.kind.level() >= other.dtype.kind.level() => return self,
            (true, true) => return other,
            (true, false) => (self.dtype, other.dtype),
            (false, true) => (other.dtype, self.dtype),
        };
        Self::numpy(match (weak.kind.level(), strong.kind.level()) {
            (weak, strong_kind) if weak <= strong_kind => strong,
            (NumberKind::Complex, NumberKind::Float) => {
                strong.promote(DType::new(NumberKind::Complex, 8))
            }
            (NumberKind::Signed, _) => DType::INT64,
            _ => weak,
        })
    }

    /// The type that holds either, where paths join. Integers never become floats here.
    pub fn join(self, other: Self) -> Self {
        let both_ints = self.dtype.kind.is_int() && other.dtype.kind.is_int();
        let dtype = match self.dtype.promote(other.dtype) {
            DType::FLOAT64 if both_ints => {
                let signed = if self.dtype.kind == NumberKind::Signed { self } else { other };
                if signed.python { DType::UINT64 } else { DType::INT64 }
            }
            promoted => promoted,
        };
        Self { dtype, python: self.python && other.python }
    }
}
