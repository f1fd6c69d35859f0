//! Eigenvalues and right eigenvectors. The slice for the vectors may be empty.

use faer::dyn_stack::MemStack;
use faer::linalg::evd::{self, ComputeEigenvectors, EvdError};
use faer::{Mat, Par, c64};

use crate::matrix::{Element, by_element, copy, copy_lower, normalize, scratch, store, zeros};
use crate::{Failure, Outcome, Stack, filled};

/// For the Hermitian matrices that have these lower triangles. The values are real, and ascend.
#[inline(never)]
pub fn hermitian_eigen(a: Stack<'_>, values: &mut [f64], vectors: &mut [f64]) -> Outcome {
    fn each<T: Element>(a: Stack<'_>, values: &mut [f64], vectors: &mut [f64]) -> Outcome {
        let (n, has_vectors) = (a.rows, !vectors.is_empty());
        let (mut matrix, mut s) = (zeros::<T>(n, n)?, zeros::<T>(n, 1)?);
        let mut u = zeros::<T>(n, if has_vectors { n } else { 0 })?;
        let needs = evd::self_adjoint_evd_scratch::<T>(
            n,
            wanted(has_vectors),
            Par::Seq,
            Default::default(),
        );
        let mut scratch = scratch(&[needs])?;
        for (place, (given, values)) in a.matrices().zip(values.chunks_mut(n)).enumerate() {
            copy_lower(&mut matrix, given);
            let scale = normalize(&mut matrix)?;
            evd::self_adjoint_evd(
                matrix.as_ref(),
                s.col_mut(0).as_diagonal_mut(),
                has_vectors.then(|| u.as_mut()),
                Par::Seq,
                MemStack::new(&mut scratch),
                Default::default(),
            )?;
            for (value, s) in values.iter_mut().zip(s.col_as_slice(0)) {
                *value = s.complex().re * scale;
            }
            if has_vectors {
                store(vectors, place, u.as_ref());
            }
        }
        Ok(())
    }
    by_element!(each(a, values, vectors))
}

/// Both results are complex. Each vector has length 1, and its largest element is real.
#[inline(never)]
pub fn eigen(a: Stack<'_>, values: &mut [f64], vectors: &mut [f64]) -> Outcome {
    let values = bytemuck::cast_slice_mut(values);
    match a.is_complex {
        true => balanced_eigen(a, values, vectors, complex_eigen),
        false => balanced_eigen(a, values, vectors, real_eigen),
    }
}

fn balanced_eigen<T: Element>(
    a: Stack<'_>,
    values: &mut [c64],
    vectors: &mut [f64],
    decompose: fn(&Mat<T>, &mut [c64], &mut Mat<c64>, &mut MemStack) -> Outcome,
) -> Outcome {
    let (n, has_vectors) = (a.rows, !vectors.is_empty());
    let (mut matrix, mut u) = (zeros::<T>(n, n)?, zeros(n, if has_vectors { n } else { 0 })?);
    let mut weights = filled(n, 1.0)?;
    let (left, right) = (wanted(false), wanted(has_vectors));
    let mut scratch =
        scratch(&[evd::evd_scratch::<T>(n, left, right, Par::Seq, Default::default())])?;
    for (place, (given, values)) in a.matrices().zip(values.chunks_mut(n)).enumerate() {
        copy(matrix.as_mut(), given);
        let mut scale = normalize(&mut matrix)?;
        balance(&mut matrix, &mut weights);
        scale *= normalize(&mut matrix)?;
        decompose(&matrix, values, &mut u, MemStack::new(&mut scratch))?;
        if has_vectors {
            replace_overflowed(&matrix, values, &mut u)?;
            (0..n).for_each(|k| restore(u.col_as_slice_mut(k), &weights));
            store(vectors, place, u.as_ref());
        }
        values.iter_mut().for_each(|value| *value *= scale);
    }
    Ok(())
}

fn complex_eigen(
    a: &Mat<c64>,
    values: &mut [c64],
    vectors: &mut Mat<c64>,
    stack: &mut MemStack,
) -> Outcome {
    let values = faer::ColMut::from_slice_mut(values).as_diagonal_mut();
    let vectors = (vectors.ncols() > 0).then(|| vectors.as_mut());
    Ok(evd::evd_cplx(a.as_ref(), values, None, vectors, Par::Seq, stack, Default::default())?)
}

