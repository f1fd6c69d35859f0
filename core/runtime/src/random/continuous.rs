//! NumPy's continuous distributions. The order of operations decides the last bit, so it is kept.

use std::f64::consts::{PI, TAU};

use super::Stream;

/// Johnk's method for small shapes, and Marsaglia and Tsang's for the rest.
macro_rules! gamma {
    ($name:ident, $float:ty, $unit:ident, $normal:ident, $exponential:ident) => {
        #[inline]
        pub(crate) fn $name(&self, shape: $float) -> $float {
            if shape == 1.0 {
                return self.$exponential();
            }
            if shape == 0.0 {
                return 0.0;
            }
            if shape < 1.0 {
                loop {
                    let (u, v) = (self.$unit(), self.$exponential());
                    let excess =
                        if u <= 1.0 - shape { None } else { Some(-((1.0 - u) / shape).ln()) };
                    let x = excess.map_or(u, |y| 1.0 - shape + shape * y).powf(1.0 / shape);
                    if x <= v + excess.unwrap_or(0.0) {
                        return x;
                    }
                }
            }
            let b = shape - 1.0 / 3.0;
            let c = 1.0 / (9.0 * b).sqrt();
            loop {
                let x = self.$normal();
                let root = 1.0 + c * x;
                if root <= 0.0 {
                    continue;
                }
                let (v, u) = (root * root * root, self.$unit());
                if u < 1.0 - 0.0331 * (x * x) * (x * x)
                    || u.ln() < 0.5 * x * x + b * (1.0 - v + v.ln())
                {
                    return b * v;
                }
            }
        }
    };
}

