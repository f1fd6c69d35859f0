//! Sources of bits.

use std::cell::Cell;

pub const TWISTER_WORDS: usize = 624;

/// A generator's state, wherever its owner keeps it. The library reads it too, between calls.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub bits: Bits<'a>,
    /// `RandomState` and `random.Random` have one. It also selects NumPy's legacy algorithms.
    pub spare: Option<&'a Spare>,
}

#[derive(Clone, Copy)]
pub enum Bits<'a> {
    Twister(Twister<'a>),
    Pcg(Pcg<'a>),
    Other(&'a dyn BitGenerator),
}

/// The second of a pair of normal draws.
#[repr(C)]
#[derive(Clone, Default, PartialEq)]
pub struct Spare {
    pub is_held: Cell<u32>,
    pub value: Cell<f64>,
}

pub trait BitGenerator {
    fn next_u32(&self) -> u32;
    fn next_u64(&self) -> u64;
    fn next_f64(&self) -> f64;
}

/// MT19937.
#[derive(Clone, Copy)]
pub struct Twister<'a> {
    pub key: &'a [Cell<u32>; TWISTER_WORDS],
    pub position: &'a Cell<u32>,
}

/// PCG64, with the XSL RR output function.
#[derive(Clone, Copy)]
pub struct Pcg<'a> {
    /// The state and then the increment, low words first.
    pub words: &'a [Cell<u64>; 4],
    /// An unused 32-bit draw in the high half, if the low half is not zero.
    pub half: &'a Cell<u64>,
}

impl<'a> Stream<'a> {
    /// A PCG64 that lies in six words of compiled code's own memory. Two more hold a spare.
    pub(crate) fn within(words: &'a mut [u64]) -> Option<Self> {
        let cells = Cell::from_mut(words).as_slice_of_cells();
        let (words, rest) = cells.get(Pcg::HALF_BEFORE..)?.split_first_chunk()?;
        // SAFETY: a `Spare` is no larger or more aligned than two words, any bits are valid for it,
        // and it is all cells, as they are.
        let spare = rest.first_chunk::<2>().map(|pair| unsafe { &*pair.as_ptr().cast::<Spare>() });
        Some(Self { bits: Bits::Pcg(Pcg { words, half: &cells[0] }), spare })
    }

    #[inline]
    pub(crate) fn is_legacy(&self) -> bool {
        self.spare.is_some()
    }

    #[inline(always)]
    pub(crate) fn next_u32(&self) -> u32 {
        match &self.bits {
            Bits::Twister(twister) => twister.next(),
            Bits::Pcg(pcg) => pcg.next_half(),
            Bits::Other(other) => other.next_u32(),
        }
    }

    #[inline(always)]
    pub(crate) fn next_u64(&self) -> u64 {
        match &self.bits {
            Bits::Twister(twister) => u64::from(twister.next()) << 32 | u64::from(twister.next()),
            Bits::Pcg(pcg) => pcg.next(),
            Bits::Other(other) => other.next_u64(),
        }
    }

    /// In `[0, 1)`.
    #[inline(always)]
    pub(crate) fn unit(&self) -> f64 {
        let bits = match &self.bits {
            Bits::Twister(it) => u64::from(it.next() >> 5) << 26 | u64::from(it.next() >> 6),
            Bits::Pcg(pcg) => pcg.next() >> 11,
            Bits::Other(other) => return other.next_f64(),
        };
        bits as i64 as f64 / (1u64 << 53) as f64
    }

    #[inline]
    pub(crate) fn single_unit(&self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// One of a pair of draws, the other being kept for next time.
    #[inline]
    pub(crate) fn one_of(&self, pair: impl FnOnce() -> (f64, f64)) -> f64 {
        let Some(spare) = self.spare else { return pair().0 };
        if spare.is_held.replace(0) != 0 {
            return spare.value.replace(0.0);
        }
        let (first, second) = pair();
        spare.is_held.set(1);
        spare.value.set(second);
        first
    }
}

impl Twister<'_> {
    #[inline(always)]
    fn next(&self) -> u32 {
        let mut position = self.position.get() as usize;
        if position >= TWISTER_WORDS {
            twist(self.key);
            position = 0;
        }
        self.position.set(position as u32 + 1);
        let mut y = self.key[position].get();
        y ^= y >> 11;
        y ^= y << 7 & 0x9d2c_5680;
        y ^= y << 15 & 0xefc6_0000;
        y ^ y >> 18
    }
}

#[inline(never)]
fn twist(key: &[Cell<u32>; TWISTER_WORDS]) {
    const AHEAD: usize = 397;
    const BEHIND: usize = TWISTER_WORDS - AHEAD;
    let step = |at: usize, next: usize, far: usize| {
        let y = key[at].get() & 0x8000_0000 | key[next].get() & 0x7fff_ffff;
        key[at].set(key[far].get() ^ y >> 1 ^ (y & 1).wrapping_neg() & 0x9908_b0df);
    };
    (0..BEHIND).for_each(|at| step(at, at + 1, at + AHEAD));
    (BEHIND..TWISTER_WORDS - 1).for_each(|at| step(at, at + 1, at - BEHIND));
    step(TWISTER_WORDS - 1, 0, AHEAD - 1);
}

impl Pcg<'_> {
    /// By how many words the library expects `half` to precede `words`, as it does in NumPy.
    pub const HALF_BEFORE: usize = 2;

    #[inline(always)]
    pub(super) fn next(&self) -> u64 {
        let product = self.wide(0).wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
        let state = product.wrapping_add(self.wide(2));
        self.set_wide(0, state);
        ((state >> 64) as u64 ^ state as u64).rotate_right((state >> 122) as u32)
    }

    #[inline(always)]
    fn next_half(&self) -> u32 {
        let half = self.half.get();
        if half as u32 != 0 {
            self.half.set(half >> 32 << 32);
            return (half >> 32) as u32;
        }
        let word = self.next();
        self.half.set(word >> 32 << 32 | 1);
        word as u32
    }

    #[inline(always)]
    pub(super) fn wide(&self, at: usize) -> u128 {
        u128::from(self.words[at + 1].get()) << 64 | u128::from(self.words[at].get())
    }

    #[inline(always)]
    pub(super) fn set_wide(&self, at: usize, value: u128) {
        self.words[at].set(value as u64);
        self.words[at + 1].set((value >> 64) as u64);
    }
}
