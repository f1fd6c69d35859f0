//! Source text, and places in it.

use std::sync::Arc;

/// A file, or only the lines of one function in it.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// The line of the file at which `text` starts, counted from 1.
    pub first_line: u32,
}

/// A range of bytes in a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Location {
    /// The line of the file on which the span starts, counted from 1.
    pub fn line(&self) -> u32 {
        let before = &self.source.text[..self.span.start as usize];
        self.source.first_line + before.matches('\n').count() as u32
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.start as usize..self.span.end as usize]
    }
}
