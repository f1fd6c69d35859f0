//! The syntax tree. It covers all of Python but `async`; inference decides what compiles.

use std::sync::Arc;

use crate::{Name, Source, Span};

/// The name of the function that a script's top level becomes.
pub const MODULE: &str = "<module>";

/// A `def` or a `lambda`. A lambda is named `<lambda>`, and its body is one `return`.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub params: Vec<Param>,
    pub body: Vec<Stmt>,
    pub decorators: Vec<Expr>,
    pub scope: Scope,
    pub source: Arc<Source>,
    /// The header: from `def` or `lambda` to the end of the name or keyword.
    pub span: Span,
}

/// The names that a function binds and uses. Comprehensions keep their own targets.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The parameters in order, then every other name that the function binds.
    pub locals: Vec<Name>,
    /// Names used here or in inner functions that resolve outside, `nonlocal` ones included.
    pub free: Vec<Name>,
    /// Names declared `global`. They are not in `free`.
    pub globals: Vec<Name>,
    pub nonlocals: Vec<Name>,
    pub is_generator: bool,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    pub kind: ParamKind,
    pub default: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    PositionalOnly,
    Ordinary,
    /// `*args`
    Rest,
    KeywordOnly,
    /// `**kwargs`
    Keywords,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub name: Name,
    pub bases: Vec<Argument>,
    pub body: Vec<Stmt>,
    pub decorators: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Expr(Expr),
    /// `a = b = value`
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    Annotated {
        target: Expr,
        annotation: Expr,
        value: Option<Expr>,
    },
    Augmented {
        target: Expr,
        op: BinaryOp,
        value: Expr,
    },
    Delete(Vec<Expr>),
    /// An `elif` is an `If` alone in `otherwise`.
    If {
        test: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        test: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    For {
        target: Expr,
        iterable: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Raise {
        exception: Option<Expr>,
        cause: Option<Expr>,
    },
    Assert {
        test: Expr,
        message: Option<Expr>,
    },
    Try {
        body: Vec<Stmt>,
        handlers: Vec<Handler>,
        otherwise: Vec<Stmt>,
        finally: Vec<Stmt>,
    },
    With {
        items: Vec<WithItem>,
        body: Vec<Stmt>,
    },
    Match {
        subject: Expr,
        cases: Vec<Case>,
    },
    Function(Arc<Function>),
    Class(Arc<Class>),
    Import(Vec<Import>),
    /// Only in rebuilt source: statements that a `Leave` with the same label skips the rest of.
    Block {
        label: u32,
        body: Vec<Stmt>,
    },
    Leave(u32),
    /// Also `global` and `nonlocal`, which are in the [`Scope`].
    Pass,
}

/// `import a.b` binds `a` to `a`; `import a.b as c` and `from a import b as c` bind `c` to `a.b`.
#[derive(Clone, Debug)]
pub struct Import {
    /// `*` for a star import.
    pub binds: Name,
    /// Dotted, with a leading dot for each relative level.
    pub path: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Handler {
    pub class: Option<Expr>,
    pub name: Option<Name>,
    pub body: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct WithItem {
    pub manager: Expr,
    pub target: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    /// Compared with `==`.
    Value(Expr),
    /// Compared with `is`.
    Singleton(Expr),
    Sequence(Vec<Pattern>),
    Star(Option<Name>),
    Mapping {
        entries: Vec<(Expr, Pattern)>,
        rest: Option<Name>,
    },
    Class {
        class: Expr,
        positional: Vec<Pattern>,
        named: Vec<(Name, Pattern)>,
    },
    /// `pattern as name`, a bare name, or `_`.
    Capture {
        pattern: Option<Box<Pattern>>,
        name: Option<Name>,
    },
    Or(Vec<Pattern>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    None,
    Ellipsis,
    Bool(bool),
    /// Saturated at `i128::MAX`.
    Int(i128),
    Float(f64),
    Imaginary(f64),
    Str(Arc<str>),
    Bytes(Arc<[u8]>),
    Format(Vec<FormatPart>),
    Name(Name),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Set(Vec<Expr>),
    /// An entry with no key is `**value`.
    Dict(Vec<(Option<Expr>, Expr)>),
    Starred(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Two or more operands.
    Logical(LogicalOp, Vec<Expr>),
    Compare(Box<Expr>, Vec<(CompareOp, Expr)>),
    Conditional {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Walrus(Name, Box<Expr>),
    Attribute(Box<Expr>, Name),
    Subscript(Box<Expr>, Box<Expr>),
    /// Start, stop and step.
    Slice([Option<Box<Expr>>; 3]),
    /// Positional arguments come first, which is the order of evaluation.
    Call(Box<Expr>, Vec<Argument>),
    Lambda(Arc<Function>),
    Comprehension(Box<Comprehension>),
    Yield(Option<Box<Expr>>),
    YieldFrom(Box<Expr>),
}

#[derive(Clone, Debug)]
pub enum FormatPart {
    Text(Arc<str>),
    /// `{value!conversion:spec}`
    Field {
        value: Expr,
        conversion: Option<char>,
        spec: Vec<FormatPart>,
    },
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// May be [`ExprKind::Starred`].
    Positional(Expr),
    Keyword(Name, Expr),
    /// `**value`
    Keywords(Expr),
}

#[derive(Clone, Debug)]
pub struct Comprehension {
    pub kind: ComprehensionKind,
    /// For a dict, a tuple of the key and the value.
    pub element: Expr,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComprehensionKind {
    List,
    Set,
    Dict,
    Generator,
}

/// `for target in iterable if condition...`
#[derive(Clone, Debug)]
pub struct Clause {
    pub target: Expr,
    pub iterable: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Pos,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MatMul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    Shl,
    Shr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Is,
    IsNot,
    In,
    NotIn,
}
