//! Matrix products, decompositions and Fourier transforms, on one thread.
//!
//! No public function is generic, so `faer` and `rustfft` are compiled here once. Arrays are slices
//! of floats in C order, in which a complex number is two floats. A decomposition works on each
//! matrix of a stack in turn, in double precision. No axis may be empty.

mod eigen;
mod factor;
mod fourier;
mod lu;
mod matrix;
mod product;
mod singular;

pub use eigen::{eigen, hermitian_eigen};
pub use factor::{cholesky, qr};
pub use fourier::{Lines, transform_complex, transform_from_real, transform_to_real};
pub use lu::{determinant, invert, solve};
pub use product::{Strided, multiply_f32, multiply_f64};
pub use singular::svd;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The matrix is singular, not positive definite or not finite, whichever stops the algorithm.
    Matrix,
    Memory,
}

pub type Outcome<T = ()> = Result<T, Failure>;

/// Matrices of one shape, one after another.
#[derive(Clone, Copy)]
pub struct Stack<'a> {
    pub floats: &'a [f64],
    pub rows: usize,
    pub columns: usize,
    pub is_complex: bool,
}

fn filled<T: Clone>(len: usize, value: T) -> Outcome<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Failure::Memory)?;
    items.resize(len, value);
    Ok(items)
}
