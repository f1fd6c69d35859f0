//! Classes of characters, and case, as Python defines them on Unicode's properties.

use unicode_properties::{GeneralCategory as Category, UnicodeGeneralCategory};

use super::{Sink, Text};

/// Whether the code point is in the class with this name's first letter: alphabetic, cased,
/// decimal, figure (`isdigit`), identifier, lower, numeric, printable, title, upper, or word start.
pub(crate) fn is_in_class(code: u32, class: u8) -> bool {
    use Category::*;
    let Some(c) = char::from_u32(code) else { return false };
    match class {
        b'a' => matches!(
            c.general_category(),
            UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
        ),
        b'c' => b"lut".iter().any(|&class| is_in_class(code, class)),
        b'd' => c.general_category() == DecimalNumber,
        b'f' => is_in_class(code, b'd') || is_other_digit(code),
        b'i' => unicode_ident::is_xid_continue(c),
        b'l' => c.is_lowercase(),
        b'n' => c.is_numeric() || is_ideographic_numeral(code),
        b'p' if c.is_ascii() => !c.is_ascii_control(),
        b'p' => {
            !c.is_whitespace()
                && !matches!(c.general_category(), Control | Format | PrivateUse | Unassigned)
        }
        b't' => !c.is_ascii() && c.general_category() == TitlecaseLetter,
        b'u' => c.is_uppercase(),
        _ => unicode_ident::is_xid_start(c),
    }
}

/// Decimal digits come in runs of ten, from zero.
pub(crate) fn decimal_value(code: u32) -> Option<u32> {
    if code < 0x80 {
        return char::from(code as u8).to_digit(10);
    }
    let run = (0..=code).rev().take_while(|&code| is_in_class(code, b'd')).count() as u32;
    Some(run.checked_sub(1)? % 10)
}

/// Superscripts, circled digits and the like.
#[rustfmt::skip]
fn is_other_digit(code: u32) -> bool {
    matches!(code,
        0xB2..=0xB3 | 0xB9 | 0x1369..=0x1371 | 0x19DA | 0x2070 | 0x2074..=0x2079 |
        0x2080..=0x2089 | 0x2460..=0x2468 | 0x2474..=0x247C | 0x2488..=0x2490 | 0x24EA |
        0x24F5..=0x24FD | 0x24FF | 0x2776..=0x277E | 0x2780..=0x2788 | 0x278A..=0x2792 |
        0x10A40..=0x10A43 | 0x10E60..=0x10E68 | 0x11052..=0x1105A | 0x1F100..=0x1F10A)
}

#[rustfmt::skip]
fn is_ideographic_numeral(code: u32) -> bool {
    matches!(code,
        0x3405 | 0x3483 | 0x382A | 0x3B4D | 0x4E00 | 0x4E03 | 0x4E07 | 0x4E09 | 0x4E5D | 0x4E8C
        | 0x4E94 | 0x4E96 | 0x4EBF..=0x4EC0 | 0x4EDF | 0x4EE8 | 0x4F0D | 0x4F70 | 0x5104 |
        0x5146 | 0x5169 | 0x516B | 0x516D | 0x5341 | 0x5343..=0x5345 | 0x534C | 0x53C1..=0x53C4
        | 0x56DB | 0x58F1 | 0x58F9 | 0x5E7A | 0x5EFE..=0x5EFF | 0x5F0C..=0x5F0E | 0x5F10 |
        0x62FE | 0x634C | 0x67D2 | 0x6F06 | 0x7396 | 0x767E | 0x8086 | 0x842C | 0x8CAE | 0x8CB3
        | 0x8D30 | 0x9621 | 0x9646 | 0x964C | 0x9678 | 0x96F6 | 0xF96B | 0xF973 | 0xF978 |
        0xF9B2 | 0xF9D1 | 0xF9D3 | 0xF9FD | 0x20001 | 0x20064 | 0x200E2 | 0x20121 | 0x2092A |
        0x20983 | 0x2098C | 0x2099C | 0x20AEA | 0x20AFD | 0x20B19 | 0x22390 | 0x22998 | 0x23B1B
        | 0x2626D | 0x2F890)
}

