//! Matrix products.

use bytemuck::Pod;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, c32, c64};

/// A matrix whose strides are counted in elements.
#[derive(Clone, Copy)]
pub struct Strided<'a, F> {
    pub floats: &'a [F],
    pub shape: [usize; 2],
    pub strides: [usize; 2],
}

#[inline(never)]
pub fn multiply_f32(out: &mut [f32], a: Strided<'_, f32>, b: Strided<'_, f32>, is_complex: bool) {
    if is_complex { multiply::<_, c32>(out, a, b) } else { multiply::<_, f32>(out, a, b) }
}

#[inline(never)]
pub fn multiply_f64(out: &mut [f64], a: Strided<'_, f64>, b: Strided<'_, f64>, is_complex: bool) {
    if is_complex { multiply::<_, c64>(out, a, b) } else { multiply::<_, f64>(out, a, b) }
}

fn multiply<F: Pod, T: ComplexField + Pod>(out: &mut [F], a: Strided<'_, F>, b: Strided<'_, F>) {
    /// Below this, computing half of a symmetric product saves nothing.
    const SMALLEST_HALVED: usize = 32;

    let (a, b) = (a.matrix::<T>(), b.matrix::<T>());
    let (rows, columns) = (a.nrows(), b.ncols());
    // `faer` is quickest on columns, so it finds the transposed product.
    let mut out = MatMut::from_column_major_slice_mut(bytemuck::cast_slice_mut(out), columns, rows);
    let (left, right, one) = (b.transpose(), a.transpose(), T::one_impl());
    let layout = |m: MatRef<'_, T>| (m.as_ptr(), m.shape(), m.row_stride(), m.col_stride());
    let is_symmetric = layout(a) == layout(left);
    if const { T::IS_REAL } && is_symmetric && rows >= SMALLEST_HALVED {
        let (half, all) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        triangular::matmul(
            out.as_mut(),
            half,
            Accum::Replace,
            left,
            all,
            right,
            all,
            one,
            Par::Seq,
        );
    } else {
        faer::linalg::matmul::matmul(out.as_mut(), Accum::Replace, left, right, one, Par::Seq);
    }
    if is_symmetric {
        mirror(out);
    }
}

/// Copies the lower triangle over the upper, in strips that stay in the cache.
fn mirror<T: Copy>(mut matrix: MatMut<'_, T>) {
    const STRIP: usize = 16;
    let n = matrix.nrows();
    for top in (0..n).step_by(STRIP) {
        for column in top..n {
            for row in top..column.min(top + STRIP) {
                matrix[(row, column)] = matrix[(column, row)];
            }
        }
    }
}

impl<'a, F: Pod> Strided<'a, F> {
    fn matrix<T: Pod>(self) -> MatRef<'a, T> {
        let elements: &[T] = bytemuck::cast_slice(self.floats);
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        let reach = |length: usize, stride: usize| length.checked_sub(1)?.checked_mul(stride);
        let last = reach(rows, down).zip(reach(columns, across));
        let last = last.and_then(|(down, across)| down.checked_add(across));
        assert!(last.is_some_and(|last| last < elements.len()), "a matrix outruns its slice");
        // SAFETY: no stride is negative and the last element is in the slice, so all of them are.
        unsafe {
            MatRef::from_raw_parts(elements.as_ptr(), rows, columns, down as isize, across as isize)
        }
    }
}