impl Stream<'_> {
    gamma!(standard_gamma, f64, unit, standard_normal, standard_exponential);
    gamma!(single_gamma, f32, single_unit, single_normal, single_exponential);

    #[inline(always)]
    pub(crate) fn standard_normal(&self) -> f64 {
        if self.is_legacy() { self.one_of(|| self.polar_pair()) } else { self.layered_normal() }
    }

    fn polar_pair(&self) -> (f64, f64) {
        loop {
            let (x, y) = (2.0 * self.unit() - 1.0, 2.0 * self.unit() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let factor = (-2.0 * square.ln() / square).sqrt();
                return (factor * y, factor * x);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn standard_exponential(&self) -> f64 {
        if self.is_legacy() { -(1.0 - self.unit()).ln() } else { self.layered_exponential() }
    }

    /// The legacy algorithms predate `expm1` and `log1p`.
    #[inline]
    pub(super) fn exp_m1(&self, x: f64) -> f64 {
        if self.is_legacy() { x.exp() - 1.0 } else { x.exp_m1() }
    }

    #[inline]
    pub(super) fn ln_1p(&self, x: f64) -> f64 {
        if self.is_legacy() { (1.0 + x).ln() } else { x.ln_1p() }
    }

    /// In `(0, 1)`.
    #[inline]
    pub(crate) fn open_unit(&self) -> f64 {
        loop {
            let u = self.unit();
            if u > 0.0 {
                return u;
            }
        }
    }

    pub(crate) fn chisquare(&self, df: f64) -> f64 {
        2.0 * self.standard_gamma(df / 2.0)
    }

    pub(crate) fn noncentral_chisquare(&self, df: f64, nonc: f64) -> f64 {
        if nonc.is_nan() && !self.is_legacy() {
            nonc
        } else if nonc == 0.0 {
            self.chisquare(df)
        } else if df > 1.0 {
            let (rest, shifted) = (self.chisquare(df - 1.0), self.standard_normal() + nonc.sqrt());
            rest + shifted * shifted
        } else {
            let x = self.chisquare(df + 2.0 * self.poisson(nonc / 2.0) as f64);
            if nonc.is_nan() { nonc } else { x }
        }
    }

    pub(crate) fn beta(&self, a: f64, b: f64) -> f64 {
        if !(a <= 1.0 && b <= 1.0) {
            let first = self.standard_gamma(a);
            return first / (first + self.standard_gamma(b));
        }
        if !self.is_legacy() && a.max(b) < 3e-103 {
            return f64::from((a + b) * self.unit() < a);
        }
        loop {
            let (u, v) = (self.unit(), self.unit());
            let (x, y) = (u.powf(1.0 / a), v.powf(1.0 / b));
            if x + y > 1.0 || u + v == 0.0 {
                continue;
            }
            if if self.is_legacy() { x + y > 0.0 } else { x.min(y) > 0.0 } {
                return x / (x + y);
            }
            let lead = u.ln() / a - v.ln() / b;
            return (lead.min(0.0) - self.ln_1p((-lead.abs()).exp())).exp();
        }
    }

    #[inline]
    pub(crate) fn pareto(&self, a: f64) -> f64 {
        self.exp_m1(self.standard_exponential() / a)
    }

    #[inline]
    pub(crate) fn power(&self, a: f64) -> f64 {
        (-self.exp_m1(-self.standard_exponential())).powf(1.0 / a)
    }

    #[inline]
    pub(crate) fn rayleigh(&self, scale: f64) -> f64 {
        let e = if self.is_legacy() { -(-self.unit()).ln_1p() } else { self.layered_exponential() };
        scale * (2.0 * e).sqrt()
    }

    #[inline]
    pub(crate) fn laplace(&self, loc: f64, scale: f64) -> f64 {
        match self.open_unit() {
            u @ 0.5.. => loc - scale * (2.0 - u - u).ln(),
            u => loc + scale * (u + u).ln(),
        }
    }

    pub(crate) fn wald(&self, mean: f64, scale: f64) -> f64 {
        let z = self.standard_normal();
        let y = mean * z * z;
        let x = if self.is_legacy() {
            mean + mean / (2.0 * scale) * (y - (4.0 * scale * y + y * y).sqrt())
        } else {
            mean * (1.0 - 2.0 / (1.0 + (1.0 + 4.0 * scale / y).sqrt()))
        };
        if self.unit() <= mean / (mean + x) { x } else { mean * mean / x }
    }

    #[inline]
    pub(crate) fn triangular(&self, left: f64, mode: f64, right: f64) -> f64 {
        let (base, u) = (right - left, self.unit());
        if u <= (mode - left) / base {
            left + (u * ((mode - left) * base)).sqrt()
        } else {
            right - ((1.0 - u) * ((right - mode) * base)).sqrt()
        }
    }

    /// Best and Fisher's method.
    pub(crate) fn vonmises(&self, mu: f64, kappa: f64) -> f64 {
        let s = match kappa {
            _ if kappa.is_nan() => return kappa,
            ..1e-8 => return PI * (2.0 * self.unit() - 1.0),
            ..1e-5 => 1.0 / kappa + kappa,
            _ if kappa > 1e6 && !self.is_legacy() => {
                let x = mu + (1.0 / kappa).sqrt() * self.standard_normal();
                return if x.abs() > PI { x - TAU.copysign(x) } else { x };
            }
            _ => {
                let r = 1.0 + (1.0 + 4.0 * kappa * kappa).sqrt();
                let rho = (r - (2.0 * r).sqrt()) / (2.0 * kappa);
                (1.0 + rho * rho) / (2.0 * rho)
            }
        };
        // NumPy would never accept a draw.
        if !s.is_finite() {
            return f64::NAN;
        }
        let cosine = loop {
            let z = (PI * self.unit()).cos();
            let w = (1.0 + s * z) / (s + z);
            let (y, v) = (kappa * (s - w), self.unit());
            if y * (2.0 - y) - v >= 0.0 || (y / v).ln() + 1.0 - y >= 0.0 {
                break w;
            }
        };
        let angle = cosine.acos().copysign(self.unit() - 0.5) + mu;
        let wrapped = (angle.abs() + PI) % TAU - PI;
        if angle < 0.0 { -wrapped } else { wrapped }
    }

    pub(crate) fn dirichlet(&self, alpha: &[f64], out: &mut [f64]) {
        if self.is_legacy() || alpha.iter().any(|&a| a >= 0.1) {
            out.iter_mut().zip(alpha).for_each(|(x, &a)| *x = self.standard_gamma(a));
            let inverse = 1.0 / out.iter().sum::<f64>();
            return out.iter_mut().for_each(|x| *x *= inverse);
        }
        // Gammas this small could all be zero, so a stick is broken instead.
        let mut later = 0.0;
        for (x, a) in out.iter_mut().zip(alpha).rev() {
            (*x, later) = (later, later + a);
        }
        let mut stick = f64::from(later > 0.0);
        let mut is_spent = later == 0.0;
        for (at, (x, &a)) in out.iter_mut().zip(alpha).enumerate() {
            let share = if is_spent || at + 1 == alpha.len() { 1.0 } else { self.beta(a, *x) };
            is_spent |= *x == 0.0;
            (*x, stick) = (stick * share, stick * (1.0 - share));
        }
    }
}
