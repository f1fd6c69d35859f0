//! The special functions of `scipy.special` that branch or iterate too much to be inline.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2, TAU};

use libm::{erf, erfc, lgamma, lgamma_r, tgamma};

use crate::routine::routines;

/// From here on, the asymptotic series of the gamma functions reach full precision.
const LARGE: f64 = 10.0;
/// The Bernoulli numbers of index 2, 4, 6 and so on.
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

routines! {
    fn erfcx(x: f64) -> f64 {
        if x > 26.0 {
            let series = (1..8).rev().fold(1.0, |sum, k| 1.0 - sum * (f64::from(k) - 0.5) / (x * x));
            return FRAC_2_SQRT_PI / 2.0 / x * series;
        }
        let x = if x < -27.0 { -27.0 } else { x };
        (x * x).exp() * (erfc(x) * (1.0 + x.mul_add(x, -(x * x))))
    }

    fn erfinv(y: f64) -> f64 {
        if y.abs() > 0.5 {
            return if y.abs() > 1.0 { f64::NAN } else { erfcinv(1.0 - y.abs()).copysign(y) };
        }
        let z = y / FRAC_2_SQRT_PI;
        let halley = |x: f64| {
            let step = (erf(x) - y) * (x * x).exp() / FRAC_2_SQRT_PI;
            x - step / (1.0 + x * step)
        };
        let terms = [1.0, 1.0 / 3.0, 7.0 / 30.0, 127.0 / 630.0, 4369.0 / 22680.0, 34807.0 / 178200.0, 0.25];
        halley(z * polynomial(z * z, &terms)).copysign(y)
    }

    fn erfcinv(y: f64) -> f64 {
        if y >= 0.5 {
            return erfinv(1.0 - y);
        }
        if y == 0.0 {
            return f64::INFINITY;
        }
        // Winitzki's estimate, then Halley's method on the logarithm, which is nearly a parabola.
        let (ln, depth) = (y.ln(), -(y * (2.0 - y)).ln());
        let middle = 2.0 / (PI * 0.147) - depth / 2.0;
        let halley = |x: f64| {
            let scaled = erfcx(x);
            let slope = FRAC_2_SQRT_PI / scaled;
            let step = (scaled.ln() - x.mul_add(x, ln)) / slope;
            x + step / (1.0 + step * (slope / 2.0 - x))
        };
        halley(halley(((middle * middle + depth / 0.147).sqrt() - middle).sqrt()))
    }

    fn ndtri(p: f64) -> f64 {
        0.0 - SQRT_2 * erfcinv(2.0 * p)
    }

    fn log_ndtr(x: f64) -> f64 {
        let t = x * FRAC_1_SQRT_2;
        if x < -1.0 { (erfcx(-t) / 2.0).ln() - x * x / 2.0 } else { (-erfc(t) / 2.0).ln_1p() }
    }

    fn rgamma(x: f64) -> f64 {
        match x {
            _ if x.abs() < 1e-17 => x,
            _ if is_pole(x) => 0.0,
            171.0.. => (-lgamma(x)).exp(),
            _ => 1.0 / tgamma(x),
        }
    }

    fn digamma(x: f64) -> f64 {
        match x {
            0.0 => -1.0 / x,
            _ if is_pole(x) => f64::NAN,
            ..0.0 => digamma(1.0 - x) - PI / (PI * (x - x.round())).tan(),
            LARGE.. => x.ln() - 0.5 / x - digamma_slope(1.0 / (x * x), 0.0) / (x * x),
            _ => {
                // As a difference from its value at its root, which is exact however near that is.
                let (root, root_error) = (1.461_632_144_968_362_2, 9.549_995_429_965_697e-17);
                let (distance, far, far_root) = (x - root - root_error, x + LARGE, root + LARGE);
                let (u, v) = (1.0 / (far * far), 1.0 / (far_root * far_root));
                let series = 0.5 / (far * far_root) + digamma_slope(u, v) * (far + far_root) * u * v;
                let steps = (0..LARGE as i32).rev().map(f64::from).map(|k| 1.0 / ((x + k) * (root + k)));
                distance * steps.fold(series, |sum, step| sum + step) + (distance / far_root).ln_1p()
            }
        }
    }

    fn beta(a: f64, b: f64) -> f64 {
        let (a, b) = if is_pole(b) || (b < a && !is_pole(a)) { (b, a) } else { (a, b) };
        if is_pole(a) {
            let cancels = b == b.floor() && b > 0.0 && a + b < 1.0;
            return if cancels { (1.0 - 2.0 * (b % 2.0)) * beta(1.0 - a - b, b) } else { f64::INFINITY };
        }
        if a.abs() + b.abs() < 170.0 {
            return tgamma(b) * rgamma(a + b) * tgamma(a);
        }
        f64::from(lgamma_r(a).1 * lgamma_r(b).1 * lgamma_r(a + b).1) * betaln(a, b).exp()
    }

    fn betaln(a: f64, b: f64) -> f64 {
        let (a, b, sum) = if b < a { (b, a, a + b) } else { (a, b, a + b) };
        if is_pole(a) || is_pole(b) {
            return beta(a, b).abs().ln();
        }
        if b.min(sum) < LARGE {
            return lgamma(a) + (lgamma(b) - lgamma(sum));
        }
        if b == f64::INFINITY {
            return -b * a.signum();
        }
        let common = stirling_error(b) - stirling_error(sum) - (b - 0.5) * (a / b).ln_1p();
        if a < LARGE {
            return common + lgamma(a) + a - a * sum.ln();
        }
        common + stirling_error(a) + a * (a / sum).ln() + 0.5 * (TAU / a).ln()
    }

    fn binom(n: f64, k: f64) -> f64 {
        if n < 0.0 && is_pole(n) {
            return f64::NAN;
        }
        let fewer = if n == n.floor() { k.min(n - k) } else { k };
        if k == k.floor() && (0.0..=20.0).contains(&fewer) {
            let factors = (0..fewer as i32).map(f64::from);
            return factors.fold(1.0, |product, i| product * (n - i) / (i + 1.0));
        }
        if k > n + 1.0 && n > -1.0 {
            // By reflection, as `n - k` would round away its distance from a pole.
            let sine = (PI * ((k - k.round()) - (n - n.round()))).sin();
            let sign = 1.0 - 2.0 * ((k.round() - n.round()) % 2.0);
            return sign * sine / PI * beta(n + 1.0, k - n) + 0.0;
        }
        1.0 / (n + 1.0) / beta(1.0 + n - k, 1.0 + k)
    }

    fn gammainc(a: f64, x: f64) -> f64 {
        incomplete_gammas(a, x).0
    }

    fn gammaincc(a: f64, x: f64) -> f64 {
        incomplete_gammas(a, x).1
    }
}

