//! NumPy's discrete distributions.

use libm::lgamma;

use super::Stream;

impl Stream<'_> {
    #[inline]
    pub(crate) fn poisson(&self, mean: f64) -> i64 {
        if mean >= 10.0 {
            return self.large_poisson(mean);
        }
        let (least, mut product, mut count) = ((-mean).exp(), 1.0, 0);
        while mean != 0.0 && {
            product *= self.unit();
            product > least
        } {
            count += 1;
        }
        count
    }

    /// Hörmann's transformed rejection.
    #[inline]
    fn large_poisson(&self, mean: f64) -> i64 {
        let b = 0.931 + 2.53 * mean.sqrt();
        let a = -0.059 + 0.02483 * b;
        loop {
            let (u, v) = (self.unit() - 0.5, self.unit());
            let margin = 0.5 - u.abs();
            let k = ((2.0 * a / margin + b) * u + mean + 0.43).floor();
            if margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2.0) {
                return k as i64;
            }
            if k < 0.0 || k >= i64::MAX as f64 || (margin < 0.013 && v > margin) {
                continue;
            }
            let hat =
                v.ln() + (1.1239 + 1.1328 / (b - 3.4)).ln() - (a / (margin * margin) + b).ln();
            if hat <= -mean + k * mean.ln() - lgamma(k + 1.0) {
                return k as i64;
            }
        }
    }

    #[inline]
    pub(crate) fn binomial(&self, n: i64, p: f64) -> i64 {
        if !self.is_legacy() && (n == 0 || p == 0.0) {
            return 0;
        }
        let rarer = if p <= 0.5 { p } else { 1.0 - p };
        let count = match rarer * n as f64 {
            ..=30.0 => self.small_binomial(n as f64, rarer),
            _ => self.large_binomial(n as f64, rarer),
        };
        if p <= 0.5 { count as i64 } else { n - count as i64 }
    }

    #[inline]
    fn small_binomial(&self, n: f64, p: f64) -> f64 {
        let (q, none) = (1.0 - p, (n * self.ln_1p(-p)).exp());
        let most = n.min(n * p + 10.0 * (n * p * q + 1.0).sqrt());
        let (mut count, mut mass, mut u) = (0.0, none, self.unit());
        while u > mass {
            count += 1.0;
            if count > most {
                (count, mass, u) = (0.0, none, self.unit());
            } else {
                u -= mass;
                mass = (n - count + 1.0) * p * mass / (count * q);
            }
        }
        count
    }

    /// Kachitvichyanukul and Schmeiser's BTPE: a triangle, parallelograms and exponential tails.
    #[inline]
    fn large_binomial(&self, n: f64, p: f64) -> f64 {
        let (q, peak) = (1.0 - p, n * p + p);
        let mode = peak.floor();
        let triangle = (2.195 * (n * p * q).sqrt() - 4.6 * q).floor() + 0.5;
        let middle = mode + 0.5;
        let (left, right) = (middle - triangle, middle + triangle);
        let c = 0.134 + 20.5 / (15.3 + mode);
        let rate = |a: f64| a * (1.0 + a / 2.0);
        let left_rate = rate((peak - left) / (peak - left * p));
        let right_rate = rate((right - peak) / (right * q));
        let body = triangle * (1.0 + 2.0 * c);
        let with_left = body + c / left_rate;
        loop {
            let (u, v) = (self.unit() * (with_left + c / right_rate), self.unit());
            let (y, height) = if u <= triangle {
                return (middle - triangle * v + u).floor();
            } else if u <= body {
                let x = left + (u - triangle) / c;
                (x.floor(), v * c + 1.0 - (mode - x + 0.5).abs() / triangle)
            } else if u <= with_left {
                ((left + v.ln() / left_rate).floor(), v * (u - body) * left_rate)
            } else {
                ((right - v.ln() / right_rate).floor(), v * (u - with_left) * right_rate)
            };
            if height <= 1.0 && (0.0..=n).contains(&y) && is_under_binomial(n, p, mode, y, height) {
                return y;
            }
        }
    }

    pub(crate) fn multinomial(&self, mut n: i64, chances: &[f64], out: &mut [i64]) {
        out.fill(0);
        let Some((last, others)) = out.split_last_mut() else { return };
        let mut rest = 1.0;
        for (count, p) in others.iter_mut().zip(chances) {
            // Even `RandomState` takes the new algorithm here.
            *count = Self { spare: None, ..*self }.binomial(n, (p / rest).clamp(0.0, 1.0).max(0.0));
            (n, rest) = (n - *count, rest - p);
        }
        *last = n;
    }

    #[inline]
    pub(crate) fn geometric(&self, p: f64) -> i64 {
        if p < 1.0 / 3.0 {
            let ln =
                if self.is_legacy() { (-self.unit()).ln_1p() } else { -self.layered_exponential() };
            return (ln / self.ln_1p(-p)).ceil() as i64;
        }
        let (u, mut trials, mut mass, mut total) = (self.unit(), 1, p, p);
        while u > total && mass > 0.0 {
            mass *= 1.0 - p;
            total += mass;
            trials += 1;
        }
        trials
    }

    #[inline]
    pub(crate) fn zipf(&self, a: f64) -> i64 {
        if a >= 1025.0 {
            return 1;
        }
        let (power, most) = (a - 1.0, i64::MAX as f64);
        let b = 2f64.powf(power);
        let least = if self.is_legacy() { 0.0 } else { most.powf(-power) };
        loop {
            let (u, v) = (self.unit(), self.unit());
            let x = (u * least + (1.0 - u)).powf(-1.0 / power).floor();
            let t = (1.0 + 1.0 / x).powf(power);
            if (1.0..=most).contains(&x) && v * x * (t - 1.0) / (b - 1.0) <= t / b {
                return x as i64;
            }
        }
    }

    /// Kemp's method.
    #[inline]
    pub(crate) fn logseries(&self, p: f64) -> i64 {
        loop {
            let v = self.unit();
            if v >= p {
                return 1;
            }
            let q = -self.exp_m1(self.ln_1p(-p) * self.unit());
            if v > q * q {
                return if v >= q { 1 } else { 2 };
            }
            let count = (1.0 + v.ln() / q.ln()).floor();
            if count >= 1.0 && v != 0.0 {
                return count as i64;
            }
        }
    }

    pub(crate) fn hypergeometric(&self, good: i64, bad: i64, sample: i64) -> i64 {
        let total = good.saturating_add(bad);
        let drawn = sample.min(total - sample);
        let rarer = match self.is_legacy() {
            true if sample <= 10 => {
                let (mut left, mut draws) = (good.min(bad) as f64, sample);
                while left > 0.0 && draws > 0 {
                    left -= (self.unit() + left / (total - sample + draws) as f64).floor();
                    draws -= 1;
                }
                let rarer = good.min(bad) - left as i64;
                return if good > bad { sample - rarer } else { rarer };
            }
            false if drawn < 10 => {
                let takes_rest = sample > total / 2;
                let (mut draws, mut left, mut pool) = (drawn, good, total);
                while draws > 0 && left > 0 && pool > left {
                    pool -= 1;
                    left -= i64::from((self.masked(pool as u64) as i64) < left);
                    draws -= 1;
                }
                left -= if pool == left { draws } else { 0 };
                return if takes_rest { left } else { good - left };
            }
            _ => self.large_hypergeometric(
                good.min(bad) as f64,
                good.max(bad) as f64,
                drawn as f64,
                sample as f64,
            ),
        };
        let count = if good > bad { drawn - rarer } else { rarer };
        if drawn < sample { good - count } else { count }
    }

    /// Stadlober's ratio of uniforms.
    fn large_hypergeometric(&self, few: f64, many: f64, drawn: f64, sample: f64) -> i64 {
        let (total, e) = (few + many, std::f64::consts::E);
        let p = few / total;
        // The legacy hat is wider than it need be.
        let reach = if self.is_legacy() { sample } else { drawn };
        let deviation = ((total - drawn) * reach * p * (many / total) / (total - 1.0) + 0.5).sqrt();
        let centre = drawn * p + 0.5;
        let width = 2.0 * (2.0 / e).sqrt() * deviation + (3.0 - 2.0 * (3.0 / e).sqrt());
        let rarity = |k: f64| -> f64 {
            [k, few - k, drawn - k, many - drawn + k].map(|n| lgamma(n + 1.0)).iter().sum()
        };
        let at_mode = rarity(((drawn + 1.0) * (few + 1.0) / (total + 2.0)).floor());
        let end = (drawn.min(few) + 1.0).min((centre + 16.0 * deviation).floor());
        loop {
            let u = self.unit();
            let x = centre + width * (self.unit() - 0.5) / u;
            if (0.0..end).contains(&x) && 2.0 * u.ln() <= at_mode - rarity(x.floor()) {
                return x as i64;
            }
        }
    }
}

