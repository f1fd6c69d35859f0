//! The LU factorization with partial pivoting, and what follows from it.

use std::f64::consts::LN_2;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::lu::partial_pivoting as lu;
use faer::perm::PermRef;
use faer::{Mat, MatRef, Par, c64};

use crate::matrix::{Element, SMALL, copy, leading_power, scratch, store, zeros};
use crate::{Failure, Outcome, Stack, filled};

/// Calls a function that is generic over the [`Lu`] that suits its first argument, a [`Stack`].
macro_rules! by_method {
    ($function:ident($stack:ident $(, $argument:expr)*)) => {
        match ($stack.is_complex, $stack.rows <= SMALL) {
            (false, true) => $function::<f64, Plain<f64>>($stack $(, $argument)*),
            (true, true) => $function::<c64, Plain<c64>>($stack $(, $argument)*),
            (false, false) => $function::<f64, Blocked<f64>>($stack $(, $argument)*),
            (true, false) => $function::<c64, Blocked<c64>>($stack $(, $argument)*),
        }
    };
}

/// Solves `a @ x == b`. Either there is a `b` for each `a`, or one `a` serves them all.
#[inline(never)]
pub fn solve(a: Stack<'_>, b: Stack<'_>, x: &mut [f64]) -> Outcome {
    fn each<T: Element, L: Lu<T>>(a: Stack<'_>, b: Stack<'_>, x: &mut [f64]) -> Outcome {
        let mut lu = L::new(a.rows, b.columns)?;
        let mut matrices = a.matrices();
        let solutions = bytemuck::cast_slice_mut(x).chunks_exact_mut(b.rows * b.columns);
        for (b, x) in b.matrices().zip(solutions) {
            if let Some(a) = matrices.next() {
                lu.factor(a)?;
            }
            lu.solve(Some(b), x);
        }
        Ok(())
    }
    by_method!(each(a, b, x))
}

/// Every singular matrix gets an inverse of NaNs, and then the call fails.
#[inline(never)]
pub fn invert(a: Stack<'_>, inverses: &mut [f64]) -> Outcome {
    fn each<T: Element, L: Lu<T>>(a: Stack<'_>, inverses: &mut [f64]) -> Outcome {
        let mut lu = L::new(a.rows, a.rows)?;
        let mut outcome = Ok(());
        let inverses = bytemuck::cast_slice_mut(inverses).chunks_exact_mut(a.rows * a.rows);
        for (matrix, inverse) in a.matrices().zip(inverses) {
            if lu.factor(matrix).is_ok() {
                lu.solve(None, inverse);
            } else {
                inverse.fill(T::from_complex(f64::NAN.into()));
                outcome = Err(Failure::Matrix);
            }
        }
        outcome
    }
    by_method!(each(a, inverses))
}

/// Gives determinants, or if there is room for `logarithms`, their signs and those.
#[inline(never)]
pub fn determinant(a: Stack<'_>, values: &mut [f64], logarithms: &mut [f64]) -> Outcome {
    fn each<T: Element, L: Lu<T>>(a: Stack<'_>, values: &mut [f64], logs: &mut [f64]) -> Outcome {
        let mut lu = L::new(a.rows, 0)?;
        let values: &mut [T] = bytemuck::cast_slice_mut(values);
        for (place, matrix) in a.matrices().enumerate() {
            let (fraction, exponent) = match lu.factor(matrix) {
                Ok(swaps) => scaled_product((0..a.rows).map(|k| lu.pivot(k)), swaps),
                Err(_) => (c64::ZERO, 0),
            };
            values[place] = T::from_complex(if let Some(logarithm) = logs.get_mut(place) {
                let size = fraction.norm();
                *logarithm = size.ln() + f64::from(exponent) * LN_2;
                match size {
                    0.0 => c64::ZERO,
                    _ if T::IS_REAL && fraction.re < 0.0 => -c64::ONE,
                    _ if T::IS_REAL => c64::ONE,
                    _ => fraction / size,
                }
            } else {
                c64::new(libm::scalbn(fraction.re, exponent), libm::scalbn(fraction.im, exponent))
            });
        }
        Ok(())
    }
    by_method!(each(a, values, logarithms))
}

/// A fraction and a power of two, so that no partial product overflows. Each swap flips the sign.
fn scaled_product<T: Element>(pivots: impl Iterator<Item = T>, swaps: usize) -> (c64, i32) {
    let split = |x: T, exponent: i32| {
        if (1e-100..1e100).contains(&x.size()) {
            return (x, exponent);
        }
        let power = leading_power(x.size());
        (x.times(power.recip()), exponent.saturating_add(libm::ilogb(power)))
    };
    let sign = T::one_impl().times(if swaps.is_multiple_of(2) { 1.0 } else { -1.0 });
    let (fraction, exponent) = pivots.fold((sign, 0), |(fraction, exponent), pivot| {
        let (pivot, exponent) = split(pivot, exponent);
        split(fraction * pivot, exponent)
    });
    (fraction.complex(), exponent)
}

/// A factorization whose storage serves one matrix after another.
trait Lu<T>: Sized {
    fn new(n: usize, right_sides: usize) -> Outcome<Self>;

