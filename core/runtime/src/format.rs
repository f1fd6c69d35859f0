//! Numbers and strings as CPython and NumPy write them.

use std::fmt::Write;

/// The shortest digits that identify a float of this many bytes, which `x` holds exactly.
pub fn float(x: f64, bytes: u8) -> String {
    let text = bare_float(x, bytes);
    if text.contains(['.', 'e', 'n']) { text } else { text + ".0" }
}

/// `bytes` is the size of a part. Only one that stands alone has brackets.
pub fn complex(real: f64, imag: f64, bytes: u8, is_alone: bool) -> String {
    let imag = bare_float(imag, bytes);
    if real.to_bits() == 0 {
        return imag + "j";
    }
    let (real, sign) = (bare_float(real, bytes), if imag.starts_with('-') { "" } else { "+" });
    if is_alone { format!("({real}{sign}{imag}j)") } else { format!("{real}{sign}{imag}j") }
}

/// Python's `repr` of a string.
pub fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut out = String::from(quote);
    for c in text.chars() {
        let _ = match (c, u32::from(c)) {
            ('\\' | '\n' | '\r' | '\t', _) => write!(out, "{}", c.escape_default()),
            _ if c == quote => write!(out, "\\{c}"),
            _ if is_printable(c) => write!(out, "{c}"),
            (_, code @ ..0x100) => write!(out, "\\x{code:02x}"),
            (_, code @ ..0x10000) => write!(out, "\\u{code:04x}"),
            (_, code) => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(quote);
    out
}

/// Rust's rule is Python's, except that it escapes a combining mark at the start of a string.
fn is_printable(c: char) -> bool {
    matches!(c, '\'' | '"') || format!("a{c}").escape_debug().count() == 2
}

/// A whole number has no point.
fn bare_float(x: f64, bytes: u8) -> String {
    if !x.is_finite() {
        return x.to_string().to_lowercase();
    }
    let scientific = shortest(x, bytes);
    let longest_positional = match bytes {
        2 => 1e3,
        4 => 1e6,
        _ => 1e16,
    };
    if x == 0.0 || (1e-4..longest_positional).contains(&x.abs()) {
        return positional(&scientific);
    }
    let (digits, exponent) = split(&scientific);
    format!("{digits}e{exponent:+03}")
}

fn positional(scientific: &str) -> String {
    let (digits, exponent) = split(scientific);
    let (sign, digits) = digits.split_at(usize::from(digits.starts_with('-')));
    let digits = digits.replace('.', "");
    match usize::try_from(exponent).map(|exponent| exponent + 1) {
        Ok(whole) if whole >= digits.len() => format!("{sign}{digits:0<whole$}"),
        Ok(whole) => format!("{sign}{}.{}", &digits[..whole], &digits[whole..]),
        Err(_) => format!("{sign}0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1)),
    }
}

fn split(scientific: &str) -> (&str, i32) {
    let (digits, exponent) = scientific.split_once('e').expect("it was written with an exponent");
    (digits, exponent.parse().expect("an exponent is an integer"))
}

/// In Rust's scientific notation. Of two equally near candidates, the even one is taken.
fn shortest(x: f64, bytes: u8) -> String {
    let identifies = |text: &String| match bytes {
        2 => text.parse().is_ok_and(|read| nearest_half(read) == x),
        4 => text.parse() == Ok(x as f32),
        _ => text.parse() == Ok(x),
    };
    let with_places = |value: f64, places: usize| format!("{value:.places$e}");
    if bytes == 2 {
        // Above a power of two the gap is twice as wide, so the nearest digits may not be the ones.
        let candidates = (0..5).flat_map(|n| [x, x * (1.0 + 2.5e-4)].map(|x| with_places(x, n)));
        return candidates.into_iter().find(identifies).expect("five digits identify a float16");
    }
    let rounded_up = if bytes == 4 { format!("{:e}", x as f32) } else { format!("{x:e}") };
    let places = split(&rounded_up).0.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    Some(with_places(x, places)).filter(identifies).unwrap_or(rounded_up)
}

fn nearest_half(x: f64) -> f64 {
    let place = libm::scalbn(1.0, libm::ilogb(x).max(-14) - 10);
    (x / place).round_ties_even() * place
}
