//! How operators are written, and the stems of their special methods.

use crate::tree::{BinaryOp, CompareOp, UnaryOp};

macro_rules! spell {
    ($op:ty { $($variant:ident $symbol:literal $name:literal,)* }) => {
        impl $op {
            pub fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol,)* }
            }

            /// As in the `operator` module, without underscores at the end.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

spell!(UnaryOp {
    Neg "-" "neg",
    Pos "+" "pos",
    Invert "~" "invert",
    Not "not" "not",
});

spell!(BinaryOp {
    Add "+" "add",
    Sub "-" "sub",
    Mul "*" "mul",
    MatMul "@" "matmul",
    Div "/" "truediv",
    FloorDiv "//" "floordiv",
    Mod "%" "mod",
    Pow "**" "pow",
    Shl "<<" "lshift",
    Shr ">>" "rshift",
    And "&" "and",
    Or "|" "or",
    Xor "^" "xor",
});

spell!(CompareOp {
    Eq "==" "eq",
    Ne "!=" "ne",
    Lt "<" "lt",
    Le "<=" "le",
    Gt ">" "gt",
    Ge ">=" "ge",
    Is "is" "is",
    IsNot "is not" "is_not",
    In "in" "contains",
    NotIn "not in" "not_contains",
});
