//! Records that both the library and the host make: NumPy's other scalars, buffers, and C's values.

use std::sync::{Arc, LazyLock};

use crate::{ArrayType, Class, ClassKind, Origin, Static, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinRecord {
    /// A constant unit such as `"ns"`, or `""` for none, and a count of it.
    Datetime,
    Timedelta,
    /// The element type of a structured array, which has a size but no leaves. It holds constants:
    /// the size, the fields, and whether they are aligned. A field is a name, a dtype (or NumPy's
    /// string for one that compiled code lacks), a shape, an offset and a size.
    Structure,
    /// One element of a structured array, as an array with no axes.
    Void,
    /// Each buffer holds an array over its memory.
    ByteArray,
    MemoryView,
    TypedArray,
    /// These three are [`Foreign`](crate::Foreign).
    CPointer,
    CFunction,
    Function,
    /// Any `cffi.FFI`, which has no fields.
    Ffi,
}

const CLASSES: [(BuiltinRecord, &str, &[&str]); 11] = [
    (BuiltinRecord::Datetime, "numpy.datetime64", &["_unit", "_ticks"]),
    (BuiltinRecord::Timedelta, "numpy.timedelta64", &["_unit", "_ticks"]),
    (BuiltinRecord::Structure, "keelback.Structure", &["_size", "_fields", "_aligned"]),
    (BuiltinRecord::Void, "numpy.void", &["_array"]),
    (BuiltinRecord::ByteArray, "builtins.bytearray", &["_array"]),
    (BuiltinRecord::MemoryView, "builtins.memoryview", &["_array"]),
    (BuiltinRecord::TypedArray, "array.array", &["_array"]),
    (BuiltinRecord::CPointer, "keelback.CPointer", &["_target", "_data"]),
    (BuiltinRecord::CFunction, "keelback.CFunction", &["_result", "_params", "_data"]),
    (BuiltinRecord::Function, "keelback.Function", &["_result", "_params", "_data"]),
    (BuiltinRecord::Ffi, "keelback.FFI", &[]),
];

impl BuiltinRecord {
    pub fn named(name: &str) -> Option<Self> {
        CLASSES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        CLASSES[self as usize].1
    }

    pub fn of(self, fields: Vec<Type>) -> Type {
        static MADE: LazyLock<[Arc<Class>; 11]> = LazyLock::new(|| {
            CLASSES.map(|(_, name, fields)| {
                let fields = fields.iter().copied().map(Into::into).collect();
                let (kind, origin) = (ClassKind::Record, Origin::Builtin);
                Arc::new(Class { name: name.into(), kind, origin, fields })
            })
        });
        Type::record(MADE[self as usize].clone(), fields)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Datetime | Self::Timedelta)
    }
}

impl Type {
    pub fn as_builtin_record(&self) -> Option<(BuiltinRecord, &[Self])> {
        let Self::Record(record) = self else { return None };
        (record.class.origin == Origin::Builtin).then_some(())?;
        Some((BuiltinRecord::named(&record.class.name)?, &record.fields))
    }

    /// The array that a structured scalar or a buffer holds.
    pub fn viewed_array(&self) -> Option<&ArrayType> {
        match self.as_builtin_record()? {
            (_, [Self::Array(array)]) => Some(array),
            _ => None,
        }
    }

    /// `numpy.dtype.kind`, if arrays can have this element type.
    pub fn dtype_kind(&self) -> Option<&'static str> {
        match self.as_builtin_record() {
            Some((BuiltinRecord::Datetime, _)) => Some("M"),
            Some((BuiltinRecord::Timedelta, _)) => Some("m"),
            Some((BuiltinRecord::Structure, _)) => Some("V"),
            _ => self.as_number().map(|number| number.dtype.kind.code()),
        }
    }

    /// The bytes in each element, if this is a structure.
    pub fn structure_size(&self) -> Option<u32> {
        match self.as_builtin_record()? {
            (BuiltinRecord::Structure, [Self::Static(Static::Int(size)), ..]) => {
                u32::try_from(*size).ok()
            }
            _ => None,
        }
    }
}
