//! The distributions of Python's `random` module, whose algorithms are not NumPy's.

use std::f64::consts::{E, PI, TAU};

use super::Stream;

impl Stream<'_> {
    /// Box and Muller's method.
    pub(crate) fn gauss(&self) -> f64 {
        self.one_of(|| {
            let (angle, radius) = (self.unit() * TAU, (-2.0 * (1.0 - self.unit()).ln()).sqrt());
            (angle.cos() * radius, angle.sin() * radius)
        })
    }

    /// Kinderman and Monahan's method.
    pub(crate) fn normalvariate(&self) -> f64 {
        loop {
            let (u, v) = (self.unit(), 1.0 - self.unit());
            let z = 4.0 * (-0.5f64).exp() / 2f64.sqrt() * (u - 0.5) / v;
            if z * z / 4.0 <= -v.ln() {
                return z;
            }
        }
    }

    /// Cheng's method above 1, and Ahrens and Dieter's below.
    pub(crate) fn gammavariate(&self, alpha: f64) -> f64 {
        if alpha == 1.0 {
            return self.standard_exponential();
        }
        let (root, b) = ((2.0 * alpha - 1.0).sqrt(), (E + alpha) / E);
        // Python would never accept a draw.
        if !(2.0 * alpha).is_finite() {
            return f64::NAN;
        }
        loop {
            let u = self.unit();
            if alpha < 1.0 {
                let p = b * u;
                let x = if p <= 1.0 { p.powf(1.0 / alpha) } else { -((b - p) / alpha).ln() };
                if self.unit() <= if p <= 1.0 { (-x).exp() } else { x.powf(alpha - 1.0) } {
                    return x;
                }
            } else if 1e-7 < u && u < 0.999_999_9 {
                let v = (u / (1.0 - u)).ln() / root;
                let (x, z) = (alpha * v.exp(), u * u * (1.0 - self.unit()));
                let r = alpha - 4f64.ln() + (alpha + root) * v - x;
                if r + (1.0 + 4.5f64.ln()) - 4.5 * z >= 0.0 || r >= z.ln() {
                    return x;
                }
            }
        }
    }

    pub(crate) fn vonmisesvariate(&self, mu: f64, kappa: f64) -> f64 {
        if kappa <= 1e-6 {
            return TAU * self.unit();
        }
        if kappa.is_nan() {
            return kappa;
        }
        let s = 0.5 / kappa;
        let r = s + (1.0 + s * s).sqrt();
        let z = loop {
            let z = (PI * self.unit()).cos();
            let (d, u) = (z / (r + z), self.unit());
            if u < 1.0 - d * d || u <= (1.0 - d) * d.exp() {
                break z;
            }
        };
        let angle = ((1.0 / r + z) / (1.0 + 1.0 / r * z)).acos();
        (if self.unit() > 0.5 { mu + angle } else { mu - angle }).rem_euclid(TAU)
    }
}
