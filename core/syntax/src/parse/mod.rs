//! The only module that knows `rustpython-parser`.

mod convert;
mod depth;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustpython_parser::text_size::TextRange;
use rustpython_parser::{Mode, ast, lexer};

use crate::tree::{Expr, ExprKind, Function, Stmt, StmtKind};
use crate::{Diagnostic, Location, Source, Span};

/// The longest source that is parsed.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// The greatest depth of a tree. An `if`, an `elif` or a binary operator is one level, and any other
/// nesting is five.
pub const MAX_DEPTH: u32 = 500;

/// Parses one `def`, which may be indented and decorated, or one lambda expression.
pub fn parse_function(source: Arc<Source>) -> Result<Arc<Function>, Diagnostic> {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let first = source.text.lines().find(is_code).unwrap_or("");
    // Wrapping leaves the text as it is, which taking the indentation off would not.
    let (before, after) = if first.trim_start().starts_with("lambda") {
        ("(", "\n)")
    } else if first.starts_with([' ', '\t']) {
        ("if 1:\n", "")
    } else {
        ("", "")
    };
    let text = Text { source, shift: before.len() };
    let mut stmts = text.parse(before, after)?;
    if let [Stmt { kind: StmtKind::If { then, .. }, .. }] = &mut stmts[..]
        && before.starts_with("if")
    {
        stmts = std::mem::take(then);
    }
    match &stmts[..] {
        [Stmt { kind: StmtKind::Function(function), .. }]
        | [Stmt { kind: StmtKind::Expr(Expr { kind: ExprKind::Lambda(function), .. }), .. }] => {
            Ok(function.clone())
        }
        _ => Err(Diagnostic::new("expected one `def` or `lambda`")
            .label(Location { source: text.source, span: Span::default() }, "")),
    }
}

/// How the message starts when the text is not Python that the parser knows.
pub const INVALID_SYNTAX: &str = "invalid syntax";

pub fn parse_module(source: Arc<Source>) -> Result<Vec<Stmt>, Diagnostic> {
    Text { source, shift: 0 }.parse("", "")
}

/// A source that the parser sees `shift` bytes further on.
struct Text {
    source: Arc<Source>,
    shift: usize,
}

impl Text {
    fn parse(&self, before: &str, after: &str) -> Result<Vec<Stmt>, Diagnostic> {
        if self.source.text.len() > MAX_SOURCE_BYTES {
            let message = format!("the source is longer than {} MiB", MAX_SOURCE_BYTES >> 20);
            return Err(self.error(message, TextRange::default()));
        }
        let wrapped = [before, &self.source.text, after].concat();
        let mut gauge = depth::Gauge::default();
        let mut too_deep = None;
        let tokens = lexer::lex(&wrapped, Mode::Module).take_while(|token| match token {
            Ok((token, range)) if !gauge.admits(token) => {
                too_deep = Some(*range);
                false
            }
            _ => true,
        });
        let parsed = rustpython_parser::parse_tokens(tokens, Mode::Module, "");
        match (too_deep, parsed) {
            (Some(range), _) => Err(self.too_deep(range)),
            (None, Ok(ast::Mod::Module(module))) => convert::module(self, &module.body),
            (None, Ok(_)) => unreachable!("the mode asks for a module"),
            (None, Err(error)) => Err(self.error(
                format!(
                    "{INVALID_SYNTAX}: {}",
                    error.error.to_string().trim_start_matches("invalid syntax. ")
                ),
                TextRange::empty(error.offset),
            )),
        }
    }

    /// The parser's ranges are only approximate inside f-strings, so they are made safe to slice.
    fn span(&self, range: TextRange) -> Span {
        let place = |at: usize| self.source.text.floor_char_boundary(at.saturating_sub(self.shift));
        Span { start: place(range.start().into()) as u32, end: place(range.end().into()) as u32 }
    }

    fn error(&self, message: impl Into<String>, range: TextRange) -> Diagnostic {
        let location = Location { source: self.source.clone(), span: self.span(range) };
        Diagnostic::new(message).label(location, "")
    }

    fn too_deep(&self, range: TextRange) -> Diagnostic {
        self.error(format!("the code is nested more than {MAX_DEPTH} levels deep"), range)
            .note("each `elif` or term of a sum is one level, and each call or loop is five")
            .help("split it into shorter statements or functions")
    }
}
