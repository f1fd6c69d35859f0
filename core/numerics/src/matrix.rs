//! Moving matrices between slices and `faer`'s working storage.

use bytemuck::Pod;
use faer::dyn_stack::{MemBuffer, StackReq};
use faer::traits::ComplexField;
use faer::{Mat, MatMut, MatRef, c64};

use crate::{Failure, Outcome, Stack};

/// Up to this side, plain loops finish before `faer` has its working memory.
pub(crate) const SMALL: usize = 12;

/// `f64` or `c64`.
pub(crate) trait Element: ComplexField<Real = f64> + Pod {
    fn complex(self) -> c64;

    /// A real type keeps the real part.
    fn from_complex(z: c64) -> Self;

    /// Within a small factor of the magnitude, which it is quicker to find than. NaN stays NaN.
    fn size(self) -> f64;

    fn over(self, divisor: Self) -> Self;

    fn times(self, factor: f64) -> Self {
        Self::from_complex(self.complex() * factor)
    }
}

impl Element for f64 {
    fn complex(self) -> c64 {
        self.into()
    }

    fn from_complex(z: c64) -> Self {
        z.re
    }

    fn size(self) -> f64 {
        self.abs()
    }

    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

impl Element for c64 {
    fn complex(self) -> c64 {
        self
    }

    fn from_complex(z: c64) -> Self {
        z
    }

    fn size(self) -> f64 {
        if self.re.abs() >= self.im.abs() || self.re.is_nan() { self.re } else { self.im }.abs()
    }

    fn over(self, divisor: Self) -> Self {
        // Scaled, the divisor's squared magnitude neither overflows nor underflows.
        let scale = leading_power(divisor.size()).recip();
        self * scale / (divisor * scale)
    }
}

/// Calls a function that is generic over the [`Element`] of its first argument, a [`Stack`].
macro_rules! by_element {
    ($function:ident($stack:ident $(, $argument:expr)*)) => {
        match $stack.is_complex {
            true => $function::<faer::c64>($stack $(, $argument)*),
            false => $function::<f64>($stack $(, $argument)*),
        }
    };
}

pub(crate) use by_element;

impl<'a> Stack<'a> {
    pub(crate) fn matrices<T: Element>(self) -> impl Iterator<Item = MatRef<'a, T>> {
        let Self { floats, rows, columns, .. } = self;
        let matrices = bytemuck::cast_slice(floats).chunks_exact(rows * columns);
        matrices.map(move |elements| MatRef::from_row_major_slice(elements, rows, columns))
    }
}

/// Stores matrix number `place` of a stack of results.
pub(crate) fn store<T: Element>(results: &mut [f64], place: usize, matrix: MatRef<'_, T>) {
    let (rows, columns) = matrix.shape();
    let elements = &mut bytemuck::cast_slice_mut(results)[place * rows * columns..];
    let target = MatMut::from_row_major_slice_mut(&mut elements[..rows * columns], rows, columns);
    copy(target, matrix);
}

/// Changes between C and F order, in strips that stay in the cache.
pub(crate) fn copy<T: Element>(target: MatMut<'_, T>, source: MatRef<'_, T>) {
    const STRIP: usize = 32;
    let is_by_rows = target.row_stride() != 1;
    let (mut target, source) =
        if is_by_rows { (target.transpose_mut(), source.transpose()) } else { (target, source) };
    for top in (0..source.nrows()).step_by(STRIP) {
        let height = STRIP.min(source.nrows() - top);
        target.as_mut().subrows_mut(top, height).copy_from(source.subrows(top, height));
    }
}

pub(crate) fn zeros<T: Element>(rows: usize, columns: usize) -> Outcome<Mat<T>> {
    let mut matrix = Mat::new();
    matrix.try_reserve(rows, columns).map_err(|_| Failure::Memory)?;
    matrix.resize_with(rows, columns, |_, _| T::zeroed());
    Ok(matrix)
}

pub(crate) fn scratch(needs: &[StackReq]) -> Outcome<MemBuffer> {
    MemBuffer::try_new(StackReq::any_of(needs)).map_err(|_| Failure::Memory)
}

/// Makes `target` the Hermitian matrix that has the lower triangle of `source`, but leaves out its
/// upper triangle.
pub(crate) fn copy_lower<T: Element>(target: &mut Mat<T>, source: MatRef<'_, T>) {
    copy(target.as_mut(), source);
    for k in 0..source.ncols() {
        let column = target.col_as_slice_mut(k);
        column[..k].fill(T::zeroed());
        column[k] = T::from_complex(column[k].complex().re.into());
    }
}

/// Divides a finite matrix by the power of two that brings its largest element near 1, so that
/// iterations neither overflow nor underflow. Returns that power.
pub(crate) fn normalize<T: Element>(matrix: &mut Mat<T>) -> Outcome<f64> {
    let columns = 0..matrix.ncols();
    let elements = columns.clone().flat_map(|k| matrix.col_as_slice(k));
    // The bits of magnitudes are ordered as they are, with NaN above infinity.
    let largest = f64::from_bits(elements.map(|x| x.size().to_bits()).max().unwrap_or(0));
    if !largest.is_finite() {
        return Err(Failure::Matrix);
    }
    let scale = leading_power(largest);
    for k in columns {
        matrix.col_as_slice_mut(k).iter_mut().for_each(|x| *x = x.times(scale.recip()));
    }
    Ok(scale)
}

/// The greatest power of two in a finite magnitude, kept to those with a normal reciprocal.
pub(crate) fn leading_power(size: f64) -> f64 {
    f64::from_bits((size.to_bits() >> 52).clamp(1, 2045) << 52)
}
