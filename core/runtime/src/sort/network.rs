//! A bitonic sorting network, in registers.
//!
//! Keys are numbered down the registers first and then across the lanes, so that most steps
//! compare whole registers. Every distance and size is a constant once it is inlined.

use super::Key;
use super::vectors::Vectors;

/// Sorts as many keys as the registers hold, or fewer.
#[inline(always)]
pub(super) fn sort_short<V: Vectors>(cpu: V, keys: &mut [V::Key]) {
    match keys.len().div_ceil(V::LANES) {
        0..=1 => sort_in::<V, 1>(cpu, keys),
        2 => sort_in::<V, 2>(cpu, keys),
        3..=4 => sort_in::<V, 4>(cpu, keys),
        count if count <= 8 || V::REGISTERS == 8 => sort_in::<V, 8>(cpu, keys),
        _ => sort_in::<V, 16>(cpu, keys),
    }
}

/// Runs a statement for each listed constant, which a loop would not be sure to unroll.
macro_rules! unrolled {
    ($name:ident in $($value:literal)* => $body:block) => {$({
        const $name: usize = $value;
        $body
    })*};
}

#[inline(always)]
fn sort_in<V: Vectors, const R: usize>(cpu: V, keys: &mut [V::Key]) {
    let mut rows = [cpu.splat(V::Key::MAX); R];
    unrolled!(ROW in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 => {
        if const { ROW < R } {
            rows[ROW % R] = cpu.load_padded(&keys[keys.len().min(ROW * V::LANES)..]);
        }
    });
    unrolled!(SIZE in 2 4 8 16 32 64 128 256 => {
        if const { SIZE <= R * V::LANES } {
            merge::<V, R, SIZE>(cpu, &mut rows);
        }
    });
    unrolled!(SIZE in 2 4 8 16 => {
        if const { SIZE <= R } {
            interleave(cpu, &mut rows);
        }
    });
    unrolled!(ROW in 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 => {
        if const { ROW < R } {
            let start = keys.len().min(ROW * V::LANES);
            cpu.store_clipped(&mut keys[start..], rows[ROW % R]);
        }
    });
}

/// Sorts runs of `SIZE` keys whose halves are sorted.
#[inline(always)]
fn merge<V: Vectors, const R: usize, const SIZE: usize>(cpu: V, rows: &mut [V::Vector; R]) {
    exchange(cpu, rows, SIZE - 1);
    unrolled!(DISTANCE in 64 32 16 8 4 2 1 => {
        if const { 4 * DISTANCE <= SIZE } {
            exchange(cpu, rows, DISTANCE);
        }
    });
}

/// Orders each key with the one whose number differs in the bits of `partner`.
#[inline(always)]
fn exchange<V: Vectors, const R: usize>(cpu: V, rows: &mut [V::Vector; R], partner: usize) {
    let (row_bits, lane_bits) = (partner % R, partner / R);
    let old = *rows;
    for (row, new) in rows.iter_mut().enumerate() {
        let (ours, mut theirs) = (old[row], old[row ^ row_bits]);
        *new = if lane_bits != 0 {
            theirs = cpu.permute(theirs, |lane| lane ^ lane_bits);
            cpu.blend(cpu.min(ours, theirs), cpu.max(ours, theirs), |lane| lane ^ lane_bits < lane)
        } else if row < row ^ row_bits {
            cpu.min(ours, theirs)
        } else {
            cpu.max(theirs, ours)
        };
    }
}

/// A perfect shuffle. One for each doubling of the rows leaves the keys numbered across the lanes.
#[inline(always)]
fn interleave<V: Vectors, const R: usize>(cpu: V, rows: &mut [V::Vector; R]) {
    let old = *rows;
    for row in 0..R / 2 {
        rows[2 * row] = zip(cpu, old[row], old[row + R / 2], 0);
        rows[2 * row + 1] = zip(cpu, old[row], old[row + R / 2], V::LANES / 2);
    }
}

#[inline(always)]
fn zip<V: Vectors>(cpu: V, even: V::Vector, odd: V::Vector, first: usize) -> V::Vector {
    let source = |lane| first + lane / 2;
    cpu.blend(cpu.permute(even, source), cpu.permute(odd, source), |lane| lane % 2 == 1)
}
