//! Marsaglia and Tsang's ziggurats, which `Generator` uses for normal and exponential draws.

use super::{Stream, layers};

pub struct Layers {
    /// How many bits give a position within a layer.
    pub bits: u32,
    /// What one step of that position is worth.
    pub widths: [f64; 256],
    /// The positions below these lie wholly under the curve.
    pub cores: [u64; 256],
}

impl Layers {
    fn edge(&self, layer: usize) -> f64 {
        if layer == 0 { 0.0 } else { self.widths[layer] * (1u64 << self.bits) as f64 }
    }

    /// Whether the point at `x`, and `height` of the way up its layer, is under the curve.
    fn covers(&self, layer: usize, x: f64, height: f64, curve: impl Fn(f64) -> f64) -> bool {
        let (top, bottom) = (curve(self.edge(layer - 1)), curve(self.edge(layer)));
        (top - bottom) * height + bottom < curve(x)
    }
}

const NORMAL_TAIL: f64 = 3.654_152_885_361_009;
const EXPONENTIAL_TAIL: f64 = 7.697_117_470_131_05;

macro_rules! ziggurats {
    ($float:ty, $next:ident, $unit:ident, $normal:ident: $bell:ident, $exponential:ident: $decay:ident >> $unused:literal) => {
        impl Stream<'_> {
            #[inline(always)]
            pub(crate) fn $normal(&self) -> $float {
                #[cold]
                fn outside(
                    stream: &Stream<'_>,
                    layer: usize,
                    at: u64,
                    x: $float,
                ) -> Option<$float> {
                    if layer != 0 {
                        let bell = |x: f64| (-0.5 * x * x).exp();
                        let height = stream.$unit().into();
                        return layers::$bell.covers(layer, x.into(), height, bell).then_some(x);
                    }
                    loop {
                        let beyond = (-1.0 / NORMAL_TAIL) as $float * (-stream.$unit()).ln_1p();
                        if -2.0 * (-stream.$unit()).ln_1p() > beyond * beyond {
                            let size = NORMAL_TAIL as $float + beyond;
                            return Some(if at >> 8 & 1 == 1 { -size } else { size });
                        }
                    }
                }
                let layers = &layers::$bell;
                loop {
                    let word = self.$next();
                    let layer = usize::from(word as u8);
                    let at = u64::from(word >> 9) & ((1 << layers.bits) - 1);
                    let size = at as $float * layers.widths[layer] as $float;
                    let x = <$float>::from_bits(size.to_bits() | (word >> 8 & 1).rotate_right(1));
                    if at < layers.cores[layer] {
                        return x;
                    }
                    if let Some(x) = outside(self, layer, at, x) {
                        return x;
                    }
                }
            }

            #[inline(always)]
            pub(crate) fn $exponential(&self) -> $float {
                let layers = &layers::$decay;
                loop {
                    let word = u64::from(self.$next()) >> $unused;
                    let (layer, at) = (usize::from(word as u8), word >> 8);
                    let x = at as $float * layers.widths[layer] as $float;
                    if at < layers.cores[layer] {
                        return x;
                    }
                    let height = self.$unit();
                    if layer == 0 {
                        return EXPONENTIAL_TAIL as $float - (-height).ln_1p();
                    }
                    if layers.covers(layer, x.into(), height.into(), |x| (-x).exp()) {
                        return x;
                    }
                }
            }
        }
    };
}

ziggurats!(f64, next_u64, unit, layered_normal: NORMAL, layered_exponential: EXPONENTIAL >> 3);
ziggurats!(f32, next_u32, single_unit, single_normal: SINGLE_NORMAL, single_exponential: SINGLE_EXPONENTIAL >> 1);
