//! The LU, Cholesky and QR factorizations, and what follows from them.

use std::f64::consts::LN_2;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::householder;
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::qr::no_pivoting::factor as householder_qr;
use faer::perm::PermRef;
use faer::{Conj, Mat, MatRef, Par, c64};

use crate::matrix::{
    Element, by_element, copy, copy_lower, leading_power, normalize, scratch, store, zeros,
};
use crate::{Failure, Outcome, Stack, filled};

/// Solves `a @ x == b`. Either there is a `b` for each `a`, or one `a` serves them all.
#[inline(never)]
pub fn solve(a: Stack<'_>, b: Stack<'_>, x: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, b: Stack<'_>, x: &mut [f64]) -> Outcome {
        let mut lu = Lu::<T>::new(a.rows, b.columns)?;
        let mut solution = zeros(b.rows, b.columns)?;
        let mut matrices = a.matrices();
        for (place, b) in b.matrices().enumerate() {
            if let Some(a) = matrices.next() {
                lu.factor(a)?;
            }
            copy(solution.as_mut(), b);
            let Lu { factors, order, inverse_order, scratch } = &mut lu;
            let (factors, stack) = (factors.as_ref(), MemStack::new(scratch));
            let order = PermRef::new_checked(order, inverse_order, a.rows);
            lu::solve::solve_in_place(factors, factors, order, solution.as_mut(), Par::Seq, stack);
            store(x, place, solution.as_ref());
        }
        Ok(())
    }
    by_element!(each(a, b, x))
}

/// Every singular matrix gets an inverse of NaNs, and then the call fails.
#[inline(never)]
pub fn invert(a: Stack<'_>, inverses: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, inverses: &mut [f64]) -> Outcome {
        let mut lu = Lu::<T>::new(a.rows, a.rows)?;
        let mut inverse = zeros(a.rows, a.rows)?;
        let mut outcome = Ok(());
        for (place, matrix) in a.matrices().enumerate() {
            if lu.factor(matrix).is_ok() {
                let Lu { factors, order, inverse_order, scratch } = &mut lu;
                let (factors, stack) = (factors.as_ref(), MemStack::new(scratch));
                let order = PermRef::new_checked(order, inverse_order, a.rows);
                lu::inverse::inverse(inverse.as_mut(), factors, factors, order, Par::Seq, stack);
            } else {
                inverse.fill(T::from_complex(f64::NAN.into()));
                outcome = Err(Failure::Matrix);
            }
            store(inverses, place, inverse.as_ref());
        }
        outcome
    }
    by_element!(each(a, inverses))
}

/// Gives determinants, or if there is room for `logarithms`, their signs and those.
#[inline(never)]
pub fn determinant(a: Stack<'_>, values: &mut [f64], logarithms: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, values: &mut [f64], logarithms: &mut [f64]) -> Outcome {
        let mut lu = Lu::<T>::new(a.rows, 0)?;
        let values: &mut [T] = bytemuck::cast_slice_mut(values);
        for (place, matrix) in a.matrices().enumerate() {
            let (fraction, exponent) = lu.determinant(matrix);
            values[place] = if let Some(logarithm) = logarithms.get_mut(place) {
                let size = fraction.complex().norm();
                *logarithm = size.ln() + f64::from(exponent) * LN_2;
                T::from_complex(match size {
                    0.0 => c64::ZERO,
                    _ if T::IS_REAL && fraction.complex().re < 0.0 => -c64::ONE,
                    _ if T::IS_REAL => c64::ONE,
                    _ => fraction.complex() / size,
                })
            } else {
                let c64 { re, im } = fraction.complex();
                T::from_complex(c64::new(libm::scalbn(re, exponent), libm::scalbn(im, exponent)))
            };
        }
        Ok(())
    }
    by_element!(each(a, values, logarithms))
}

/// The lower factors of the Hermitian matrices that have these lower triangles.
#[inline(never)]
pub fn cholesky(a: Stack<'_>, factors: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, factors: &mut [f64]) -> Outcome {
        let mut factor = zeros::<T>(a.rows, a.rows)?;
        let needs = llt::cholesky_in_place_scratch::<T>(a.rows, Par::Seq, Default::default());
        let mut scratch = scratch(&[needs])?;
        for (place, matrix) in a.matrices().enumerate() {
            copy_lower(&mut factor, matrix);
            let (exact, stack) = (Default::default(), MemStack::new(&mut scratch));
            llt::cholesky_in_place(factor.as_mut(), exact, Par::Seq, stack, Default::default())
                .map_err(|_| Failure::Matrix)?;
            for k in 0..a.rows {
                let column = factor.col_as_slice_mut(k);
                column[..k].fill(T::zeroed());
                column[k] = T::from_complex(column[k].complex().re.into());
            }
            store(factors, place, factor.as_ref());
        }
        Ok(())
    }
    by_element!(each(a, factors))
}

