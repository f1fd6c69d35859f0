//! Operators on constants. Whatever would raise, or is not folded here, is left to the library.

use keelback_syntax::tree::{BinaryOp, CompareOp, UnaryOp};
use keelback_types::{Static, Type};

use crate::classes::name_of_class;

pub(crate) fn as_int(constant: &Static) -> Option<i128> {
    match *constant {
        Static::Int(value) => Some(value),
        Static::Bool(value) => Some(value.into()),
        _ => None,
    }
}

pub(crate) fn unary(op: UnaryOp, operand: &Static) -> Option<Static> {
    let value = as_int(operand)?;
    Some(match op {
        UnaryOp::Neg => Static::Int(value.checked_neg()?),
        UnaryOp::Pos => Static::Int(value),
        UnaryOp::Invert => Static::Int(!value),
        UnaryOp::Not => Static::Bool(value == 0),
    })
}

pub fn binary(op: BinaryOp, left: &Static, right: &Static) -> Option<Static> {
    use BinaryOp::*;
    if let (Add, Static::Str(left), Static::Str(right)) = (op, left, right) {
        return Some(Static::Str(format!("{left}{right}").into()));
    }
    let (a, b) = (as_int(left)?, as_int(right)?);
    let floor_div = || Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)));
    let value = match op {
        Add => a.checked_add(b)?,
        Sub => a.checked_sub(b)?,
        Mul => a.checked_mul(b)?,
        FloorDiv => floor_div()?,
        Mod => a.wrapping_sub(floor_div()?.wrapping_mul(b)),
        Pow => a.checked_pow(b.try_into().ok()?)?,
        Shl => a.checked_mul(2_i128.checked_pow(b.try_into().ok()?)?)?,
        Shr => a >> u32::try_from(b).ok()?.min(127),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Div | MatMul => return None,
    };
    Some(match (op, left, right) {
        (And | Or | Xor, Static::Bool(_), Static::Bool(_)) => Static::Bool(value != 0),
        _ => Static::Int(value),
    })
}

pub(crate) fn compare(op: CompareOp, left: &Type, right: &Type) -> Option<bool> {
    use CompareOp::*;
    match (op, left, right) {
        (Eq, ..) => equal(left, right),
        (Ne, ..) => equal(left, right).map(|equal| !equal),
        (In, Type::Static(Static::Str(part)), Type::Static(Static::Str(text))) => {
            Some(text.contains(&**part))
        }
        (In, _, Type::Tuple(items)) => {
            items.iter().try_fold(false, |found, item| Some(found || equal(left, item)?))
        }
        (Lt | Le | Gt | Ge, Type::Static(left), Type::Static(right)) => {
            let order = match (left, right) {
                (Static::Str(left), Static::Str(right)) => left.cmp(right),
                _ => as_int(left)?.cmp(&as_int(right)?),
            };
            Some(match op {
                Lt => order.is_lt(),
                Le => order.is_le(),
                Gt => order.is_gt(),
                _ => order.is_ge(),
            })
        }
        _ => None,
    }
}

fn equal(left: &Type, right: &Type) -> Option<bool> {
    match (left, right) {
        (Type::Tuple(left), Type::Tuple(right)) if left.len() != right.len() => Some(false),
        (Type::Tuple(left), Type::Tuple(right)) => {
            left.iter().zip(&**right).try_fold(true, |same, (a, b)| Some(same && equal(a, b)?))
        }
        (Type::Static(left), Type::Static(right)) => match (left, right) {
            (Static::DType(dtype), Static::Type(class))
            | (Static::Type(class), Static::DType(dtype)) => {
                Some(dtype.as_number()?.dtype == class.as_number()?.dtype)
            }
            (Static::DType(_), Static::Str(_)) | (Static::Str(_), Static::DType(_)) => None,
            _ if let (Some(a), Some(b)) = (as_int(left), as_int(right)) => Some(a == b),
            _ => Some(identical(left, right)),
        },
        _ => None,
    }
}

pub(crate) fn identical(left: &Static, right: &Static) -> bool {
    match (left, right) {
        (Static::Type(_), Static::Type(_)) | (Static::Class(_), Static::Class(_)) => left == right,
        _ => {
            left == right
                || name_of_class(left).is_some_and(|name| Some(name) == name_of_class(right))
        }
    }
}

/// The positions that a slice of constants picks out of `length` items.
pub(crate) fn slice_positions(slice: &Type, length: usize) -> Option<Vec<usize>> {
    let Type::Record(record) = slice else { return None };
    let [start, stop, step] = &record.fields[..] else { return None };
    (record.class.name == "builtins.slice").then_some(())?;
    let bound = |ty: &Type| match ty {
        Type::Static(Static::None) => Some(None),
        Type::Static(constant) => as_int(constant).map(Some),
        _ => None,
    };
    let (length, step) = (length as i128, bound(step)?.unwrap_or(1));
    let (lowest, highest) = match step {
        0 => return None,
        1.. => (0, length),
        _ => (-1, length - 1),
    };
    let clamp =
        |index: i128| (if index < 0 { index + length } else { index }).clamp(lowest, highest);
    let (first, last) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
    let (start, stop) = (bound(start)?.map_or(first, clamp), bound(stop)?.map_or(last, clamp));
    Some(range(start, stop, step).map(|position| position as usize).collect())
}

/// Python's `range`.
pub(crate) fn range(start: i128, stop: i128, step: i128) -> impl Iterator<Item = i128> {
    let values = std::iter::successors(Some(start), move |value| value.checked_add(step));
    values.take_while(move |&value| if step > 0 { value < stop } else { value > stop })
}
