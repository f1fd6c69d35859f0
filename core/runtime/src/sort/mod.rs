//! Sorting of signed integers, to which the order of every real type is reduced.

mod indirect;
#[cfg(target_arch = "x86_64")]
mod network;
#[cfg(target_arch = "x86_64")]
mod quick;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vectors;

use std::ops::{BitAnd, BitXor, Range};

pub(crate) use indirect::order_stably;

/// So few keys are sorted before a vector of them could be loaded and stored.
const FEW: usize = 10;

/// Sorts as far as it must to give each of the `wanted` places its final number.
pub(crate) fn settle<K: Key>(bits: &mut [K], wanted: Range<usize>, coding: Coding<K>) {
    let wanted = wanted.start..wanted.end.min(bits.len());
    if wanted.is_empty() {
        return;
    }
    #[cfg(target_arch = "x86_64")]
    if bits.len() > FEW && vectors::settle(bits, &wanted, coding) {
        return;
    }
    coding.encode(bits);
    if bits.len() > FEW {
        settle_portably(bits, wanted);
    } else {
        insert_each(bits);
    }
    coding.decode(bits);
}

/// Insertion sort with no branch on a key.
fn insert_each<K: Key>(keys: &mut [K]) {
    for end in 1..keys.len() {
        let mut carried = keys[end];
        for key in &mut keys[..end] {
            (*key, carried) = (carried.min(*key), carried.max(*key));
        }
        keys[end] = carried;
    }
}

fn settle_portably<K: Key>(mut keys: &mut [K], wanted: Range<usize>) {
    if wanted.end < keys.len() {
        keys = keys.select_nth_unstable(wanted.end).0;
    }
    if wanted.start > 0 {
        keys = keys.select_nth_unstable(wanted.start).2;
    }
    keys.sort_unstable();
}

pub(crate) trait Key:
    Copy + Ord + From<i8> + BitAnd<Output = Self> + BitXor<Output = Self>
{
    const ZERO: Self;
    const MIN: Self;
    const MAX: Self;
    /// How many NaNs of each sign the float of this size has.
    const NANS: Self;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn sign_mask(self) -> Self;
}

macro_rules! keys {
    ($($key:ty: $float:ty),*) => {$(
        impl Key for $key {
            const ZERO: Self = 0;
            const MIN: Self = <$key>::MIN;
            const MAX: Self = <$key>::MAX;
            const NANS: Self = (1 << (<$float>::MANTISSA_DIGITS - 1)) - 1;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn sign_mask(self) -> Self {
                self >> (Self::BITS - 1)
            }
        }
    )*};
}

keys!(i32: f32, i64: f64);

/// A one-to-one map from the bits of numbers to keys that are ordered as the numbers are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Coding<K> {
    /// The bits to invert if the sign bit is set.
    flip: K,
    bias: K,
}

impl<K: Key> Coding<K> {
    pub const SIGNED: Self = Self { flip: K::ZERO, bias: K::ZERO };
    pub const UNSIGNED: Self = Self { flip: K::ZERO, bias: K::MIN };
    /// The bias wraps the negative NaNs around, so that all NaNs come last.
    pub const FLOAT: Self = Self { flip: K::MAX, bias: K::NANS };

    #[inline(always)]
    fn encode(self, bits: &mut [K]) {
        if self != Self::SIGNED {
            for word in bits {
                *word = self.flipped(*word).minus(self.bias);
            }
        }
    }

    #[inline(always)]
    fn decode(self, keys: &mut [K]) {
        if self != Self::SIGNED {
            for key in keys {
                *key = self.flipped(key.plus(self.bias));
            }
        }
    }

    #[inline(always)]
    fn flipped(self, word: K) -> K {
        word ^ (word.sign_mask() & self.flip)
    }
}
