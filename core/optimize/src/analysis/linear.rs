//! Sums of multiples of `i64` values, which are called the form's *atoms*.

use keelback_ir::Value;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// Sorted by atom, with no zero factor.
    pub terms: SmallVec<[(Value, i64); 3]>,
    pub constant: i128,
}

impl Linear {
    /// Keeps every operation on forms constant-time.
    const MAX_TERMS: usize = 8;

    pub fn constant(constant: impl Into<i128>) -> Self {
        Self { terms: SmallVec::new(), constant: constant.into() }
    }

    pub fn atom(atom: Value) -> Self {
        Self { terms: smallvec![(atom, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn factor(&self, atom: Value) -> i64 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    pub fn without(mut self, atom: Value) -> Self {
        self.terms.retain(|term| term.0 != atom);
        self
    }

    pub fn plus(mut self, constant: i128) -> Self {
        self.constant += constant;
        self
    }

    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus_multiple(other, -1)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        Self::default().plus_multiple(self, factor)
    }

    /// `self + other * factor`, unless it has too many terms or too large numbers.
    pub fn plus_multiple(mut self, other: &Self, factor: i64) -> Option<Self> {
        self.constant = other.constant.checked_mul(factor.into())?.checked_add(self.constant)?;
        for &(atom, own) in &other.terms {
            let added = own.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.checked_add(added)?,
                Err(at) => self.terms.insert(at, (atom, added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        let fits = self.constant.unsigned_abs() < 1 << 100
            && self.terms.len() <= Self::MAX_TERMS
            && self.terms.iter().all(|term| term.1 != i64::MIN);
        fits.then_some(self)
    }
}
