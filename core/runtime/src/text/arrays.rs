//! Arrays as NumPy prints them with its default options.

use super::numbers::{Decimal, is_negative, special_name};

const LINE_WIDTH: usize = 75;
/// The most digits that a float shows after its point.
const PRECISION: usize = 8;
/// How many items are shown at each end of an axis that is summarized.
const EDGE: usize = 3;

/// The elements that are shown, in C order. Floats are given as `f64`, a complex number as two.
pub(crate) struct Shown<'a> {
    pub shape: &'a [u64],
    pub is_summarized: bool,
    /// As `numpy.dtype.kind`.
    pub kind: u8,
    /// The size of an element.
    pub bytes: u8,
    pub words: &'a [u64],
}

impl Shown<'_> {
    pub fn plain(&self) -> String {
        self.nested(" ", 1, LINE_WIDTH)
    }

    /// `dtype` is its name.
    pub fn repr(&self, dtype: &str) -> String {
        const OPENING: &str = "array(";
        let mut text = OPENING.to_owned() + &self.nested(", ", OPENING.len() + 1, LINE_WIDTH - 1);
        let mut extras = Vec::new();
        if self.is_summarized || (self.words.is_empty() && self.shape != [0]) {
            let lengths: Vec<_> = self.shape.iter().map(u64::to_string).collect();
            let comma = if lengths.len() == 1 { "," } else { "" };
            extras.push(format!("shape=({}{comma})", lengths.join(", ")));
        }
        if self.words.is_empty() || !["bool", "int64", "float64", "complex128"].contains(&dtype) {
            extras.push(format!("dtype={dtype}"));
        }
        let extras = extras.join(", ") + ")";
        if extras != ")" {
            text.push(',');
            match last_line(&text) + 1 + extras.len() > LINE_WIDTH {
                true => start_line(&mut text, 1, OPENING.len()),
                false => text.push(' '),
            }
        }
        text + &extras
    }

    fn nested(&self, separator: &str, indent: usize, width: usize) -> String {
        if self.words.is_empty() {
            return "[]".into();
        }
        // Lines are measured as they will stand, after whatever opens the first one.
        let text = " ".repeat(indent - 1);
        let (items, is_summarized) = (self.items().into_iter(), self.is_summarized);
        let mut layout = Layout { text, items, separator, is_summarized };
        layout.axes(self.shape, indent, width);
        layout.text.split_off(indent - 1)
    }

    /// The text of each element. They are all as wide, so that they line up.
    fn items(&self) -> Vec<String> {
        let words = self.words.iter().copied();
        let floats = |first| words.clone().skip(first).map(f64::from_bits);
        let aligned = |items: Vec<String>, least: usize| {
            let width = items.iter().map(String::len).fold(least, usize::max);
            items.iter().map(|item| format!("{item:>width$}")).collect()
        };
        match self.kind {
            b'b' => {
                let names = words.map(|word| if word != 0 { "True" } else { "False" }.into());
                aligned(names.collect(), if self.shape.is_empty() { 0 } else { "False".len() })
            }
            b'u' => aligned(words.map(|word| word.to_string()).collect(), 0),
            b'i' => aligned(words.map(|word| (word as i64).to_string()).collect(), 0),
            b'f' => float_items(floats(0).collect(), self.bytes, "", ""),
            _ => {
                let real = float_items(floats(0).step_by(2).collect(), self.bytes / 2, "", "");
                let imag = float_items(floats(1).step_by(2).collect(), self.bytes / 2, "+", "j");
                real.into_iter().zip(imag).map(|(real, imag)| real + &imag).collect()
            }
        }
    }
}