/// Does what the method of `str` with this name does. For `bytes`, only ASCII has case.
pub(crate) fn change_case(out: &mut Sink<'_>, text: Text<'_>, method: &[u8], is_bytes: bool) {
    let as_char = |code| char::from_u32(code).filter(|c| !is_bytes || c.is_ascii());
    let mut follows_cased = false;
    for (place, code) in text.codes().enumerate() {
        let Some(c) = as_char(code) else {
            follows_cased = false;
            out.push(code);
            continue;
        };
        match method {
            b"upper" => out.extend(c.to_uppercase()),
            b"swapcase" if c.is_lowercase() => out.extend(c.to_uppercase()),
            b"swapcase" if !c.is_uppercase() => out.push(code),
            b"casefold" => fold(out, c),
            b"title" if !follows_cased => title(out, c),
            b"capitalize" if place == 0 => title(out, c),
            _ if c == 'Σ' && ends_word(text, place) => out.push('ς'.into()),
            _ => out.extend(c.to_lowercase()),
        }
        follows_cased = method == b"title" && is_in_class(code, b'c');
    }
}

fn ends_word(text: Text<'_>, place: usize) -> bool {
    fn meets_cased(mut codes: impl Iterator<Item = u32>) -> bool {
        use Category::*;
        let is_passed_over = |c: char| {
            "'.:·\u{387}\u{55F}\u{5F4}‘’\u{2024}\u{2027}\u{FE13}\u{FE52}\u{FE55}＇．：".contains(c)
                || matches!(
                    c.general_category(),
                    NonspacingMark | EnclosingMark | Format | ModifierLetter | ModifierSymbol
                )
        };
        let next = codes.find(|&code| !char::from_u32(code).is_some_and(is_passed_over));
        next.is_some_and(|code| is_in_class(code, b'c'))
    }
    meets_cased(text.slice(0..place).codes().rev())
        && !meets_cased(text.slice(place + 1..text.len()).codes())
}

/// Title case is upper case, with only the first letter raised where that gives several.
fn title(out: &mut Sink<'_>, c: char) {
    const IOTA_BELOW: u32 = 0x345;
    let code = u32::from(c);
    match code {
        // Digraphs come as upper, title and lower.
        0x1C4..=0x1CC => out.push(code - (code - 0x1C4) % 3 + 1),
        0x1F1..=0x1F3 => out.push(0x1F2),
        // Georgian has upper case, but does not start words with it.
        0x10D0..=0x10FF => out.push(code),
        // A Greek iota that is written below stays there.
        0x1F80..=0x1FAF => out.push(code | 8),
        0x1FB3 | 0x1FBC | 0x1FC3 | 0x1FCC | 0x1FF3 | 0x1FFC => out.push(code & !0xF | 0xC),
        0x1FB2 | 0x1FB4 | 0x1FB7 | 0x1FC2 | 0x1FC4 | 0x1FC7 | 0x1FF2 | 0x1FF4 | 0x1FF7 => {
            out.extend(c.to_uppercase().take(c.to_uppercase().len() - 1));
            out.push(IOTA_BELOW);
        }
        0x149 => out.extend(c.to_uppercase()),
        _ => {
            out.extend(c.to_uppercase().take(1));
            out.extend(c.to_uppercase().skip(1).flat_map(char::to_lowercase));
        }
    }
}

fn fold(out: &mut Sink<'_>, c: char) {
    match c {
        'ı' => out.push(c.into()),
        // Cherokee had only upper case when folding was fixed.
        '\u{13A0}'..='\u{13FD}' | '\u{AB70}'..='\u{ABBF}' => out.extend(c.to_uppercase()),
        _ => out.extend(c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
    }
}

/// Python's `repr`, or its `ascii`.
pub(crate) fn quote(out: &mut Sink<'_>, text: Text<'_>, only_ascii: bool) {
    let has = |c: char| text.codes().any(|code| code == u32::from(c));
    let mark = if has('\'') && !has('"') { '"' } else { '\'' };
    out.push(mark.into());
    for code in text.codes() {
        match char::from_u32(code) {
            Some(c @ ('\\' | '\n' | '\r' | '\t')) => out.extend(c.escape_default()),
            Some(c) if c == mark => out.extend(['\\', c]),
            Some(c) if (c.is_ascii() || !only_ascii) && is_in_class(code, b'p') => out.push(code),
            _ => escape(out, code),
        }
    }
    out.push(mark.into());
}

pub(crate) fn escape(out: &mut Sink<'_>, code: u32) {
    out.push_str(&match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x10000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    });
}
