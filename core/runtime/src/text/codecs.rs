//! UTF-8, ASCII and Latin-1, with Python's handlers of errors.

use std::ops::Range;

use super::unicode::escape;
use super::{Sink, Text};

/// What could not be converted, and why.
pub(crate) type Fault = (Range<usize>, &'static str);

/// `codec` is "utf-8", "ascii" or "latin-1".
pub(crate) fn convert(
    out: &mut Sink<'_>,
    text: Text<'_>,
    decodes: bool,
    codec: &[u8],
    errors: &[u8],
) -> Result<(), Fault> {
    if decodes { decode(out, text.bytes, codec, errors) } else { encode(out, text, codec, errors) }
}

fn encode(out: &mut Sink<'_>, text: Text<'_>, codec: &[u8], errors: &[u8]) -> Result<(), Fault> {
    let (refused, reason) = match codec {
        b"ascii" => (0x80..u32::MAX, "ordinal not in range(128)"),
        b"latin-1" => (0x100..u32::MAX, "ordinal not in range(256)"),
        _ => (0xD800..0xE000, "surrogates not allowed"),
    };
    let is_utf8 = codec == b"utf-8";
    for (place, code) in text.codes().enumerate() {
        match (errors, code) {
            _ if !refused.contains(&code) => match char::from_u32(code).filter(|_| is_utf8) {
                Some(c) => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                None => out.push(code),
            },
            (b"ignore", _) => {}
            (b"replace", _) => out.push('?'.into()),
            (b"backslashreplace", _) => escape(out, code),
            (b"xmlcharrefreplace", _) => out.push_str(&format!("&#{code};")),
            (b"surrogateescape", 0xDC80..=0xDCFF) => out.push(code & 0xFF),
            (b"surrogatepass", _) if is_utf8 => {
                out.extend([0xED, 0x80 | code >> 6 & 0x3F, 0x80 | code & 0x3F]);
            }
            _ => {
                let rest = text.slice(place..text.len()).codes();
                let count = rest.take_while(|code| refused.contains(code)).count();
                return Err((place..place + count, reason));
            }
        }
    }
    Ok(())
}

fn decode(out: &mut Sink<'_>, bytes: &[u8], codec: &[u8], errors: &[u8]) -> Result<(), Fault> {
    let mut start = 0;
    while start < bytes.len() {
        let (valid, invalid, reason) = next_run(&bytes[start..], codec);
        match str::from_utf8(&bytes[start..start + valid]) {
            Ok(text) if codec == b"utf-8" => out.push_str(text),
            _ => out.push_latin1(&bytes[start..start + valid]),
        }
        let bad = start + valid..start + valid + invalid;
        start = bad.end;
        let units = bytes[bad.clone()].iter().map(|&byte| u32::from(byte));
        match (errors, &bytes[bad.start..]) {
            (b"ignore", _) | (_, []) => {}
            (b"replace", _) => out.push(char::REPLACEMENT_CHARACTER.into()),
            (b"backslashreplace", _) => units.for_each(|byte| escape(out, byte)),
            (b"surrogateescape", _) => out.extend(units.map(|byte| 0xDC00 | byte)),
            (b"surrogatepass", &[0xED, high @ 0xA0..0xC0, low @ 0x80..0xC0, ..])
                if codec == b"utf-8" =>
            {
                out.push(0xD000 | u32::from(high & 0x3F) << 6 | u32::from(low & 0x3F));
                start = bad.start + 3;
            }
            _ => return Err((bad, reason)),
        }
    }
    Ok(())
}

/// How many bytes are valid, how many after them make one error, and what is wrong with those.
fn next_run(bytes: &[u8], codec: &[u8]) -> (usize, usize, &'static str) {
    let whole = (bytes.len(), 0, "");
    match codec {
        b"latin-1" => whole,
        b"ascii" => {
            let first = bytes.iter().position(|byte| !byte.is_ascii());
            first.map_or(whole, |valid| (valid, 1, "ordinal not in range(128)"))
        }
        _ => str::from_utf8(bytes).err().map_or(whole, |error| {
            let valid = error.valid_up_to();
            match (error.error_len(), bytes[valid]) {
                (None, _) => (valid, bytes.len() - valid, "unexpected end of data"),
                (Some(count), 0xC2..=0xF4) => (valid, count, "invalid continuation byte"),
                (Some(count), _) => (valid, count, "invalid start byte"),
            }
        }),
    }
}
