//! Classes of characters, case, and encodings.

use crate::routine::routines;
use crate::text::{Sink, Text, codecs, unicode};

routines! {
    fn is_in_class(code: i64, class: u8) -> bool {
        unicode::is_in_class(code as u32, class)
    }

    fn is_ascii(text: Text<'_>) -> bool {
        if text.shift == 0 { text.bytes.is_ascii() } else { text.codes().all(|code| code < 0x80) }
    }

    fn change_case(out: Sink<'_>, text: Text<'_>, method: &[u8], is_bytes: bool) -> i64 {
        out.written(|out| unicode::change_case(out, text, method, is_bytes))
    }

    fn recode(out: Sink<'_>, text: Text<'_>, decodes: bool, codec: &[u8], errors: &[u8]) -> i64 {
        out.attempted(|out| {
            codecs::convert(out, text, decodes, codec, errors).map_err(|(_, reason)| reason.into())
        })
    }

    /// Where what `recode` failed on starts, or ends.
    fn recoding_fault(end: bool, text: Text<'_>, decodes: bool, codec: &[u8], errors: &[u8]) -> i64 {
        let outcome = codecs::convert(&mut Sink::new(&mut []), text, decodes, codec, errors);
        outcome.err().map_or(0, |(bad, _)| if end { bad.end } else { bad.start }) as i64
    }
}
