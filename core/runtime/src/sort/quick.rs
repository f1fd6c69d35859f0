//! Quicksort that partitions in place a vector at a time, and leaves short runs to a network.
//!
//! All of it is inlined into a function that enables the vector instructions.

use std::ops::Range;

use super::vectors::Vectors;
use super::{Key, settle_portably};

/// How many vectors a partition reads from one side before it chooses a side again.
const BATCH: usize = 4;
const MOST_LANES: usize = 16;
const MOST_SAMPLES: usize = 64;

/// `wanted` is not empty. Past `depth` partitions, the standard sort bounds the time.
#[inline(always)]
pub(super) fn quicksort<V: Vectors>(
    cpu: V,
    mut keys: &mut [V::Key],
    mut wanted: Range<usize>,
    mut depth: u32,
) {
    while keys.len() > V::REGISTERS * V::LANES {
        if depth == 0 {
            return settle_portably(keys, wanted);
        }
        depth -= 1;
        let pivot = choose_pivot(cpu, keys);
        let mut cut = cpu.partition(keys, pivot);
        if cut == 0 {
            // The pivot is the least key. Its copies go first, and need no more sorting.
            if pivot == V::Key::MAX {
                return;
            }
            cut = cpu.partition(keys, pivot.plus(1.into()));
        } else if wanted.start < cut {
            cpu.quicksort(&mut keys[..cut], wanted.start..wanted.end.min(cut), depth);
        }
        if wanted.end <= cut {
            return;
        }
        (keys, wanted) = (&mut keys[cut..], wanted.start.saturating_sub(cut)..wanted.end - cut);
    }
    cpu.sort_short(keys);
}

/// The median of evenly spaced samples.
#[inline(always)]
fn choose_pivot<V: Vectors>(cpu: V, keys: &[V::Key]) -> V::Key {
    let count = if keys.len() < 4096 { 8 } else { MOST_SAMPLES.min(V::REGISTERS * V::LANES) };
    let step = keys.len() / count;
    let mut samples = [V::Key::ZERO; MOST_SAMPLES];
    for (k, sample) in samples[..count].iter_mut().enumerate() {
        *sample = keys[k * step + step / 2];
    }
    cpu.sort_short(&mut samples[..count]);
    samples[count / 2]
}

/// Moves the keys below `pivot` to the front, and counts them.
///
/// A batch from each end is set aside, which leaves a gap on each side of the unread keys. Each
/// vector is split and written to both gaps, which keep only their own part of it. Reading next to
/// the smaller gap keeps both wide enough.
#[inline(always)]
pub(super) fn partition<V: Vectors>(cpu: V, keys: &mut [V::Key], pivot: V::Key) -> usize {
    let batch = BATCH * V::LANES;
    assert!(keys.len() >= 2 * batch);
    let mut aside = [V::Key::ZERO; 3 * BATCH * MOST_LANES];
    let mut unread = batch..keys.len() - batch;
    aside[..batch].copy_from_slice(&keys[..batch]);
    aside[batch..2 * batch].copy_from_slice(&keys[unread.end..]);
    let mut open = 0..keys.len();
    let (base, pivots) = (keys.as_mut_ptr(), cpu.splat(pivot));
    while unread.len() >= batch {
        let is_left = unread.start - open.start <= open.end - unread.end;
        let from = if is_left { unread.start } else { unread.end - batch };
        unread = if is_left { from + batch..unread.end } else { unread.start..from };
        let mut vectors = [pivots; BATCH];
        for (k, vector) in vectors.iter_mut().enumerate() {
            // SAFETY: the batch lies within what was unread.
            *vector = unsafe { cpu.load(base.add(from + k * V::LANES)) };
        }
        for vector in vectors {
            // SAFETY: the gaps added up to two batches, so after the read each is at least one.
            unsafe { distribute(cpu, base, &mut open, vector, pivots) };
        }
    }
    let left = 2 * batch + unread.len();
    aside[2 * batch..left].copy_from_slice(&keys[unread]);
    let (odd, whole) = aside[..left].split_at(left % V::LANES);
    for &key in odd {
        (keys[open.start], keys[open.end - 1]) = (key, key);
        open = open.start + usize::from(key < pivot)..open.end - usize::from(key >= pivot);
    }
    let base = keys.as_mut_ptr();
    for vector in whole.chunks_exact(V::LANES) {
        // SAFETY: the chunk is a whole vector, and `open` is as long as the chunks that are left.
        unsafe { distribute(cpu, base, &mut open, cpu.load(vector.as_ptr()), pivots) };
    }
    open.start
}

/// # Safety
/// A vector's room at each end of `open` is within the keys at `base`.
#[inline(always)]
unsafe fn distribute<V: Vectors>(
    cpu: V,
    base: *mut V::Key,
    open: &mut Range<usize>,
    vector: V::Vector,
    pivots: V::Vector,
) {
    let (split, below) = cpu.split(vector, pivots);
    // SAFETY: the caller's promise.
    unsafe {
        cpu.store(base.add(open.start), split);
        cpu.store(base.add(open.end - V::LANES), split);
    }
    *open = open.start + below..open.end + below - V::LANES;
}