/// Whether `height` is at most the chance of `y`, relative to that of the mode.
fn is_under_binomial(n: f64, p: f64, mode: f64, y: f64, height: f64) -> bool {
    let (q, k) = (1.0 - p, (y - mode).abs());
    let variance = n * p * q;
    if k <= 20.0 || k >= variance / 2.0 - 1.0 {
        let odds = p / q;
        let steps =
            (1..=k as i64).map(|step| odds * (n + 1.0) / (y.min(mode) + step as f64) - odds);
        return height <= steps.fold(1.0, |f, step| if mode < y { f * step } else { f / step });
    }
    let slack = k / variance * ((k * (k / 3.0 + 0.625) + 1.0 / 6.0) / variance + 0.5);
    let (normal, ln) = (-k * k / (2.0 * variance), height.ln());
    if (ln - normal).abs() > slack {
        return ln < normal;
    }
    let stirling = |x: f64| {
        let series = [99.0, 132.0, 462.0, 13680.0].iter().fold(140.0, |sum, c| c - sum / (x * x));
        series / x / 166_320.0
    };
    let (x, f, z, w) = (y + 1.0, mode + 1.0, n + 1.0 - mode, n - y + 1.0);
    let logs = (mode + 0.5) * (f / x).ln()
        + (n - mode + 0.5) * (z / w).ln()
        + (y - mode) * (w * p / (x * q)).ln();
    ln <= logs + stirling(f) + stirling(z) + stirling(x) + stirling(w)
}
