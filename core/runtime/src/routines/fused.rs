//! `a * b + c`, rounded once, for machines that have no such instruction.

use crate::routine::routines;

routines! {
    fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
        libm::fmaf(a, b, c)
    }

    fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
        libm::fma(a, b, c)
    }
}
