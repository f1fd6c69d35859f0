//! Sorting for lists.

use crate::routine::routines;

routines! {
    fn sort_integers(values: &mut [i64], reverse: bool) {
        values.sort_unstable();
        if reverse {
            values.reverse();
        }
    }

    /// Takes a rank in every other word. Leaves the ranks' places, in stable order, in the first half.
    fn order_by_rank(words: &mut [i64]) {
        let (pairs, _) = words.as_chunks_mut::<2>();
        pairs.iter_mut().zip(0..).for_each(|(pair, place)| pair[1] = place);
        pairs.sort_unstable_by_key(|&[rank, place]| i128::from(rank) << 64 | i128::from(place));
        for place in 0..words.len() / 2 {
            words[place] = words[2 * place + 1];
        }
    }
}
