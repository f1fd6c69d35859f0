//! Bounded integers, and choices among indices.

use std::collections::BTreeSet;

use super::Stream;

impl Stream<'_> {
    /// In `0..=most`, by rejecting masked words.
    pub(crate) fn masked(&self, most: u64) -> u64 {
        match most {
            0 => 0,
            1..=0xffff_ffff => by_mask(most, || self.next_u32().into()),
            _ => by_mask(most, || self.next_u64()),
        }
    }

    /// In `0..=most`, as `randint` or `integers` draws it.
    #[inline(always)]
    pub(crate) fn bounded(&self, most: u64) -> u64 {
        match most {
            0 => 0,
            1..=0xffff_ffff => self.bounded_by(most, 32, || self.next_u32().into()),
            _ => self.bounded_by(most, 64, || self.next_u64()),
        }
    }

    /// Lemire's method on words of `bits` bits, unless the stream is a legacy one.
    #[inline(always)]
    fn bounded_by(&self, most: u64, bits: u32, mut next: impl FnMut() -> u64) -> u64 {
        let full = u64::MAX >> (64 - bits);
        if self.is_legacy() || most >= full {
            return by_mask(most, next);
        }
        loop {
            let product = u128::from(next()) * u128::from(most + 1);
            let rest = product as u64 & full;
            if rest > most || rest >= (full - most) % (most + 1) {
                return (product >> bits) as u64;
            }
        }
    }

    /// Replaces each bound by a draw. Integers of under 32 `bits` share words.
    pub(crate) fn bounded_each(&self, bits: u32, bounds: &mut [u64]) {
        if !(1..32).contains(&bits) {
            return bounds.iter_mut().for_each(|most| *most = self.bounded(*most));
        }
        let (mut word, mut left) = (0, 0);
        let mut next = || {
            (word, left) =
                if left > bits { (word >> bits, left - bits) } else { (self.next_u32(), 32) };
            u64::from(word & ((1 << bits) - 1))
        };
        for most in bounds.iter_mut().filter(|most| **most != 0) {
            *most = self.bounded_by(*most, bits, &mut next);
        }
    }

    /// Distinct indices below `count`, as `Generator.choice` draws them.
    pub(crate) fn distinct(&self, count: usize, shuffles: bool, out: &mut [i64]) {
        let Some(first) = count.checked_sub(out.len()) else { return };
        let shuffle_from = |first: usize, items: &mut [i64]| {
            (first..items.len())
                .rev()
                .for_each(|at| items.swap(at, self.bounded(at as u64) as usize));
        };
        if count > 10_000 && out.len() > count / if shuffles { 50 } else { 20 } {
            let mut all: Vec<i64> = (0..count as i64).collect();
            shuffle_from(first, &mut all);
            return out.copy_from_slice(&all[first..]);
        }
        // Floyd's method.
        let mut seen = BTreeSet::new();
        for (index, most) in out.iter_mut().zip(first as u64..) {
            let drawn = self.bounded(most);
            *index = if seen.contains(&drawn) { most } else { drawn } as i64;
            seen.insert(*index as u64);
        }
        if shuffles {
            shuffle_from(0, out);
        }
    }

    /// Indices in proportion to `weights`, in which those that may not repeat are zeroed.
    pub(crate) fn weighted(&self, weights: &mut [f64], repeats: bool, mut out: &mut [i64]) {
        let mut shares = vec![0.0; weights.len()];
        while !out.is_empty() {
            let mut total = 0.0;
            for (share, weight) in shares.iter_mut().zip(&*weights) {
                total += weight;
                *share = total;
            }
            if !(total > 0.0 && total.is_finite()) {
                return out.fill(0);
            }
            shares.iter_mut().for_each(|share| *share /= total);
            let mut found = 0;
            for _ in 0..out.len() {
                let u = self.unit();
                let index = shares.partition_point(|&share| share <= u).min(shares.len() - 1);
                if repeats || std::mem::take(&mut weights[index]) != 0.0 {
                    out[found] = index as i64;
                    found += 1;
                }
            }
            out = &mut out[found..];
        }
    }
}

#[inline(always)]
fn by_mask(most: u64, mut next: impl FnMut() -> u64) -> u64 {
    let mask = u64::MAX >> most.leading_zeros();
    loop {
        let drawn = next() & mask;
        if drawn <= most {
            return drawn;
        }
    }
}
