//! Integer arithmetic that needs 128 bits. A pure routine may be called early, so each one gives
//! some answer for a zero divisor.

use crate::routine::routines;

routines! {
    /// One word of the floor of a quotient.
    fn wide_quotient(a_high: i64, a_low: u64, b_high: i64, b_low: u64, shift: u32) -> u64 {
        let (a, b) = (wide(a_high, a_low), wide(b_high, b_low));
        let truncated = a.checked_div(b).unwrap_or(0);
        let is_rounded_up = truncated * b != a && (a < 0) != (b < 0);
        (truncated - i128::from(is_rounded_up)).wrapping_shr(shift) as u64
    }

    /// The nearest float to a quotient.
    fn wide_ratio(a_high: i64, a_low: u64, b_high: i64, b_low: u64) -> f64 {
        let (a, b) = (wide(a_high, a_low), wide(b_high, b_low));
        if a == 0 || b == 0 {
            return a as f64 / b as f64;
        }
        let (dividend, divisor) = (a.unsigned_abs(), b.unsigned_abs());
        let mut shift = dividend.leading_zeros();
        let (mut quotient, mut rest) = ((dividend << shift) / divisor, (dividend << shift) % divisor);
        while quotient < 1 << 55 {
            quotient = 2 * quotient + u128::from(2 * rest >= divisor);
            rest = 2 * rest % divisor;
            shift += 1;
        }
        // The last bit is well below those that a float keeps, and records that more would follow.
        let size = libm::scalbn((quotient | u128::from(rest != 0)) as f64, -(shift as i32));
        if (a < 0) == (b < 0) { size } else { -size }
    }

    fn multiply_modulo(a: u64, b: u64, modulus: u64) -> u64 {
        (u128::from(a) * u128::from(b)).checked_rem(modulus.into()).unwrap_or(0) as u64
    }

    fn power_modulo(base: u64, exponent: u64, modulus: u64) -> u64 {
        let bits = (0..u64::BITS - exponent.leading_zeros()).map(|bit| exponent >> bit & 1 == 1);
        let step = |(product, square), is_set| {
            let product = if is_set { multiply_modulo(product, square, modulus) } else { product };
            (product, multiply_modulo(square, square, modulus))
        };
        bits.fold((u64::from(modulus > 1), base), step).0
    }

    /// The modulus itself if there is no inverse.
    fn inverse_modulo(a: u64, modulus: u64) -> u64 {
        let (mut rests, mut factors) = ((modulus, a), (0i128, 1i128));
        while let Some(quotient) = rests.0.checked_div(rests.1) {
            rests = (rests.1, rests.0 % rests.1);
            factors = (factors.1, factors.0 - i128::from(quotient) * factors.1);
        }
        let inverse = factors.0.checked_rem_euclid(modulus.into()).filter(|_| rests.0 == 1);
        inverse.map_or(modulus, |inverse| inverse as u64)
    }
}

pub(super) fn wide(high: i64, low: u64) -> i128 {
    i128::from(high) << 64 | i128::from(low)
}
