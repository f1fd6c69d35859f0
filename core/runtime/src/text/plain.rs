//! Numbers and strings as text, for an embedder that has no Python to format them.

use super::numbers::{self, bare_size, is_negative, with_fraction};
use super::spec::Spec;
use super::{Sink, Text, unicode};

/// Longer results are cut off.
const ROOM: usize = 1 << 16;

/// Floats come with the size in bytes of each part.
#[derive(Clone, Copy)]
pub enum Plain<'a> {
    Int(i128),
    Float(f64, u8),
    Complex(f64, f64, u8),
    Str(&'a str),
}

impl Plain<'_> {
    /// Python's `repr`.
    pub fn repr(self) -> String {
        match self {
            Self::Int(value) => value.to_string(),
            Self::Float(x, bytes) => {
                let sign = if is_negative(x) { "-" } else { "" };
                format!("{sign}{}", with_fraction(bare_size(x, bytes, false)))
            }
            Self::Complex(real, imag, bytes) => numbers::complex(real, imag, bytes, true),
            Self::Str(text) => collect(|out| as_text(text, |it| unicode::quote(out, it, false))).1,
        }
    }

    /// Python's `format`, unless the spec does not suit the value.
    pub fn format(self, spec: &str) -> Option<String> {
        let spec = as_text(spec, |spec| Spec::parse(spec, false)).ok()?;
        let (outcome, text) = collect(|out| match self {
            Self::Int(value) => spec.write_integer(out, value),
            Self::Float(x, _) => spec.write_float(out, x),
            Self::Complex(real, imag, _) => spec.write_complex(out, real, imag),
            Self::Str(text) => as_text(text, |text| spec.write_text(out, text)),
        });
        outcome.ok().map(|()| text)
    }
}

fn as_text<T>(text: &str, read: impl FnOnce(Text<'_>) -> T) -> T {
    let (bytes, shift) = Text::units_of(text);
    read(Text { bytes: &bytes, shift })
}

fn collect<T>(write: impl FnOnce(&mut Sink<'_>) -> T) -> (T, String) {
    let mut room = vec![0; ROOM];
    let mut sink = Sink::new(&mut room);
    let result = write(&mut sink);
    let (shift, end) = (sink.shift, (sink.len << sink.shift).min(ROOM as u64) as usize);
    (result, Text { bytes: &room[..end], shift }.to_string_lossy())
}