/// Each `q` has `inner` columns and each `r` as many rows, with a real diagonal. `q` may be empty.
#[inline(never)]
pub fn qr(a: Stack<'_>, inner: usize, q: &mut [f64], r: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, inner: usize, qs: &mut [f64], rs: &mut [f64]) -> Outcome {
        let (m, n, least) = (a.rows, a.columns, a.rows.min(a.columns));
        let block = householder_qr::recommended_block_size::<T>(m, n);
        let (mut factors, mut blocks) = (zeros::<T>(m, n)?, zeros::<T>(block, least)?);
        let mut q = zeros::<T>(m, if qs.is_empty() { 0 } else { inner })?;
        let mut scratch = scratch(&[
            householder_qr::qr_in_place_scratch::<T>(m, n, block, Par::Seq, Default::default()),
            householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<T>(
                m, block, inner,
            ),
        ])?;
        for (place, matrix) in a.matrices().enumerate() {
            let stack = MemStack::new(&mut scratch);
            copy(factors.as_mut(), matrix);
            let scale = normalize(&mut factors).ok();
            if scale.is_some() {
                let (factors, blocks) = (factors.as_mut(), blocks.as_mut());
                householder_qr::qr_in_place(factors, blocks, Par::Seq, stack, Default::default());
            } else {
                blocks.fill(T::from_complex(f64::NAN.into()));
            }
            let phases = |k: usize| if k < least { phase(factors[(k, k)]) } else { T::one_impl() };
            if !qs.is_empty() {
                q.fill(T::zeroed());
                (0..inner).for_each(|k| q[(k, k)] = phases(k));
                householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
                    factors.as_ref().subcols(0, least),
                    blocks.as_ref(),
                    Conj::No,
                    q.as_mut(),
                    Par::Seq,
                    stack,
                );
                store(qs, place, q.as_ref());
            }
            for k in 0..least {
                factors.col_as_slice_mut(k)[k + 1..].fill(T::zeroed());
                let turn = T::conj_impl(&phase(factors[(k, k)])).times(scale.unwrap_or(f64::NAN));
                (k..n).for_each(|column| factors[(k, column)] *= turn);
                factors[(k, k)] = T::from_complex(factors[(k, k)].complex().re.into());
            }
            store(rs, place, factors.as_ref().subrows(0, inner));
        }
        Ok(())
    }
    by_element!(each(a, inner, q, r))
}

/// The unit by which `x` differs from a real number whose sign is that of its real part.
fn phase<T: Element>(x: T) -> T {
    let z = x.complex();
    if z.im == 0.0 { T::one_impl() } else { T::from_complex(z / z.norm().copysign(z.re)) }
}

/// An LU factorization with partial pivoting, whose storage serves one matrix after another.
struct Lu<T> {
    factors: Mat<T>,
    order: Vec<usize>,
    inverse_order: Vec<usize>,
    scratch: MemBuffer,
}

impl<T: Element> Lu<T> {
    fn new(n: usize, right_sides: usize) -> Outcome<Self> {
        let scratch = scratch(&[
            lu::factor::lu_in_place_scratch::<usize, T>(n, n, Par::Seq, Default::default()),
            lu::solve::solve_in_place_scratch::<usize, T>(n, right_sides, Par::Seq),
        ])?;
        let (order, inverse_order) = (filled(n, 0)?, filled(n, 0)?);
        Ok(Self { factors: zeros(n, n)?, order, inverse_order, scratch })
    }

    /// Returns how many times rows were swapped. Fails if a pivot is exactly zero.
    fn factor(&mut self, a: MatRef<'_, T>) -> Outcome<usize> {
        copy(self.factors.as_mut(), a);
        let (info, _) = lu::factor::lu_in_place(
            self.factors.as_mut(),
            &mut self.order,
            &mut self.inverse_order,
            Par::Seq,
            MemStack::new(&mut self.scratch),
            Default::default(),
        );
        let is_singular = self.pivots().any(|pivot| pivot.size() == 0.0);
        if is_singular { Err(Failure::Matrix) } else { Ok(info.transposition_count) }
    }

    fn pivots(&self) -> impl Iterator<Item = T> {
        (0..self.order.len()).map(|k| self.factors[(k, k)])
    }

    /// A fraction and a power of two, so that no partial product overflows.
    fn determinant(&mut self, a: MatRef<'_, T>) -> (T, i32) {
        let Ok(swaps) = self.factor(a) else { return (T::zeroed(), 0) };
        let split = |x: T, exponent: i32| {
            let power = leading_power(x.size());
            (x.times(power.recip()), exponent.saturating_add(libm::ilogb(power)))
        };
        let sign = T::one_impl().times(if swaps % 2 == 0 { 1.0 } else { -1.0 });
        self.pivots().fold((sign, 0), |(fraction, exponent), pivot| {
            let (pivot, exponent) = split(pivot, exponent);
            split(fraction * pivot, exponent)
        })
    }
}