/// Floats with their points in one column.
fn float_items(values: Vec<f64>, bytes: u8, plus: &str, suffix: &str) -> Vec<String> {
    let finite = || values.iter().copied().filter(|x| x.is_finite());
    let scientific = needs_exponents(finite(), bytes).then(|| {
        let digits = |x| match Decimal::shortest(x, bytes) {
            long if long.places() > PRECISION => Decimal::rounded(x, PRECISION).trimmed(),
            short => short,
        };
        finite().map(digits).fold((0, 2), |(places, exponent_digits), decimal| {
            (
                decimal.places().max(places),
                if decimal.exponent.abs() > 99 { 3 } else { exponent_digits },
            )
        })
    });
    let size = |x: f64| {
        let shortest = Decimal::shortest(x, bytes);
        match scientific {
            Some((places, digits)) if shortest.places() == places => {
                shortest.scientific(true, digits)
            }
            Some((places, digits)) => Decimal::rounded(x, places).scientific(true, digits),
            None if shortest.places() as i32 - shortest.exponent > PRECISION as i32 => {
                Decimal::fixed(x, PRECISION).trim_end_matches('0').into()
            }
            None => shortest.positional(true),
        }
    };
    let signed = |&x: &f64| {
        let size = special_name(x).map_or_else(|| size(x), String::from);
        [if is_negative(x) { "-" } else { plus }, &size].concat()
    };
    let texts: Vec<String> = values.iter().map(signed).collect();
    let after_point = |text: &str| text.split_once('.').map(|(_, fraction)| fraction.len());
    let right = texts.iter().filter_map(|text| after_point(text)).max().unwrap_or(0);
    let gap = |text: &str| after_point(text).map_or(0, |own| right - own);
    let has_special = finite().count() < values.len();
    let least = if has_special { "inf".len() + plus.len() } else { 0 };
    let width = texts.iter().map(|text| text.len() + gap(text)).fold(least, usize::max);
    let padded = |text: &String| {
        let (before, after) = (width - text.len() - gap(text), gap(text));
        [&" ".repeat(before), text.as_str(), suffix, &" ".repeat(after)].concat()
    };
    texts.iter().map(padded).collect()
}

fn needs_exponents(finite: impl Iterator<Item = f64>, bytes: u8) -> bool {
    let sizes = finite.map(f64::abs).filter(|&size| size != 0.0);
    let (least, most) =
        sizes.fold((f64::INFINITY, 0.0), |(least, most), size| (size.min(least), size.max(most)));
    // NumPy makes these comparisons in the array's own type.
    let (too_large, digits) = match bytes {
        2 => (1e3, 11),
        4 => (1e6, f32::MANTISSA_DIGITS),
        _ => (1e8, f64::MANTISSA_DIGITS),
    };
    let narrowed = |x: f64| {
        let place = libm::scalbn(1.0, libm::ilogb(x) + 1 - digits as i32);
        (x / place).round_ties_even() * place
    };
    most >= too_large || least < narrowed(1e-4) || (most > 0.0 && narrowed(most / least) > 1e3)
}

struct Layout<'a> {
    text: String,
    items: std::vec::IntoIter<String>,
    separator: &'a str,
    is_summarized: bool,
}

impl Layout<'_> {
    /// Writes the next block of this shape. Its later lines start at `indent`.
    fn axes(&mut self, shape: &[u64], indent: usize, width: usize) {
        let Some((&length, inner)) = shape.split_first() else {
            return self.text.extend(self.items.next());
        };
        let has_gap = self.is_summarized && length > 2 * EDGE as u64;
        self.text.push('[');
        for place in 0..if has_gap { 2 * EDGE + 1 } else { length as usize } {
            let is_gap = has_gap && place == EDGE;
            if place > 0 {
                self.text.push_str(self.separator);
                let next = if is_gap { "..." } else { &self.items.as_slice()[0] };
                if !inner.is_empty() || last_line(&self.text) + next.len() >= width {
                    start_line(&mut self.text, inner.len().max(1), indent);
                }
            }
            match is_gap {
                true => self.text.push_str("..."),
                false => self.axes(inner, indent + 1, width.saturating_sub(1)),
            }
        }
        self.text.push(']');
    }
}

fn last_line(text: &str) -> usize {
    text.bytes().rev().take_while(|&byte| byte != b'\n').count()
}

fn start_line(text: &mut String, breaks: usize, indent: usize) {
    text.truncate(text.trim_end_matches(' ').len());
    text.extend(std::iter::repeat_n('\n', breaks).chain(std::iter::repeat_n(' ', indent)));
}
