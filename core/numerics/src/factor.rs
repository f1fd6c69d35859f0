//! The Cholesky and QR factorizations.

use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::householder;
use faer::linalg::qr::no_pivoting::factor as householder_qr;
use faer::{Conj, MatRef, Par};

use crate::matrix::{
    Element, SMALL, by_element, copy, copy_lower, normalize, scratch, store, zeros,
};
use crate::{Failure, Outcome, Stack};

/// The lower factors of the Hermitian matrices that have these lower triangles.
#[inline(never)]
pub fn cholesky(a: Stack<'_>, factors: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, factors: &mut [f64]) -> Outcome {
        if a.rows <= 2 * SMALL {
            let factors = bytemuck::cast_slice_mut(factors).chunks_exact_mut(a.rows * a.rows);
            return a.matrices::<T>().zip(factors).try_for_each(|(a, out)| plain_cholesky(a, out));
        }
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

fn plain_cholesky<T: Element>(a: MatRef<'_, T>, factor: &mut [T]) -> Outcome {
    let n = a.nrows();
    factor.fill(T::zeroed());
    for j in 0..n {
        let rest = |factor: &[T], i: usize| {
            let pairs = factor[i * n..][..j].iter().zip(&factor[j * n..]);
            pairs.fold(a[(i, j)], |rest, (&x, y)| rest - x * T::conj_impl(y))
        };
        let root = rest(factor, j).complex().re.sqrt();
        if root == 0.0 || !root.is_finite() {
            return Err(Failure::Matrix);
        }
        factor[j * n + j] = T::from_complex(root.into());
        (j + 1..n).for_each(|i| factor[i * n + j] = rest(factor, i).times(root.recip()));
    }
    Ok(())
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
