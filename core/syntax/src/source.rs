//! Source text, and places in it.

use std::sync::Arc;

/// A file, or only the lines of one function in it.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// The line of the file at which `text` starts, counted from 1.
    pub first_line: u32,
    /// If `text` was rebuilt from a code object, the line of the file that each line came from.
    pub rebuilt_from: Option<Vec<u32>>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>, first_line: u32) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.into(), first_line, rebuilt_from: None })
    }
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
        let index = before.matches('\n').count();
        self.source
            .rebuilt_from
            .as_ref()
            .map_or(self.source.first_line + index as u32, |lines| lines[index])
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.start as usize..self.span.end as usize]
    }
}
