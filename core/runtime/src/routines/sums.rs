//! Exact sums of finite floats, in fixed point with the least subnormal as its unit.

use crate::routine::routines;

routines! {
    /// The first half of `words` sums the positive terms, and the second half the negative ones.
    /// Each needs 34 words, the least significant first.
    fn exact_add(words: &mut [u64], x: f64) {
        let (exponent, fraction) = (x.abs().to_bits() >> 52, x.to_bits() & ((1 << 52) - 1));
        let shift = exponent.saturating_sub(1) as usize;
        let mut carry = u128::from(fraction | u64::from(exponent > 0) << 52) << (shift % 64);
        let half = words.len() / 2;
        for word in words.iter_mut().skip(half * usize::from(x < 0.0) + shift / 64) {
            carry += u128::from(*word);
            (*word, carry) = (carry as u64, carry >> 64);
            if carry == 0 {
                break;
            }
        }
    }

    /// The nearest float to the sum. It uses up `words`.
    fn exact_total(words: &mut [u64]) -> f64 {
        let (positive, negative) = words.split_at_mut(words.len() / 2);
        let is_negative = positive.iter().rev().lt(negative.iter().rev());
        let (size, less) = if is_negative { (negative, positive) } else { (positive, negative) };
        let mut borrow = false;
        for (word, less) in size.iter_mut().zip(less) {
            (*word, borrow) = word.borrowing_sub(*less, borrow);
        }
        let low = size.iter().rposition(|&word| word != 0).unwrap_or(0).saturating_sub(1);
        let leading = size.iter().skip(low).take(2).rev().fold(0, |high, &word| high << 64 | u128::from(word));
        let has_more = size[..low].iter().any(|&word| word != 0);
        let total = libm::scalbn((leading | u128::from(has_more)) as f64, 64 * low as i32 - 1074);
        if is_negative { -total } else { total }
    }
}
