//! The one form that every compile-time error takes.

use crate::Location;

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    /// The first is where the error is; others are places that it conflicts with.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub location: Location,
    /// May be empty.
    pub message: String,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), labels: Vec::new(), notes: Vec::new(), help: None }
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
