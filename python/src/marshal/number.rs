//! Numbers, between Python objects and leaves.

use keelback_runtime::Word;
use keelback_types::{DType, Number, NumberKind};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};

use crate::array;

/// The second is zero unless the number is complex.
pub type Leaves = [Word; 2];

/// The type and the leaves of a Python number or a NumPy scalar, if it has them.
#[inline(always)]
pub fn read(object: &Bound<'_, PyAny>) -> Option<(Number, Leaves)> {
    if let Ok(float) = object.cast_exact::<PyFloat>() {
        Some((Number::FLOAT, [float.value().to_bits(), 0]))
    } else if object.is_exact_instance_of::<PyInt>() {
        let mut overflow = 0;
        // SAFETY: the object is an int, so this raises nothing.
        let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
        if overflow == 0 { Some((Number::INT, [value as Word, 0])) } else { read_other(object) }
    } else {
        read_other(object)
    }
}

fn read_other(object: &Bound<'_, PyAny>) -> Option<(Number, Leaves)> {
    if let Ok(truth) = object.cast_exact::<PyBool>() {
        return Some((Number::BOOL, [truth.is_true().into(), 0]));
    }
    if let Ok(complex) = object.cast_exact::<PyComplex>() {
        return Some((Number::COMPLEX, [complex.real().to_bits(), complex.imag().to_bits()]));
    }
    if object.is_exact_instance_of::<PyInt>() {
        return Some((Number::python(DType::UINT64), [object.extract().ok()?, 0]));
    }
    let dtype = array::scalar_dtype(object.py(), object.get_type_ptr())?;
    let size = usize::from(dtype.part().bytes);
    // SAFETY: NumPy's interface puts a scalar's value right after its object header.
    let bytes = unsafe {
        std::slice::from_raw_parts(object.as_ptr().add(1).cast::<u8>(), dtype.bytes.into())
    };
    let mut leaves = [0; 2];
    for (leaf, part) in leaves.iter_mut().zip(bytes.chunks(size)) {
        let bits = part.iter().rev().fold(0, |bits, &byte| bits << 8 | Word::from(byte));
        *leaf = dtype.scalar().normalize(bits);
    }
    Some((Number::numpy(dtype), leaves))
}

/// Python's own bool, int, float or complex with this value.
#[inline]
pub fn object(py: Python<'_>, dtype: DType, leaves: Leaves) -> Bound<'_, PyAny> {
    match dtype.kind {
        NumberKind::Bool => PyBool::new(py, leaves[0] != 0).to_owned().into_any(),
        NumberKind::Unsigned => PyInt::new(py, leaves[0]).into_any(),
        NumberKind::Signed => PyInt::new(py, leaves[0] as i64).into_any(),
        NumberKind::Float => PyFloat::new(py, real(dtype, leaves[0])).into_any(),
        NumberKind::Complex => {
            let [re, im] = leaves.map(|leaf| real(dtype.part(), leaf));
            PyComplex::from_doubles(py, re, im).into_any()
        }
    }
}

/// Converts as a signature does: integers wrap.
pub fn convert(py: Python<'_>, from: DType, leaves: Leaves, to: DType) -> PyResult<Leaves> {
    let [re, im] = leaves.map(|leaf| real(from.part(), leaf));
    Ok(match to.kind {
        NumberKind::Bool => [(re != 0.0 || im != 0.0).into(), 0],
        NumberKind::Unsigned | NumberKind::Signed if from.kind < NumberKind::Float => {
            [to.scalar().normalize(leaves[0]), 0]
        }
        NumberKind::Unsigned | NumberKind::Signed => {
            // Python's own conversion, which refuses NaN and the infinities.
            let int = py.get_type::<PyInt>().call1((re,))?;
            [to.scalar().normalize(int.bitand(u64::MAX)?.extract()?), 0]
        }
        NumberKind::Float | NumberKind::Complex => [re, im].map(|part| match to.part().bytes {
            8 => part.to_bits(),
            4 => (part as f32).to_bits().into(),
            _ => half_bits(py, part).into(),
        }),
    })
}

#[inline]
fn real(dtype: DType, leaf: Word) -> f64 {
    match (dtype.kind, dtype.bytes) {
        (NumberKind::Float, 8) => f64::from_bits(leaf),
        (NumberKind::Float, 4) => f32::from_bits(leaf as u32).into(),
        // SAFETY: it reads two little-endian bytes.
        (NumberKind::Float, _) => unsafe {
            ffi::PyFloat_Unpack2(leaf.to_le_bytes().as_ptr().cast(), 1)
        },
        (NumberKind::Signed, _) => leaf as i64 as f64,
        _ => leaf as f64,
    }
}

fn half_bits(_gil: Python<'_>, value: f64) -> u16 {
    /// The least value that rounds to infinity, for which Python would raise.
    const TOO_LARGE: f64 = 65520.0;
    let value = if value.abs() >= TOO_LARGE { f64::INFINITY.copysign(value) } else { value };
    let mut bytes = [0_u8; 2];
    // SAFETY: it writes two little-endian bytes.
    unsafe { ffi::PyFloat_Pack2(value, bytes.as_mut_ptr().cast(), 1) };
    u16::from_le_bytes(bytes)
}
