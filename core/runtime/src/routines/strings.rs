//! Comparing, copying and searching text.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memmem;

use crate::routine::routines;
use crate::text::{Sink, Text, shift_for, units};

routines! {
    /// -1, 0 or 1.
    fn compare_texts(a: Text<'_>, b: Text<'_>) -> i64 {
        a.compare(b) as i64
    }

    /// Copies into wider units.
    fn widen_text(to: &mut [u8], shift: i64, text: Text<'_>) {
        match shift {
            1 => (to.as_chunks_mut().0.iter_mut().zip(text.codes()))
                .for_each(|(unit, code)| *unit = (code as u16).to_le_bytes()),
            _ => (to.as_chunks_mut().0.iter_mut().zip(text.codes()))
                .for_each(|(unit, code)| *unit = code.to_le_bytes()),
        }
    }

    fn narrowed_text(out: Sink<'_>, text: Text<'_>) -> i64 {
        out.written(|out| out.push_text(text))
    }

    /// Takes some of the room behind a string, unless another string or thread has done so first.
    fn claim_room(marker: &mut [u64], room: u64, left: u64) -> bool {
        // SAFETY: the word is aligned, and is only ever changed here once its string is shared.
        let marker = unsafe { AtomicU64::from_ptr(&raw mut marker[0]) };
        marker.compare_exchange(room, left, Ordering::Relaxed, Ordering::Relaxed).is_ok()
    }

    /// The place of the first occurrence, or -1.
    fn find_text(text: Text<'_>, part: Text<'_>) -> i64 {
        let found = match (text.shift, part.shift, part.bytes) {
            (0, 0, &[byte]) => memchr::memchr(byte, text.bytes),
            (0, 0, bytes) => memmem::find(text.bytes, bytes),
            _ => occurrences(text, in_units_of(text, part).as_deref()).next(),
        };
        found.map_or(-1, |place| place as i64)
    }

    fn find_last_text(text: Text<'_>, part: Text<'_>) -> i64 {
        let Some(needle) = in_units_of(text, part) else { return -1 };
        let (finder, mut end) = (memmem::FinderRev::new(&needle), text.bytes.len());
        while let Some(at) = finder.rfind(&text.bytes[..end]) {
            if starts_unit(text, at) {
                return (at >> text.shift) as i64;
            }
            end = at + needle.len() - 1;
        }
        -1
    }

    fn count_text(text: Text<'_>, part: Text<'_>) -> i64 {
        (match (text.shift, part.shift, part.bytes) {
            (.., []) => text.len() + 1,
            (0, 0, &[byte]) => memchr::memchr_iter(byte, text.bytes).count(),
            _ => occurrences(text, in_units_of(text, part).as_deref()).count(),
        }) as i64
    }

    /// A negative `most` is no limit.
    fn replace_text(out: Sink<'_>, text: Text<'_>, old: Text<'_>, new: Text<'_>, most: i64) -> i64 {
        out.written(|out| {
            let (needle, mut start) = (in_units_of(text, old), 0);
            let most = most.try_into().unwrap_or(usize::MAX);
            for place in occurrences(text, needle.as_deref()).take(most) {
                out.push_text(text.slice(start..place));
                out.push_text(new);
                start = place + old.len();
            }
            out.push_text(text.slice(start..text.len()));
        })
    }

    fn expand_tabs(out: Sink<'_>, text: Text<'_>, tab: i64) -> i64 {
        out.written(|out| {
            let (tab, mut column) = (usize::try_from(tab.max(0)).unwrap_or(usize::MAX), 0);
            for code in text.codes() {
                match code {
                    0x09 => out.repeat(0x20, tab - column),
                    _ => out.push(code),
                }
                let restarts = matches!(code, 0x09 | 0x0A | 0x0D) || column + 1 >= tab;
                column = if restarts { 0 } else { column + 1 };
            }
        })
    }
}

/// The places of a needle from [`in_units_of`] that do not overlap, from the left.
fn occurrences<'a>(text: Text<'a>, needle: Option<&'a [u8]>) -> impl Iterator<Item = usize> {
    let (finder, mut start) = (needle.map(memmem::Finder::new), 0);
    std::iter::from_fn(move || {
        let finder = finder.as_ref()?;
        loop {
            let at = start + finder.find(text.bytes.get(start..)?)?;
            if starts_unit(text, at) {
                start = at + finder.needle().len().max(1);
                return Some(at >> text.shift);
            }
            start = at + 1;
        }
    })
}

fn starts_unit(text: Text<'_>, byte: usize) -> bool {
    byte & ((1 << text.shift) - 1) == 0
}

/// `None` if `part` has a character that `text` could not hold.
fn in_units_of<'a>(text: Text<'_>, part: Text<'a>) -> Option<Cow<'a, [u8]>> {
    if part.shift == text.shift {
        return Some(part.bytes.into());
    }
    let fits = part.codes().all(|code| shift_for(code) <= text.shift);
    fits.then(|| units(part.codes(), text.shift).collect())
}
