//! A failed run, as Python would report it. Nothing that is read from the guest is trusted.

use std::fmt;
use std::iter;

use keelback_ir::Site;
use keelback_ir::low::ErrorId;
use keelback_runtime::{Context, Plain, Text, Word};
use keelback_syntax::{Location, Name};
use keelback_types::typed::SiteData;
use keelback_types::{ClassKind, DType, NumberKind, Static, TextKind, Type};

use crate::Script;

/// How much of a string goes into a message, in characters.
const LONGEST_TEXT: usize = 10_000;

/// It prints as a traceback.
#[derive(Clone, Debug)]
pub struct Exception {
    /// Such as `IndexError`.
    pub class: String,
    pub message: String,
    /// Outermost first.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub function: Name,
    pub location: Location,
}

/// Copies this many bytes from an address in the guest, if it has them.
type Read<'a> = &'a mut dyn FnMut(Word, usize) -> Option<Vec<u8>>;

impl Script {
    /// Why a call failed. If the environment stopped it, that is a `KeyboardInterrupt`. `read`
    /// copies a number of bytes from an address in the guest's memory.
    pub fn exception(
        &self,
        context: &Context,
        mut read: impl FnMut(Word, usize) -> Option<Vec<u8>>,
    ) -> Exception {
        let interface = &self.compiled.interface;
        let data = |site| interface.sites.get(site)?.as_ref();
        let inlined = |&site: &u32| {
            let first = (site != u32::MAX).then(|| data(Site::from_u32(site))).flatten();
            iter::successors(first, |at: &&SiteData| data(at.caller))
        };
        let sites = context.trace.iter().take(context.trace_len as usize).flat_map(inlined);
        let frame = |site: &SiteData| Frame {
            function: site.function.clone(),
            location: site.location.clone(),
        };
        let mut frames: Vec<Frame> = sites.map(frame).collect();
        frames.reverse();

        let id = ErrorId::from_u32(context.error.min(interface.errors.len() as u32));
        let Some(Type::Record(error)) = interface.errors.get(id) else {
            return Exception { class: "KeyboardInterrupt".into(), message: String::new(), frames };
        };
        let mut payload = Payload { words: &context.payload, read: &mut read };
        let class = error.class.short_name().to_owned();
        let message = match &payload.all(&error.fields)[..] {
            [] => String::new(),
            [key] if class == "KeyError" => key.repr(),
            [only] => only.text(),
            several => tuple(several),
        };
        Exception { class, message, frames }
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.frames.is_empty() {
            writeln!(f, "Traceback (most recent call last):")?;
        }
        for same in self.frames.chunk_by(|a, b| a.location.span == b.location.span) {
            let Frame { function, location } = &same[0];
            let (source, line) = (&location.source, location.line());
            let text = source.text.lines().nth(line as usize - 1).unwrap_or_default().trim();
            writeln!(f, "  File \"{}\", line {line}, in {function}\n    {text}", source.path)?;
            if same.len() > 1 {
                writeln!(f, "  [Previous line repeated {} more times]", same.len() - 1)?;
            }
        }
        let colon = if self.message.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.class, self.message)
    }
}

impl std::error::Error for Exception {}

enum Argument {
    Number(Plain<'static>),
    Str(String),
    /// Anything else, as its `repr`.
    Other(String),
}

impl Argument {
    fn repr(&self) -> String {
        match self {
            Self::Number(number) => number.repr(),
            Self::Str(text) => Plain::Str(text).repr(),
            Self::Other(text) => text.clone(),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Str(text) => text.clone(),
            _ => self.repr(),
        }
    }

    fn format(&self, spec: &str) -> String {
        let formatted = match self {
            _ if spec.is_empty() => None,
            Self::Number(number) => number.format(spec),
            Self::Str(text) | Self::Other(text) => Plain::Str(text).format(spec),
        };
        formatted.unwrap_or_else(|| self.text())
    }
}

fn tuple(items: &[Argument]) -> String {
    let shown: Vec<String> = items.iter().map(Argument::repr).collect();
    format!("({}{})", shown.join(", "), if items.len() == 1 { "," } else { "" })
}

struct Payload<'a> {
    words: &'a [Word],
    read: Read<'a>,
}