/// Of a conjugate pair, the value above the real axis comes first.
fn real_eigen(
    a: &Mat<f64>,
    values: &mut [c64],
    vectors: &mut Mat<c64>,
    stack: &mut MemStack,
) -> Outcome {
    let (n, count) = vectors.shape();
    let (mut parts, mut packed) = (zeros::<f64>(n, 2)?, zeros::<f64>(n, count)?);
    let (re, im) = parts.two_cols_mut(0, 1);
    let (re, im) = (re.as_diagonal_mut(), im.as_diagonal_mut());
    let right = (count > 0).then(|| packed.as_mut());
    evd::evd_real(a.as_ref(), re, im, None, right, Par::Seq, stack, Default::default())?;
    let mut k = 0;
    while k < n {
        let (re, im) = (parts[(k, 0)], parts[(k, 1)]);
        let is_pair = im != 0.0 && k + 1 < n;
        values[k] = c64::new(re, im.abs());
        // The two columns of a pair hold the real and imaginary parts of its first vector.
        for row in 0..count {
            let imaginary = if is_pair { packed[(row, k + 1)] * im.signum() } else { 0.0 };
            vectors[(row, k)] = c64::new(packed[(row, k)], imaginary);
        }
        if is_pair {
            values[k + 1] = values[k].conj();
            (0..count).for_each(|row| vectors[(row, k + 1)] = vectors[(row, k)].conj());
        }
        k += 1 + usize::from(is_pair);
    }
    Ok(())
}

/// `faer`'s back substitution overflows if a value is repeated many times without vectors to match.
/// A vector is then the last right singular vector of `a - value`.
fn replace_overflowed<T: Element>(a: &Mat<T>, values: &[c64], vectors: &mut Mat<c64>) -> Outcome {
    let n = values.len();
    let mut last: Option<usize> = None;
    for (k, &value) in values.iter().enumerate() {
        if vectors.col_as_slice(k).iter().all(|x| x.norm_sqr().is_finite()) {
            continue;
        }
        if let Some(same) = last.filter(|&last| values[last] == value) {
            (0..n).for_each(|row| vectors[(row, k)] = vectors[(row, same)]);
            continue;
        }
        let mut shifted = filled(n * n, c64::ZERO)?;
        for (row, elements) in shifted.chunks_mut(n).enumerate() {
            (0..n).for_each(|column| elements[column] = a[(row, column)].complex());
            elements[row] -= value;
        }
        let floats = bytemuck::cast_slice(&shifted);
        let (mut u, mut vh) = (filled(2 * n * n, 0.0)?, filled(n * n, c64::ZERO)?);
        let shifted = Stack { floats, rows: n, columns: n, is_complex: true };
        crate::svd(
            shifted,
            false,
            &mut u,
            &mut filled(n, 0.0)?,
            bytemuck::cast_slice_mut(&mut vh),
        )?;
        (0..n).for_each(|row| vectors[(row, k)] = vh[(n - 1) * n + row].conj());
        last = Some(k);
    }
    Ok(())
}

/// Parlett and Reinsch's balancing: a similarity by powers of two, the `weights`, that evens out the
/// length of each row and its column. Without it, the roots of a polynomial lose most of their digits.
fn balance<T: Element>(matrix: &mut Mat<T>, weights: &mut [f64]) {
    const WIDEST: f64 = 1e100;
    weights.fill(1.0);
    let mut is_settled = false;
    while !is_settled {
        is_settled = true;
        for (k, weight) in weights.iter_mut().enumerate() {
            let (column, row) = (matrix.col(k).norm_l2(), matrix.row(k).norm_l2());
            if column == 0.0 || row == 0.0 {
                continue;
            }
            let factor = ((row.log2() - column.log2()) / 2.0).round().exp2();
            let is_better = column * factor + row / factor < 0.95 * (column + row);
            if is_better && (1.0 / WIDEST..WIDEST).contains(&(*weight * factor)) {
                is_settled = false;
                *weight *= factor;
                matrix.col_mut(k).iter_mut().for_each(|x| *x = x.times(factor));
                matrix.row_mut(k).iter_mut().for_each(|x| *x = x.times(factor.recip()));
            }
        }
    }
}

/// Undoes the balancing of a vector, and normalizes it.
fn restore(vector: &mut [c64], weights: &[f64]) {
    vector.iter_mut().zip(weights).for_each(|(x, weight)| *x *= weight);
    let length = faer::ColRef::from_slice(vector).norm_l2();
    vector.iter_mut().for_each(|x| *x /= length);
    if vector.iter().any(|x| x.im != 0.0) {
        let by_size =
            |&i: &usize, &j: &usize| vector[i].norm_sqr().total_cmp(&vector[j].norm_sqr());
        let largest = (0..vector.len()).rev().max_by(by_size).unwrap_or(0);
        let turn = vector[largest].conj() / vector[largest].norm();
        vector.iter_mut().for_each(|x| *x *= turn);
        vector[largest].im = 0.0;
    }
}

fn wanted(has_vectors: bool) -> ComputeEigenvectors {
    if has_vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

impl From<EvdError> for Failure {
    fn from(_: EvdError) -> Self {
        Self::Matrix
    }
}
