//! `int` and `float` of text. Each gives a rare value if it fails, and a second routine says why.

use std::borrow::Cow;
use std::num::IntErrorKind;

use crate::routine::routines;
use crate::text::Text;
use crate::text::unicode::decimal_value;

routines! {
    /// The least `i64` if it fails. `base` is 0, or from 2 to 36.
    fn parse_integer(text: Text<'_>, is_bytes: bool, base: i64) -> i64 {
        integer(text, is_bytes, base as u32).ok().flatten().unwrap_or(i64::MIN)
    }

    /// 0 if it is an `i64`, 1 if it is some other integer, and otherwise 2.
    fn integer_fault(text: Text<'_>, is_bytes: bool, base: i64) -> i64 {
        integer(text, is_bytes, base as u32).map_or(2, |value| value.is_none().into())
    }

    /// NaN if it fails.
    fn parse_float(text: Text<'_>, is_bytes: bool) -> f64 {
        float(text, is_bytes).unwrap_or(f64::NAN)
    }

    fn is_float(text: Text<'_>, is_bytes: bool) -> bool {
        float(text, is_bytes).is_some()
    }
}

struct Invalid;

/// `None` if it overflows.
fn integer(text: Text<'_>, is_bytes: bool, base: u32) -> Result<Option<i64>, Invalid> {
    let text = in_ascii(text, is_bytes).ok_or(Invalid)?;
    let text = trimmed(&text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let named = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    };
    let radix = if base == 0 { named } else { base };
    let digits = match named == radix && named != 10 {
        true => unsigned[2..].strip_prefix('_').unwrap_or(&unsigned[2..]),
        false => unsigned,
    };
    let is_digit = |byte: u8| char::from(byte).is_digit(radix);
    let digits = without_underscores(digits, is_digit).ok_or(Invalid)?;
    let looks_octal = base == 0 && radix == 10 && digits.starts_with('0');
    if !digits.bytes().all(|byte| if looks_octal { byte == b'0' } else { is_digit(byte) }) {
        return Err(Invalid);
    }
    match u64::from_str_radix(&digits, radix) {
        Ok(size) if text.starts_with('-') => Ok(0_i64.checked_sub_unsigned(size)),
        Ok(size) => Ok(size.try_into().ok()),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(None),
        Err(_) => Err(Invalid),
    }
}

fn float(text: Text<'_>, is_bytes: bool) -> Option<f64> {
    let text = in_ascii(text, is_bytes)?;
    without_underscores(trimmed(&text), |byte| byte.is_ascii_digit())?.parse().ok()
}

/// With the digits and spaces of other scripts replaced.
fn in_ascii(text: Text<'_>, is_bytes: bool) -> Option<Cow<'_, str>> {
    let plain = |code| match char::from_u32(code)? {
        c if c.is_ascii() => Some(c),
        _ if is_bytes => None,
        c if c.is_whitespace() => Some(' '),
        _ => char::from_digit(decimal_value(code)?, 10),
    };
    text.as_ascii().map(Cow::from).or_else(|| text.codes().map(plain).collect())
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|c| matches!(c, ' ' | '\t'..='\r'))
}

/// An underscore may only stand between two digits.
fn without_underscores(text: &str, is_digit: impl Fn(u8) -> bool) -> Option<Cow<'_, str>> {
    if !text.bytes().any(|byte| byte == b'_') {
        return Some(text.into());
    }
    let digit_at = |place: usize| text.as_bytes().get(place).is_some_and(|&byte| is_digit(byte));
    let mut places = text.match_indices('_').map(|(place, _)| place);
    let are_between = places.all(|place| digit_at(place.wrapping_sub(1)) && digit_at(place + 1));
    are_between.then(|| text.replace('_', "").into())
}
