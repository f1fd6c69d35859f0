//! Why inference did not get past a piece of code, and how the user is told.

use keelback_syntax::{Diagnostic, Label, Location};
use keelback_types::Type;

pub(crate) type Flow<T> = Result<T, Stop>;

#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The code never finishes. Its region has been ended, or is waiting for a join to end it.
    Diverged,
    Failed(Failure),
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub diagnostic: Box<Diagnostic>,
    pub blame: Blame,
    /// Typing might succeed if the caller's constants were not made variables.
    pub wants_constant: bool,
    /// The code is right for these types, and only a constant is missing.
    pub needs_constant: bool,
    /// Python would raise `AttributeError` here, rather than `TypeError`.
    pub lacks_attribute: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Blame {
    /// The diagnostic points into the user's code.
    User,
    /// The library refused its arguments, in words meant for the user.
    Rejected,
    /// Library code did not type for its arguments.
    Library,
}

impl Stop {
    pub fn help(self, help: impl Into<String>) -> Self {
        self.amend(|failure| failure.diagnostic.help = Some(help.into()))
    }

    pub fn for_lack_of_a_constant(self) -> Self {
        self.amend(|failure| (failure.wants_constant, failure.needs_constant) = (true, true))
    }

    pub fn for_lack_of_an_attribute(self) -> Self {
        self.amend(|failure| failure.lacks_attribute = true)
    }

    pub fn amend(mut self, change: impl FnOnce(&mut Failure)) -> Self {
        if let Self::Failed(failure) = &mut self {
            change(failure);
        }
        self
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Failure {
    pub fn new(diagnostic: Diagnostic, blame: Blame) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            blame,
            wants_constant: false,
            needs_constant: false,
            lacks_attribute: false,
        }
    }

    /// Marks a failure in the library as worded for the user.
    pub fn reject(&mut self) {
        if self.blame == Blame::Library {
            self.blame = Blame::Rejected;
        }
    }

    /// Moves a failure in the library to the user's code that led to it.
    pub fn blame_user(&mut self, location: Location, arguments: &[Type]) {
        let diagnostic = &mut self.diagnostic;
        let inner = diagnostic.labels.drain(..).map(|label| label.location);
        diagnostic.library_trace = diagnostic.library_trace.iter().cloned().chain(inner).collect();
        if self.blame == Blame::Library {
            let headline = "this operation is not supported for these types".into();
            diagnostic.notes = vec![std::mem::replace(&mut diagnostic.message, headline)];
            diagnostic.help = Some("convert the values to types that it supports".into());
        }
        diagnostic.labels.push(Label { location, message: describe_all(arguments) });
        (self.blame, self.lacks_attribute) = (Blame::User, false);
    }
}

/// A type as it reads in a message, where a constant is named by its kind.
pub(crate) fn describe(ty: &Type) -> String {
    use keelback_types::Static;
    match ty {
        Type::Static(Static::Str(_)) => "str".into(),
        Type::Static(Static::Bytes(_)) => "bytes".into(),
        Type::Static(Static::None) => "None".into(),
        _ => ty.widened().to_string(),
    }
}

pub(crate) fn describe_all(types: &[Type]) -> String {
    types.iter().map(describe).collect::<Vec<_>>().join(", ")
}
