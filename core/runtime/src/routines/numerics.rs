//! Linear algebra and Fourier transforms, as [`keelback_numerics`] documents them.
//!
//! Those that can fail give 0 if they succeed, 1 if a matrix does not suit, and 2 if memory ran out.

#![expect(clippy::too_many_arguments, reason = "a routine takes only words")]

use std::sync::atomic::{AtomicBool, Ordering};

use keelback_numerics::{self as numerics, Failure, Lines, Outcome, Stack, Strided};

use crate::routine::routines;

routines! {
    fn multiply_f32(
        out: &mut [f32],
        a: &[f32], a_down: i64, a_across: i64,
        b: &[f32], b_down: i64, b_across: i64,
        m: i64, k: i64, n: i64, is_complex: bool,
    ) {
        let (a, b) = (strided(a, [m, k], [a_down, a_across]), strided(b, [k, n], [b_down, b_across]));
        numerics::multiply_f32(out, a, b, is_complex);
    }

    fn multiply_f64(
        out: &mut [f64],
        a: &[f64], a_down: i64, a_across: i64,
        b: &[f64], b_down: i64, b_across: i64,
        m: i64, k: i64, n: i64, is_complex: bool,
    ) {
        let (a, b) = (strided(a, [m, k], [a_down, a_across]), strided(b, [k, n], [b_down, b_across]));
        numerics::multiply_f64(out, a, b, is_complex);
    }

    fn solve(a: &[f64], m: i64, n: i64, is_complex: bool, b: &[f64], sides: i64, x: &mut [f64]) -> i64 {
        status(numerics::solve(stack(a, m, n, is_complex), stack(b, m, sides, is_complex), x))
    }

    fn invert(a: &[f64], m: i64, n: i64, is_complex: bool, inverses: &mut [f64]) -> i64 {
        status(numerics::invert(stack(a, m, n, is_complex), inverses))
    }

    fn determinant(
        a: &[f64], m: i64, n: i64, is_complex: bool, values: &mut [f64], logarithms: &mut [f64],
    ) -> i64 {
        status(numerics::determinant(stack(a, m, n, is_complex), values, logarithms))
    }

    fn cholesky(a: &[f64], m: i64, n: i64, is_complex: bool, factors: &mut [f64]) -> i64 {
        status(numerics::cholesky(stack(a, m, n, is_complex), factors))
    }

    fn qr(a: &[f64], m: i64, n: i64, is_complex: bool, inner: i64, q: &mut [f64], r: &mut [f64]) -> i64 {
        status(numerics::qr(stack(a, m, n, is_complex), inner as usize, q, r))
    }

    fn svd(
        a: &[f64], m: i64, n: i64, is_complex: bool,
        is_full: bool, u: &mut [f64], values: &mut [f64], vh: &mut [f64],
    ) -> i64 {
        status(numerics::svd(stack(a, m, n, is_complex), is_full, u, values, vh))
    }

    fn eigen(
        a: &[f64], m: i64, n: i64, is_complex: bool, values: &mut [f64], vectors: &mut [f64],
    ) -> i64 {
        status(numerics::eigen(stack(a, m, n, is_complex), values, vectors))
    }

    fn hermitian_eigen(
        a: &[f64], m: i64, n: i64, is_complex: bool, values: &mut [f64], vectors: &mut [f64],
    ) -> i64 {
        status(numerics::hermitian_eigen(stack(a, m, n, is_complex), values, vectors))
    }

    fn transform_complex(
        a: &[f64], out: &mut [f64], given: i64, inner: i64, points: i64, scale: f64, is_inverse: bool,
    ) -> i64 {
        status(numerics::transform_complex(a, out, lines(given, inner, points, scale), is_inverse))
    }

    fn transform_from_real(
        a: &[f64], out: &mut [f64], given: i64, inner: i64, points: i64, scale: f64,
    ) -> i64 {
        status(numerics::transform_from_real(a, out, lines(given, inner, points, scale)))
    }

    fn transform_to_real(
        a: &[f64], out: &mut [f64], given: i64, inner: i64, points: i64, scale: f64,
    ) -> i64 {
        status(numerics::transform_to_real(a, out, lines(given, inner, points, scale)))
    }
}

fn strided<F>(floats: &[F], shape: [i64; 2], strides: [i64; 2]) -> Strided<'_, F> {
    Strided { floats, shape: shape.map(|n| n as usize), strides: strides.map(|n| n as usize) }
}

fn stack(floats: &[f64], rows: i64, columns: i64, is_complex: bool) -> Stack<'_> {
    Stack { floats, rows: rows as usize, columns: columns as usize, is_complex }
}

fn lines(given: i64, inner: i64, points: i64, scale: f64) -> Lines {
    Lines { given: given as usize, inner: inner as usize, points: points as usize, scale }
}

static ABORTS: AtomicBool = AtomicBool::new(false);

/// Makes a routine that finds no working memory end the process, as other failed allocations do.
/// Otherwise compiled code raises an exception, which it may catch.
pub fn abort_when_out_of_memory() {
    ABORTS.store(true, Ordering::Relaxed);
}

fn status(outcome: Outcome) -> i64 {
    match outcome {
        Ok(()) => 0,
        Err(Failure::Matrix) => 1,
        Err(Failure::Memory) if ABORTS.load(Ordering::Relaxed) => std::process::abort(),
        Err(Failure::Memory) => 2,
    }
}
