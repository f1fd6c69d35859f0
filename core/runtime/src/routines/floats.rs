//! Functions of floats that gain nothing from being inline.

use crate::routine::routines;

routines! {
    fn sin(x: f64) -> f64 {
        libm::sin(x)
    }

    fn cos(x: f64) -> f64 {
        libm::cos(x)
    }

    fn tan(x: f64) -> f64 {
        libm::tan(x)
    }

    fn gamma(x: f64) -> f64 {
        libm::tgamma(x)
    }

    fn lgamma(x: f64) -> f64 {
        libm::lgamma(x)
    }

    fn fmod(x: f64, y: f64) -> f64 {
        libm::fmod(x, y)
    }

    fn remainder(x: f64, y: f64) -> f64 {
        libm::remainder(x, y)
    }

    fn ldexp(x: f64, exponent: i64) -> f64 {
        libm::scalbn(x, exponent.clamp(-4096, 4096) as i32)
    }

    /// The nearest float to `10 ** exponent`.
    fn power_of_ten(exponent: i64) -> f64 {
        match exponent {
            0..=22 => 10u128.pow(exponent as u32) as f64,
            _ => parse(format!("1e{}", exponent.clamp(-400, 400))),
        }
    }

    /// Python's `round(x, digits)`: the exact value of `x` is rounded, ties to even.
    fn round_decimal(x: f64, digits: i64) -> f64 {
        if (0..=22).contains(&digits) {
            // The product may have been rounded onto a tie, but never across one.
            let scale = power_of_ten(digits);
            let (scaled, whole) = (x * scale, (x * scale).round_ties_even());
            if scaled.abs() < 1e15 && (scaled - whole).abs() != 0.5 {
                return whole / scale;
            }
        }
        match digits {
            _ if !x.is_finite() => x,
            324.. => x,
            0.. => parse(format!("{x:.*}", digits as usize)),
            _ => round_to_tens(x, digits.max(-400).unsigned_abs() as usize),
        }
    }

    /// Python's hash: the exact value modulo 2**61 - 1, in which a power of two is a rotation.
    fn hash_float(x: f64) -> i64 {
        if !x.is_finite() {
            return if x.is_nan() { 0 } else { 314_159 * x.signum() as i64 };
        }
        let (fraction, exponent) = libm::frexp(x.abs());
        let shifted = (libm::scalbn(fraction, 53) as u128) << (exponent - 53).rem_euclid(61);
        (shifted % ((1 << 61) - 1)) as i64 * x.signum() as i64
    }
}

fn round_to_tens(x: f64, places: usize) -> f64 {
    let whole = format!("{:0>places$.0}", x.abs().trunc());
    let (kept, dropped) = whole.split_at(whole.len() - places);
    let half = format!("{:0<places$}", 5);
    let is_odd = kept.bytes().last().is_some_and(|digit| digit % 2 == 1);
    let mut digits = format!("0{kept}").into_bytes();
    if *dropped > *half || (dropped == half && (is_odd || x.fract() != 0.0)) {
        let last = digits.iter().rposition(|&digit| digit != b'9').unwrap_or(0);
        digits[last] += 1;
        digits[last + 1..].fill(b'0');
    }
    parse(format!("{}e{places}", String::from_utf8_lossy(&digits))).copysign(x)
}

fn parse(decimal: String) -> f64 {
    decimal.parse().expect("it was written as a float")
}
