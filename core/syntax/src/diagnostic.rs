//! The one form that every compile-time error takes.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::Location;

const MAX_LINES: usize = 12;

/// The renderer cuts longer lines of source down to the part around the span.
const WIDTH: usize = 120;

const MAX_MESSAGE_BYTES: usize = 400;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    /// The first is where the error is; others are places that it conflicts with.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// For the library's authors: where in it the error arose, innermost first. `{:#}` shows it.
    pub library_trace: Box<[Location]>,
    /// Typing might succeed if some of the arguments were constants.
    pub wants_constant: bool,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub location: Location,
    /// May be empty.
    pub message: String,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        let (labels, notes, library_trace) = Default::default();
        Self {
            message: message.into(),
            labels,
            notes,
            help: None,
            library_trace,
            wants_constant: false,
        }
    }

    pub fn label(mut self, location: Location, message: impl Into<String>) -> Self {
        self.labels.push(Label { location, message: message.into() });
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// Plain text of at most 12 lines. Notes, and then later labels, are left out to fit.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut labels, mut notes) = (self.labels.len().min(3), self.notes.len().min(MAX_LINES));
        loop {
            let text = self.render(&self.labels[..labels], &self.notes[..notes]);
            if text.lines().count() <= MAX_LINES || (labels <= 1 && notes == 0) {
                f.write_str(&text)?;
                let shown = if f.alternate() { &self.library_trace[..] } else { &[] };
                return shown.iter().try_for_each(|at| {
                    write!(f, "\n{}:{}: {}", at.source.path, at.line(), one_line(at.text()))
                });
            } else if notes > 1 || labels <= 1 {
                notes -= 1;
            } else {
                labels -= 1;
            }
        }
    }
}

impl std::error::Error for Diagnostic {}

impl Diagnostic {
    fn render(&self, labels: &[Label], notes: &[String]) -> String {
        let title = Level::ERROR.no_name().primary_title(one_line(&self.message));
        let mut group = Group::with_title(title);
        for same in labels.chunk_by(|a, b| Arc::ptr_eq(&a.location.source, &b.location.source)) {
            let source = &same[0].location.source;
            let marks = same.iter().map(|label| {
                let is_first = std::ptr::eq(label, &labels[0]);
                let kind = if is_first { AnnotationKind::Primary } else { AnnotationKind::Context };
                let message = (!label.message.is_empty()).then(|| one_line(&label.message));
                kind.span(first_line(&label.location)).label(message)
            });
            let path = match source.rebuilt_from {
                Some(_) => format!("{}, line {}, rebuilt", source.path, same[0].location.line()),
                None => source.path.clone(),
            };
            let snippet = Snippet::source(&source.text).path(one_line(&path));
            group =
                group.element(snippet.line_start(source.first_line as usize).annotations(marks));
        }
        let notes = notes.iter().map(|note| Level::NOTE.message(one_line(note)));
        let help = self.help.iter().map(|help| Level::HELP.message(one_line(help)));
        Renderer::plain().term_width(WIDTH).render(&[group.elements(notes.chain(help))])
    }
}

fn first_line(location: &Location) -> Range<usize> {
    let start = location.span.start as usize;
    start..start + location.text().lines().next().map_or(0, str::len)
}

fn one_line(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)];
    kept.replace('\n', " ") + if kept.len() < text.len() { "..." } else { "" }
}