    /// Returns how many times rows were swapped. Fails if a pivot is exactly zero.
    fn factor(&mut self, a: MatRef<'_, T>) -> Outcome<usize>;

    fn pivot(&self, k: usize) -> T;

    /// Solves for `b`, or else for the identity. `x` is in C order.
    fn solve(&mut self, b: Option<MatRef<'_, T>>, x: &mut [T]);
}

struct Blocked<T> {
    factors: Mat<T>,
    order: Vec<usize>,
    inverse_order: Vec<usize>,
    solution: Mat<T>,
    scratch: MemBuffer,
}

impl<T: Element> Lu<T> for Blocked<T> {
    fn new(n: usize, right_sides: usize) -> Outcome<Self> {
        Ok(Self {
            factors: zeros(n, n)?,
            order: filled(n, 0)?,
            inverse_order: filled(n, 0)?,
            solution: zeros(n, right_sides)?,
            scratch: scratch(&[
                lu::factor::lu_in_place_scratch::<usize, T>(n, n, Par::Seq, Default::default()),
                lu::solve::solve_in_place_scratch::<usize, T>(n, right_sides, Par::Seq),
            ])?,
        })
    }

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
        let is_singular = (0..a.nrows()).any(|k| self.pivot(k).size() == 0.0);
        if is_singular { Err(Failure::Matrix) } else { Ok(info.transposition_count) }
    }

    fn pivot(&self, k: usize) -> T {
        self.factors[(k, k)]
    }

    fn solve(&mut self, b: Option<MatRef<'_, T>>, x: &mut [T]) {
        let (factors, stack) = (self.factors.as_ref(), MemStack::new(&mut self.scratch));
        let order = PermRef::new_checked(&self.order, &self.inverse_order, self.order.len());
        let mut solution = self.solution.as_mut();
        if let Some(b) = b {
            copy(solution.as_mut(), b);
            lu::solve::solve_in_place(factors, factors, order, solution, Par::Seq, stack);
        } else {
            lu::inverse::inverse(solution, factors, factors, order, Par::Seq, stack);
        }
        store(bytemuck::cast_slice_mut(x), 0, self.solution.as_ref());
    }
}

/// Gaussian elimination by rows, with no allocation.
struct Plain<T> {
    n: usize,
    factors: [[T; SMALL]; SMALL],
    order: [usize; SMALL],
}

impl<T: Element> Lu<T> for Plain<T> {
    fn new(n: usize, _: usize) -> Outcome<Self> {
        Ok(Self { n, factors: [[T::zeroed(); SMALL]; SMALL], order: [0; SMALL] })
    }

    fn factor(&mut self, a: MatRef<'_, T>) -> Outcome<usize> {
        let n = self.n;
        let rows = &mut self.factors[..n];
        for (i, row) in rows.iter_mut().enumerate() {
            row[..n].iter_mut().enumerate().for_each(|(j, x)| *x = a[(i, j)]);
        }
        self.order = std::array::from_fn(|k| k);
        let mut swaps = 0;
        for k in 0..n {
            let larger =
                |i: usize, j: usize| if rows[j][k].size() > rows[i][k].size() { j } else { i };
            let best = (k + 1..n).fold(k, larger);
            if best != k {
                rows.swap(k, best);
                self.order.swap(k, best);
                swaps += 1;
            }
            let (above, below) = rows.split_at_mut(k + 1);
            let top = &above[k];
            if top[k].size() == 0.0 {
                return Err(Failure::Matrix);
            }
            for row in below {
                let factor = row[k].over(top[k]);
                row[k] = factor;
                subtract(&mut row[k + 1..n], factor, &top[k + 1..n]);
            }
        }
        Ok(swaps)
    }

    fn pivot(&self, k: usize) -> T {
        self.factors[k][k]
    }

    fn solve(&mut self, b: Option<MatRef<'_, T>>, x: &mut [T]) {
        let (n, width) = (self.n, x.len() / self.n);
        let rows = &self.factors[..n];
        for (i, row) in rows.iter().enumerate() {
            let (solved, rest) = x.split_at_mut(i * width);
            let (own, from) = (&mut rest[..width], self.order[i]);
            for (j, x) in own.iter_mut().enumerate() {
                let unit = if from == j { T::one_impl() } else { T::zeroed() };
                *x = b.map_or(unit, |b| b[(from, j)]);
            }
            eliminate(own, &row[..i], solved);
        }
        for (i, row) in rows.iter().enumerate().rev() {
            let (own, solved) = x[i * width..].split_at_mut(width);
            eliminate(own, &row[i + 1..n], solved);
            own.iter_mut().for_each(|x| *x = x.over(row[i]));
        }
    }
}

/// Subtracts these multiples of the solved rows.
fn eliminate<T: Element>(row: &mut [T], factors: &[T], solved: &[T]) {
    if let [x] = row {
        *x = factors.iter().zip(solved).fold(*x, |rest, (&factor, &y)| rest - factor * y);
    } else {
        for (k, &factor) in factors.iter().enumerate() {
            subtract(row, factor, &solved[k * row.len()..]);
        }
    }
}

fn subtract<T: Element>(row: &mut [T], factor: T, other: &[T]) {
    row.iter_mut().zip(other).for_each(|(x, &y)| *x -= factor * y);
}
