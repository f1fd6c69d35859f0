//! Views of memory that NumPy only lends for one inner loop of a ufunc.

use pyo3::prelude::*;

use crate::array::Array;
use crate::specialization::Outcome;

/// The base of such a view.
#[pyclass(frozen, module = "keelback._native")]
pub struct Loan;

#[inline]
pub fn is_loan(value: &Bound<'_, PyAny>) -> bool {
    Array::of(value).and_then(Array::base).is_some_and(|base| base.is_exact_instance_of::<Loan>())
}

/// Calls code that may keep its arrays, in an exception or a container, on copies of the loans.
#[cold]
pub fn with_copies<'py>(
    values: &[Bound<'py, PyAny>],
    call: impl FnOnce(&[Bound<'py, PyAny>]) -> Outcome<'py>,
) -> Outcome<'py> {
    let attempt = || {
        let copy = |it| if is_loan(it) { it.call_method1("copy", ("K",)) } else { Ok(it.clone()) };
        let copies = values.iter().map(copy).collect::<PyResult<Vec<_>>>()?;
        let outcome = call(&copies);
        for (value, copy) in values.iter().zip(&copies) {
            if is_loan(value) && Array::of(value).is_some_and(Array::is_writable) {
                value.set_item(value.py().Ellipsis(), copy)?;
            }
        }
        PyResult::Ok(outcome)
    };
    attempt().unwrap_or_else(|error| Outcome::Raised(error.into()))
}