impl Payload<'_> {
    fn all(&mut self, types: &[Type]) -> Vec<Argument> {
        types.iter().map(|ty| self.next(ty)).collect()
    }

    fn next(&mut self, ty: &Type) -> Argument {
        let (own, rest) = self.words.split_at(ty.leaf_count());
        self.words = own;
        let argument = self.argument(ty).unwrap_or_else(|| Argument::Other(format!("<{ty}>")));
        self.words = rest;
        argument
    }

    /// `words` are the leaves of `ty`.
    fn argument(&mut self, ty: &Type) -> Option<Argument> {
        Some(match ty {
            Type::Static(Static::Str(text)) => Argument::Str(text.to_string()),
            Type::Static(Static::Int(value)) => Argument::Number(Plain::Int(*value)),
            Type::Static(Static::None) => Argument::Other("None".into()),
            Type::Static(Static::DType(element)) => Argument::Other(element.to_string()),
            Type::Static(constant) => Argument::Other(constant.to_string()),
            Type::Number(number) => self.number(number.dtype)?,
            Type::Tuple(items) => Argument::Other(tuple(&self.all(items))),
            Type::Union(members) => {
                let index = *self.words.split_off_first()? as usize;
                self.all(members).into_iter().nth(index)?
            }
            Type::Record(record) if record.class.kind == ClassKind::Message => {
                let mut fields = self.all(&record.fields).into_iter();
                Argument::Str(fill(&mut fields.next()?.text().chars().peekable(), &mut fields))
            }
            _ if ty.as_run_time_text() == Some(TextKind::Str) => {
                let &[_, address, length, form] = self.words else { return None };
                let shift = (form & 3).min(2) as u8;
                let bytes =
                    (self.read)(address, (length.min(LONGEST_TEXT as u64) as usize) << shift)?;
                Argument::Str(Text { bytes: &bytes, shift }.to_string_lossy())
            }
            _ => return None,
        })
    }

    fn number(&self, dtype: DType) -> Option<Argument> {
        let (word, unused, bytes) =
            (self.words[0], 64 - 8 * dtype.part().bytes, dtype.part().bytes);
        let float = |word: Word| match bytes {
            4 => Some(f32::from_bits(word as u32).into()),
            8 => Some(f64::from_bits(word)),
            _ => None,
        };
        Some(Argument::Number(match dtype.kind {
            NumberKind::Bool => {
                return Some(Argument::Other(Static::Bool(word as u8 != 0).to_string()));
            }
            NumberKind::Signed => Plain::Int(((word << unused) as i64 >> unused).into()),
            NumberKind::Unsigned => Plain::Int((word << unused >> unused).into()),
            NumberKind::Float => Plain::Float(float(word)?, bytes),
            NumberKind::Complex => Plain::Complex(float(word)?, float(self.words[1])?, bytes),
        }))
    }
}

type Template<'a> = iter::Peekable<std::str::Chars<'a>>;

/// Fills in the fields of a message's template.
fn fill(template: &mut Template<'_>, values: &mut dyn Iterator<Item = Argument>) -> String {
    let mut text = String::new();
    while let Some(next) = template.next() {
        match next {
            '{' | '}' if template.next_if_eq(&next).is_some() => text.push(next),
            '{' => text += &field(template, values),
            _ => text.push(next),
        }
    }
    text
}

/// The text of `{!conversion:spec}`, whose first brace has been read.
fn field(template: &mut Template<'_>, values: &mut dyn Iterator<Item = Argument>) -> String {
    let Some(mut value) = values.next() else { return String::new() };
    if template.next_if_eq(&'!').is_some() {
        value =
            Argument::Str(if template.next() == Some('s') { value.text() } else { value.repr() });
    }
    template.next_if_eq(&':');
    let mut spec = String::new();
    while let Some(next) = template.next().filter(|&next| next != '}') {
        match next {
            '{' => spec += &field(template, values),
            _ => spec.push(next),
        }
    }
    value.format(&spec)
}
