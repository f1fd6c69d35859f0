//! Run-time `str` and `bytes`.
//!
//! Each is a record of a pointer to its units, how many there are, and its *form*. The form's low
//! two bits are the logarithm of a unit's size; the rest is the library's, and 0 in anyone else's.

use std::sync::{Arc, LazyLock};

use crate::{Class, ClassKind, DType, Number, Origin, Static, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    Str,
    Bytes,
}

impl TextKind {
    pub fn ty(self) -> Type {
        static TYPES: LazyLock<[Type; 2]> =
            LazyLock::new(|| ["builtins.str", "builtins.bytes"].map(text_type));
        TYPES[self as usize].clone()
    }
}

impl Type {
    /// Which kind of text this is: a constant, a run-time value or a message.
    pub fn text_kind(&self) -> Option<TextKind> {
        match self {
            Self::Static(Static::Str(_)) => Some(TextKind::Str),
            Self::Static(Static::Bytes(_)) => Some(TextKind::Bytes),
            Self::Record(record) if record.class.kind == ClassKind::Message => Some(TextKind::Str),
            _ => self.as_run_time_text(),
        }
    }

    #[inline]
    pub fn as_run_time_text(&self) -> Option<TextKind> {
        match self {
            Self::Record(record) => match record.class.name.as_str() {
                "builtins.str" => Some(TextKind::Str),
                "builtins.bytes" => Some(TextKind::Bytes),
                _ => None,
            },
            _ => None,
        }
    }
}

fn text_type(name: &str) -> Type {
    let fields = ["_data", "_length", "_form"].map(Into::into).to_vec();
    let class =
        Class { name: name.into(), kind: ClassKind::Record, origin: Origin::Builtin, fields };
    let data = Type::Pointer(Arc::new(Number::numpy(DType::UINT8).into()));
    Type::record(Arc::new(class), vec![data, Type::INT, Type::INT])
}
