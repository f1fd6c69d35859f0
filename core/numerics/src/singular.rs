//! The singular value decomposition.

use faer::Par;
use faer::dyn_stack::MemStack;
use faer::linalg::svd::{self, ComputeSvdVectors};

use crate::matrix::{Element, by_element, copy, normalize, scratch, store, zeros};
use crate::{Failure, Outcome, Stack};

/// `a == u @ diag(values) @ vh`, with the values descending. `u` and `vh` may both be empty; they
/// are square if `is_full`.
#[inline(never)]
pub fn svd(
    a: Stack<'_>,
    is_full: bool,
    u: &mut [f64],
    values: &mut [f64],
    vh: &mut [f64],
) -> Outcome {
    by_element!(each(a, is_full, u, values, vh))
}

fn each<T: Element>(
    a: Stack<'_>,
    is_full: bool,
    us: &mut [f64],
    values: &mut [f64],
    vhs: &mut [f64],
) -> Outcome {
    let (m, n, least) = (a.rows, a.columns, a.rows.min(a.columns));
    let has_vectors = !us.is_empty();
    let (vectors, left, right) = match (has_vectors, is_full) {
        (false, _) => (ComputeSvdVectors::No, 0, 0),
        (true, false) => (ComputeSvdVectors::Thin, least, least),
        (true, true) => (ComputeSvdVectors::Full, m, n),
    };
    let (mut matrix, mut s) = (zeros::<T>(m, n)?, zeros::<T>(least, 1)?);
    let (mut u, mut v) = (zeros::<T>(m, left)?, zeros::<T>(n, right)?);
    let needs = svd::svd_scratch::<T>(m, n, vectors, vectors, Par::Seq, Default::default());
    let mut scratch = scratch(&[needs])?;
    for (place, (given, values)) in a.matrices().zip(values.chunks_mut(least)).enumerate() {
        copy(matrix.as_mut(), given);
        let scale = normalize(&mut matrix)?;
        // `faer` takes a part of the full vectors to be zero already.
        if is_full {
            u.fill(T::zeroed());
            v.fill(T::zeroed());
        }
        svd::svd(
            matrix.as_ref(),
            s.col_mut(0).as_diagonal_mut(),
            has_vectors.then(|| u.as_mut()),
            has_vectors.then(|| v.as_mut()),
            Par::Seq,
            MemStack::new(&mut scratch),
            Default::default(),
        )
        .map_err(|_| Failure::Matrix)?;
        for (value, s) in values.iter_mut().zip(s.col_as_slice(0)) {
            *value = s.complex().re.abs() * scale;
        }
        if has_vectors {
            for k in 0..right {
                v.col_as_slice_mut(k).iter_mut().for_each(|x| *x = T::conj_impl(x));
            }
            store(us, place, u.as_ref());
            store(vhs, place, v.transpose());
        }
    }
    Ok(())
}
