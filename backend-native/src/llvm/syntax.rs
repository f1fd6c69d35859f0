//! How LLVM's text form spells types, constants and names.

use std::fmt::{self, Display};

use keelback_ir::FuncId;
use keelback_ir::low::{Module, Scalar, Ty, Word};

/// A value, which prints with its type in front.
#[derive(Clone)]
pub struct Operand {
    pub ty: Ty,
    /// A register or a constant.
    pub name: String,
}

impl Operand {
    pub fn constant(ty: Ty, word: Word) -> Self {
        let scalar = match ty.scalar {
            Scalar::Ptr => "null".to_owned(),
            Scalar::Bool => (word != 0).to_string(),
            Scalar::F32 => format!("bitcast (i32 {} to float)", word as u32),
            Scalar::F64 => format!("0x{word:016X}"),
            integer => (integer.normalize(word) as i64).to_string(),
        };
        let name = match ty.lanes {
            1 => scalar,
            _ => format!("splat ({} {scalar})", Type(Ty::of(ty.scalar))),
        };
        Self { ty, name }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Type(self.ty), self.name)
    }
}

pub struct Type(pub Ty);

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = match self.0.scalar {
            Scalar::Bool => "i1",
            Scalar::I8 | Scalar::U8 => "i8",
            Scalar::I16 | Scalar::U16 => "i16",
            Scalar::I32 | Scalar::U32 => "i32",
            Scalar::I64 | Scalar::U64 => "i64",
            Scalar::F32 => "float",
            Scalar::F64 => "double",
            Scalar::Ptr => "ptr",
        };
        f.write_str(&with_lanes(scalar, self.0.lanes))
    }
}

pub fn with_lanes(scalar: &str, lanes: u8) -> String {
    if lanes == 1 { scalar.to_owned() } else { format!("<{lanes} x {scalar}>") }
}

/// What a function with these results returns.
pub fn return_type(results: &[Ty]) -> String {
    match *results {
        [] => "void".to_owned(),
        [only] => Type(only).to_string(),
        _ => format!("{{{}}}", list(results.iter().map(|&ty| Type(ty)))),
    }
}

/// The attribute with which C passes a narrow integer.
pub fn extension(ty: Ty) -> &'static str {
    match ty.scalar {
        Scalar::I8 | Scalar::I16 => "signext",
        Scalar::Bool | Scalar::U8 | Scalar::U16 => "zeroext",
        _ => "",
    }
}

/// Unique, distinct from every imported symbol, and in no need of quotes.
pub fn function_name(module: &Module, id: FuncId) -> String {
    let name = module.functions[id].name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{id}.{name:.100}")
}

/// A byte array's type and contents.
pub fn byte_array(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let digit = |nibble: u8| char::from(DIGITS[usize::from(nibble)]);
    let escaped: String = bytes.iter().flat_map(|b| ['\\', digit(b >> 4), digit(b & 15)]).collect();
    format!("[{} x i8] c\"{escaped}\"", bytes.len())
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
