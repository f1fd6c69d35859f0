//! Stable indirect sorting, by a direct sort of words that hold a rank above a place.
//!
//! If ranks are too wide to fit, only their leading bits go in, and ties are sorted again.

use super::{Coding, settle};

pub(crate) fn order_stably(order: &mut [i64], ranks: &[i64]) {
    order.iter_mut().enumerate().for_each(|(place, word)| *word = place as i64);
    if !ranks.is_sorted() {
        refine(order, ranks);
    }
}

/// Sorts places that are in ascending order by their ranks.
fn refine(places: &mut [i64], ranks: &[i64]) {
    let rank = |place: i64| ranks[place as usize];
    let (least, greatest) =
        places.iter().fold((i64::MAX, i64::MIN), |(least, greatest), &place| {
            (least.min(rank(place)), greatest.max(rank(place)))
        });
    if least >= greatest {
        return;
    }
    let place_bits = width(ranks.len() as u64 - 1);
    let dropped = (width(greatest.abs_diff(least)) + place_bits).saturating_sub(63);
    for word in places.iter_mut() {
        *word |= ((rank(*word).wrapping_sub(least) as u64 >> dropped) << place_bits) as i64;
    }
    settle(places, 0..places.len(), Coding::SIGNED);
    let place_mask = (1 << place_bits) - 1;
    if dropped == 0 {
        return places.iter_mut().for_each(|word| *word &= place_mask);
    }
    for ties in places.chunk_by_mut(|a, b| a ^ b <= place_mask) {
        if let [word] = ties {
            *word &= place_mask;
        } else {
            ties.iter_mut().for_each(|word| *word &= place_mask);
            refine(ties, ranks);
        }
    }
}

fn width(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}
