//! Values as text.

use super::integers::wide;
use crate::routine::routines;
use crate::text::arrays::Shown;
use crate::text::numbers::{self, bare_size, is_negative, with_fraction};
use crate::text::spec::Spec;
use crate::text::{Sink, Text, unicode};

routines! {
    fn integer_text(out: Sink<'_>, high: i64, low: u64) -> i64 {
        let mut buffer = itoa::Buffer::new();
        let digits = match i64::try_from(wide(high, low)) {
            Ok(narrow) => buffer.format(narrow),
            Err(_) => buffer.format(wide(high, low)),
        };
        out.written(|out| out.push_latin1(digits.as_bytes()))
    }

    /// `x` holds a float of this many bytes.
    fn float_text(out: Sink<'_>, x: f64, bytes: u8) -> i64 {
        out.written(|out| {
            out.extend(is_negative(x).then_some('-'));
            out.push_latin1(with_fraction(bare_size(x, bytes, false)).as_bytes());
        })
    }

    fn complex_text(out: Sink<'_>, real: f64, imag: f64, bytes: u8, is_alone: bool) -> i64 {
        out.written(|out| out.push_str(&numbers::complex(real, imag, bytes, is_alone)))
    }

    fn quoted_text(out: Sink<'_>, text: Text<'_>, only_ascii: bool) -> i64 {
        out.written(|out| unicode::quote(out, text, only_ascii))
    }

    /// The array's `repr` if the name of its `dtype` is given, and otherwise its `str`.
    fn array_text(
        out: Sink<'_>,
        shape: &[u64],
        words: &[u64],
        is_summarized: bool,
        kind: u8,
        bytes: u8,
        dtype: Text<'_>,
    ) -> i64 {
        let shown = Shown { shape, is_summarized, kind, bytes, words };
        let text = if dtype.is_empty() { shown.plain() } else { shown.repr(&dtype.to_string_lossy()) };
        out.written(|out| out.push_latin1(text.as_bytes()))
    }

    fn format_text(out: Sink<'_>, spec: Text<'_>, is_percent: bool, text: Text<'_>) -> i64 {
        out.attempted(|out| Spec::parse(spec, is_percent)?.write_text(out, text))
    }

    fn format_integer(out: Sink<'_>, spec: Text<'_>, is_percent: bool, high: i64, low: u64) -> i64 {
        out.attempted(|out| Spec::parse(spec, is_percent)?.write_integer(out, wide(high, low)))
    }

    fn format_float(out: Sink<'_>, spec: Text<'_>, is_percent: bool, x: f64) -> i64 {
        out.attempted(|out| Spec::parse(spec, is_percent)?.write_float(out, x))
    }

    fn format_complex(out: Sink<'_>, spec: Text<'_>, is_percent: bool, real: f64, imag: f64) -> i64 {
        out.attempted(|out| Spec::parse(spec, is_percent)?.write_complex(out, real, imag))
    }
}
