//! Discrete Fourier transforms along the middle axis of an array with three.

use std::cell::RefCell;
use std::ops::MulAssign;

use bytemuck::Pod;
use faer::c64;
use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftPlanner};

use crate::{Failure, Outcome, filled};

#[derive(Clone, Copy)]
pub struct Lines {
    /// The length of the input's middle axis. Each line is cut or padded to suit the transform.
    pub given: usize,
    /// The length of the last axis.
    pub inner: usize,
    /// The length of the transform.
    pub points: usize,
    /// Multiplies each result.
    pub scale: f64,
}

#[inline(never)]
pub fn transform_complex(
    input: &[f64],
    out: &mut [f64],
    lines: Lines,
    is_inverse: bool,
) -> Outcome {
    let n = lines.points;
    let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let plan = planned(n, |planners| planners.complex.plan_fft(n, direction))?;
    let mut scratch = filled(plan.get_outofplace_scratch_len(), c64::ZERO)?;
    lines.map::<c64, c64>(input, n, out, n, &mut |line, result| {
        plan.process_outofplace_with_scratch(line, result, &mut scratch);
    })
}

/// The forward transform of real lines, without its negative frequencies.
#[inline(never)]
pub fn transform_from_real(input: &[f64], out: &mut [f64], lines: Lines) -> Outcome {
    let n = lines.points;
    let plan = planned(n, |planners| planners.real.plan_fft_forward(n))?;
    let mut scratch = filled(plan.get_scratch_len(), c64::ZERO)?;
    lines.map::<f64, c64>(input, n, out, n / 2 + 1, &mut |line, result| {
        plan.process_with_scratch(line, result, &mut scratch).expect("the lengths are the plan's");
    })
}

/// The inverse of [`transform_from_real`].
#[inline(never)]
pub fn transform_to_real(input: &[f64], out: &mut [f64], lines: Lines) -> Outcome {
    let n = lines.points;
    let plan = planned(n, |planners| planners.real.plan_fft_inverse(n))?;
    let mut scratch = filled(plan.get_scratch_len(), c64::ZERO)?;
    lines.map::<c64, f64>(input, n / 2 + 1, out, n, &mut |line, result| {
        // These terms are their own conjugates.
        line[0].im = 0.0;
        if n.is_multiple_of(2) {
            line[n / 2].im = 0.0;
        }
        plan.process_with_scratch(line, result, &mut scratch).expect("the lengths are the plan's");
    })
}

impl Lines {
    /// Applies `transform`, which may spoil the line that it takes, to every line.
    fn map<I: Pod, O: Pod + MulAssign<f64>>(
        self,
        input: &[f64],
        taken: usize,
        out: &mut [f64],
        made: usize,
        transform: &mut dyn FnMut(&mut [I], &mut [O]),
    ) -> Outcome {
        /// Strided lines are gathered so many at a time, to use all of each cache line.
        const BUNDLE: usize = 8;

        let Self { given, inner, scale, .. } = self;
        let (input, out): (&[I], &mut [O]) =
            (bytemuck::cast_slice(input), bytemuck::cast_slice_mut(out));
        let (kept, bundle) = (given.min(taken), inner.min(BUNDLE));
        let mut lines = filled(bundle * taken, I::zeroed())?;
        let mut results = filled(if inner > 1 { bundle * made } else { 0 }, O::zeroed())?;
        let mut finish = |line: &mut [I], result: &mut [O]| {
            line[kept..].fill(I::zeroed());
            transform(line, result);
            if scale != 1.0 {
                result.iter_mut().for_each(|x| *x *= scale);
            }
        };
        for (place, out) in out.chunks_exact_mut(made * inner).enumerate() {
            let input = &input[place * given * inner..][..kept * inner];
            if inner == 1 {
                lines[..kept].copy_from_slice(input);
                finish(&mut lines, out);
                continue;
            }
            for first in (0..inner).step_by(bundle) {
                let columns = first..inner.min(first + bundle);
                for (k, row) in input.chunks_exact(inner).enumerate() {
                    for (line, &x) in row[columns.clone()].iter().enumerate() {
                        lines[line * taken + k] = x;
                    }
                }
                let pairs = lines.chunks_exact_mut(taken).zip(results.chunks_exact_mut(made));
                pairs.take(columns.len()).for_each(|(line, result)| finish(line, result));
                for (k, row) in out.chunks_exact_mut(inner).enumerate() {
                    for (line, x) in row[columns.clone()].iter_mut().enumerate() {
                        *x = results[line * made + k];
                    }
                }
            }
        }
        Ok(())
    }
}

/// The plans for one length. A planner builds on the plans that it holds, so if lengths shared one,
/// the rounding of a result would depend on what was transformed before.
struct Planners {
    points: usize,
    complex: FftPlanner<f64>,
    real: RealFftPlanner<f64>,
}

/// A plan from this thread's planners for the lengths that it last used.
fn planned<P>(points: usize, plan: impl FnOnce(&mut Planners) -> P) -> Outcome<P> {
    const MOST_LENGTHS: usize = 16;
    const MOST_POINTS: usize = 1 << 22;
    /// A bound on the complex numbers that a plan holds for each point.
    const TABLES: usize = 8;
    thread_local!(static RECENT: RefCell<Vec<Planners>> = const { RefCell::new(Vec::new()) });

    RECENT.with_borrow_mut(|recent| {
        if let Some(place) = recent.iter().position(|planners| planners.points == points) {
            recent[..=place].rotate_right(1);
        } else {
            // A planner would abort if it ran out of memory.
            let room = Vec::<c64>::new().try_reserve_exact(points.saturating_mul(TABLES));
            room.map_err(|_| Failure::Memory)?;
            let mut held = 0;
            recent.truncate(MOST_LENGTHS - 1);
            recent.retain(|planners| {
                held += planners.points;
                held <= MOST_POINTS
            });
            let (complex, real) = (FftPlanner::new(), RealFftPlanner::new());
            recent.insert(0, Planners { points, complex, real });
        }
        Ok(plan(&mut recent[0]))
    })
}
