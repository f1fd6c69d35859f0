//! A rough bound, from tokens alone, on the depth of the parser's own tree.
//!
//! The parser drops its tree by recursion, so it must never build one that could overflow the
//! stack. The exact limit is applied later, in conversion.

use rustpython_parser::Tok;

use super::MAX_DEPTH;

/// Loose enough that no reasonable code within [`MAX_DEPTH`] reaches it.
const LIMIT: usize = 8 * MAX_DEPTH as usize;

#[derive(Default)]
pub(super) struct Gauge {
    group: Group,
    /// The blocks and brackets around `group`.
    outer: Vec<Group>,
    /// The levels that those add.
    outer_depth: usize,
    is_inside_line: bool,
}

/// A block, or what stands between two brackets.
#[derive(Default)]
struct Group {
    /// `elif`s and lambdas, which go on past a comma.
    chained: usize,
    /// The operators of the current item.
    operators: usize,
    /// The deepest group within the current item.
    inner: usize,
    deepest: usize,
}

impl Gauge {
    pub fn admits(&mut self, token: &Tok) -> bool {
        let starts_statement = !std::mem::replace(&mut self.is_inside_line, true);
        let group = &mut self.group;
        if starts_statement && !matches!(token, Tok::Elif | Tok::Else | Tok::Indent) {
            group.chained = 0;
        }
        match token {
            Tok::Lpar | Tok::Lsqb | Tok::Lbrace | Tok::Indent => {
                group.operators += 1;
                self.outer_depth += group.chained + group.operators;
                self.outer.push(std::mem::take(group));
            }
            Tok::Rpar | Tok::Rsqb | Tok::Rbrace | Tok::Dedent => {
                let closed = std::mem::replace(group, self.outer.pop().unwrap_or_default());
                self.outer_depth -= group.chained + group.operators;
                group.inner = group.inner.max(closed.deepest);
                if matches!(token, Tok::Dedent) {
                    (group.operators, group.inner) = (0, 0);
                }
            }
            Tok::Comma | Tok::Semi | Tok::Newline => (group.operators, group.inner) = (0, 0),
            Tok::Elif | Tok::Lambda => group.chained += 1,
            Tok::String { value, kind, .. } if kind.is_any_fstring() => {
                // Its fields are parsed separately. Each level takes a sign or a space.
                let signs = value.matches(|c: char| !c.is_alphanumeric()).count();
                group.inner = group.inner.max(signs);
            }
            Tok::Name { .. }
            | Tok::Int { .. }
            | Tok::Float { .. }
            | Tok::Complex { .. }
            | Tok::String { .. } => {}
            _ => group.operators += 1,
        }
        if matches!(token, Tok::Newline | Tok::Indent | Tok::Dedent) {
            self.is_inside_line = false;
        }
        let group = &mut self.group;
        group.deepest = group.deepest.max(group.chained + group.operators + group.inner);
        self.outer_depth + group.deepest <= LIMIT
    }
}
