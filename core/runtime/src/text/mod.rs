//! Text as compiled code holds it: code points of one, two or four bytes each.

pub(crate) mod arrays;
pub(crate) mod codecs;
pub(crate) mod numbers;
pub(crate) mod plain;
pub(crate) mod spec;
pub(crate) mod unicode;

use std::cmp::Ordering;
use std::ops::Range;

/// Any code points, lone surrogates included. The units may be wider than they need to be.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    /// The logarithm of a unit's size.
    pub shift: u8,
}

impl<'a> Text<'a> {
    pub fn len(self) -> usize {
        self.bytes.len() >> self.shift
    }

    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn at(self, index: usize) -> u32 {
        match self.shift {
            0 => self.bytes[index].into(),
            1 => u16::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => u32::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    pub fn codes(self) -> impl DoubleEndedIterator<Item = u32> + Clone + 'a {
        (0..self.len()).map(move |index| self.at(index))
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        Self { bytes: &self.bytes[range.start << self.shift..range.end << self.shift], ..self }
    }

    pub fn as_ascii(self) -> Option<&'a str> {
        (self.shift == 0 && self.bytes.is_ascii()).then(|| str::from_utf8(self.bytes).ok())?
    }

    /// Surrogates become U+FFFD.
    pub fn to_string_lossy(self) -> String {
        self.codes()
            .map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect()
    }

    pub fn compare(self, other: Self) -> Ordering {
        match (self.shift, other.shift) {
            (0, 0) => self.bytes.cmp(other.bytes),
            _ => self.codes().cmp(other.codes()),
        }
    }

    /// The narrowest units for `text`, and their shift.
    pub fn units_of(text: &str) -> (Vec<u8>, u8) {
        let shift = text.chars().max().map_or(0, |widest| shift_for(widest.into()));
        (units(text.chars().map(u32::from), shift).collect(), shift)
    }
}

pub(crate) fn shift_for(code: u32) -> u8 {
    u8::from(code > 0xFF) + u8::from(code > 0xFFFF)
}

pub(crate) fn units(codes: impl Iterator<Item = u32>, shift: u8) -> impl Iterator<Item = u8> {
    codes.flat_map(move |code| code.to_le_bytes().into_iter().take(1 << shift))
}

/// Where a routine writes text, in the narrowest units that hold it.
///
/// Routines cannot allocate in compiled code's memory. So once the room is used up this only
/// counts, and the library calls the routine again with as much room as it turned out to need.
pub(crate) struct Sink<'a> {
    room: &'a mut [u8],
    /// It may be more than an address can count.
    len: u64,
    shift: u8,
}

impl<'a> Sink<'a> {
    /// No block is this long, so asking for it gives `MemoryError`.
    const TOO_LONG: u64 = 1 << 58;

    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0, shift: 0 }
    }

    #[inline]
    pub fn push(&mut self, code: u32) {
        if shift_for(code) > self.shift {
            self.widen(shift_for(code));
        }
        self.put(self.len, code, self.shift);
        self.len += 1;
    }

    pub fn push_latin1(&mut self, bytes: &[u8]) {
        if self.shift != 0 {
            return self.extend(bytes.iter().map(|&byte| u32::from(byte)));
        }
        if let Some(room) = self.room_at(self.len, bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.len += bytes.len() as u64;
    }

    pub fn push_str(&mut self, text: &str) {
        match text.is_ascii() {
            true => self.push_latin1(text.as_bytes()),
            false => self.extend(text.chars()),
        }
    }

    pub fn push_text(&mut self, text: Text<'_>) {
        match text.shift {
            0 => self.push_latin1(text.bytes),
            _ => self.extend(text.codes()),
        }
    }

    pub fn extend(&mut self, codes: impl IntoIterator<Item = impl Into<u32>>) {
        codes.into_iter().for_each(|code| self.push(code.into()));
    }

    pub fn repeat(&mut self, code: u32, count: usize) {
        let written = count.min(self.room.len() + 1);
        (0..written).for_each(|_| self.push(code));
        self.len = self.len.saturating_add((count - written) as u64).min(Self::TOO_LONG);
    }

    /// What the routine returns: the length, then the shift in two bits.
    pub fn written(mut self, write: impl FnOnce(&mut Self)) -> i64 {
        write(&mut self);
        (self.len as i64) << 2 | i64::from(self.shift)
    }

    /// Like `written`, but a failure gives the complement, with its message as the text.
    pub fn attempted(mut self, write: impl FnOnce(&mut Self) -> Result<(), String>) -> i64 {
        match write(&mut self) {
            Ok(()) => self.written(|_| {}),
            Err(message) => !Self::new(self.room).written(|out| out.push_str(&message)),
        }
    }

    #[inline]
    fn room_at(&mut self, start: u64, count: usize) -> Option<&mut [u8]> {
        self.room.get_mut(usize::try_from(start).ok()?..)?.get_mut(..count)
    }

    #[inline]
    fn put(&mut self, index: u64, code: u32, shift: u8) {
        match self.room_at(index << shift, 1 << shift) {
            Some([unit]) => *unit = code as u8,
            Some(unit @ [_, _]) => unit.copy_from_slice(&(code as u16).to_le_bytes()),
            Some(unit) => unit.copy_from_slice(&code.to_le_bytes()),
            None => {}
        }
    }

    #[cold]
    fn widen(&mut self, shift: u8) {
        if self.len << shift <= self.room.len() as u64 {
            for index in (0..self.len).rev() {
                let code = Text { bytes: self.room, shift: self.shift }.at(index as usize);
                self.put(index, code, shift);
            }
        }
        self.shift = shift;
    }
}