fn is_pole(x: f64) -> bool {
    x <= 0.0 && x == x.floor()
}

fn polynomial(x: f64, terms: &[f64]) -> f64 {
    terms.iter().rev().fold(0.0, |sum, term| sum * x + term)
}

/// The slope from `u` to `v` of digamma's asymptotic series, as a polynomial in `1 / x²`.
fn digamma_slope(u: f64, v: f64) -> f64 {
    let terms = BERNOULLI.iter().enumerate().rev().map(|(k, b)| b / (2 * k + 2) as f64);
    terms.fold((0.0, 0.0), |(slope, at_v), term| (slope * u + (at_v * v + term), at_v * v + term)).0
}

/// What Stirling's formula leaves of `lgamma(x)`, for a large `x`.
fn stirling_error(x: f64) -> f64 {
    let terms: [f64; 8] =
        std::array::from_fn(|k| BERNOULLI[k] / ((2 * k + 1) * (2 * k + 2)) as f64);
    polynomial(1.0 / (x * x), &terms) / x
}

/// `t - 1 - ln t` for `t = x / a`, without cancellation.
fn deviance(a: f64, x: f64) -> f64 {
    let excess = (x - a) / a;
    let s = excess / (2.0 + excess);
    if s.abs() > 0.3 {
        return excess - (x / a).ln();
    }
    let terms: [f64; 16] = std::array::from_fn(|k| 2.0 / (2 * k + 3) as f64);
    s * (excess - s * s * polynomial(s * s, &terms))
}

/// The regularized lower and upper incomplete gamma functions.
fn incomplete_gammas(a: f64, x: f64) -> (f64, f64) {
    if !(a >= 0.0 && x >= 0.0) || (a == x && (a == 0.0 || a.is_infinite())) {
        return (f64::NAN, f64::NAN);
    }
    if a == 0.0 || x.is_infinite() {
        return (1.0, 0.0);
    }
    if x == 0.0 || a.is_infinite() {
        return (0.0, 1.0);
    }
    // xᵃ e⁻ˣ / Γ(a + 1)
    let front = match a {
        LARGE.. => (-a * deviance(a, x) - stirling_error(a)).exp() / (TAU * a).sqrt(),
        _ if x < 700.0 => x.powf(a) * (-x).exp() / tgamma(a + 1.0),
        _ => (a * x.ln() - x - lgamma(a + 1.0)).exp(),
    };
    if front == 0.0 {
        return if x < a { (0.0, 1.0) } else { (1.0, 0.0) };
    }
    if a > 1e6 {
        // Temme's uniform expansion, where the sums below would take too many terms.
        let eta = (2.0 * deviance(a, x)).sqrt().copysign(x - a);
        let first = [
            -1.0 / 3.0,
            1.0 / 12.0,
            -2.0 / 135.0,
            1.0 / 864.0,
            1.0 / 2835.0,
            -139.0 / 777_600.0,
            1.0 / 25515.0,
        ];
        let second = [-1.0 / 540.0, -1.0 / 288.0, 1.0 / 378.0];
        let rest = front
            * stirling_error(a).exp()
            * (polynomial(eta, &first) + polynomial(eta, &second) / a);
        let z = eta * (a / 2.0).sqrt();
        return (erfc(-z) / 2.0 - rest, erfc(z) / 2.0 + rest);
    }
    if x > a.max(1.0) {
        // Legendre's continued fraction, from a depth at which it has converged.
        let depth = (100.0 / x + 12.0 + 12.0 * a.cbrt()) as i32;
        let levels = (1..depth).rev().map(f64::from);
        let tail = levels.fold(0.0, |tail, k| k * (a - k) / (x - a + 2.0 * k + 1.0 + tail));
        let upper = a * front / (x - a + 1.0 + tail);
        return (1.0 - upper, upper);
    }
    let lower = front * (1.0 + sum_of_products(|k| x / (a + k), |_| 1.0));
    if a >= 1.0 || lower < 0.5 {
        return (lower, 1.0 - lower);
    }
    let ln = a * x.ln() - (lgamma(1.0 + a) + (a - (1.0 + a - 1.0)) * digamma(1.0 + a));
    (lower, -ln.exp_m1() - ln.exp() * sum_of_products(|k| -x / k, |k| a / (a + k)))
}

/// The sum, from `k = 1` until it settles, of `weight(k)` times the product of the ratios so far.
fn sum_of_products(ratio: impl Fn(f64) -> f64, weight: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut product, mut k) = (0.0, 1.0, 0.0);
    loop {
        k += 1.0;
        product *= ratio(k);
        let before = sum;
        sum += product * weight(k);
        if sum == before {
            return sum;
        }
    }
}
