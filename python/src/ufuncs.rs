//! Real NumPy ufuncs whose loops are added on demand, and run by a dispatcher.
//!
//! Each has an owner in `keelback.ufuncs`. Its `_promote` picks the loop for some dtypes, and its
//! `_driver` is called with the length of each inner loop and a view of each operand.

use std::ffi::{CString, c_char, c_int, c_void};
use std::{mem, ptr, slice};

use numpy::npyffi::{self, PyUFuncObject, PyUFuncObject_fields};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule, PyTuple};
use pyo3::{IntoPyObjectExt, ffi, intern};
use smallvec::SmallVec;

use crate::array::{Array, View};
use crate::loans::Loan;
use crate::package;

type Object = *mut ffi::PyObject;

// The parts of NumPy 2's interface that the `numpy` crate lacks.
const NEW_UFUNC: usize = 42;
const ADD_LOOP: usize = 43;
const ADD_PROMOTER: usize = 44;
const NO_IDENTITY: c_int = -1;
const IDENTITY_VALUE: c_int = -3;
const REQUIRES_PYAPI: c_int = 1;
const NO_FLOATING_POINT_ERRORS: c_int = 2;
const IS_REORDERABLE: c_int = 8;
const REDUCTION_INITIAL_SLOT: c_int = 4;
const STRIDED_LOOP_SLOT: c_int = 5;

/// A generalized kernel may read what it writes, in any order, so overlapping operands are copied.
const UPDATED: u32 =
    npyffi::NPY_ITER_READWRITE | npyffi::NPY_ITER_UPDATEIFCOPY | npyffi::NPY_ITER_ALIGNED;
const OUTPUT: u32 =
    npyffi::NPY_ITER_ALLOCATE | npyffi::NPY_ITER_NO_BROADCAST | npyffi::NPY_ITER_NO_SUBTYPE;

type NewUfunc = unsafe extern "C" fn(
    *const c_void,
    *const c_void,
    *const c_char,
    c_int,
    c_int,
    c_int,
    c_int,
    *const c_char,
    *const c_char,
    c_int,
    *const c_char,
    Object,
) -> Object;
type AddLoop = unsafe extern "C" fn(Object, *const MethodSpec) -> c_int;
type AddPromoter = unsafe extern "C" fn(Object, Object, Object) -> c_int;

#[repr(C)]
struct MethodSpec {
    name: *const c_char,
    nin: c_int,
    nout: c_int,
    casting: c_int,
    flags: c_int,
    dtypes: *const Object,
    slots: *const ffi::PyType_Slot,
}

#[repr(C)]
struct MethodContext {
    caller: Object,
    method: Object,
    descriptors: *const Object,
}

/// A ufunc with no loops yet. `writable` says which operands its kernel may write to.
#[pyfunction]
pub fn new_ufunc<'py>(
    owner: &Bound<'py, PyAny>,
    name: &str,
    nin: c_int,
    writable: Vec<bool>,
    layout: Option<&str>,
    identity: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, nargs) = (owner.py(), writable.len());
    let name = PyBytes::new(py, CString::new(name)?.as_bytes_with_nul());
    let layout = layout.map(CString::new).transpose()?;
    let kept = (owner, &name, PyTuple::new(py, &writable)?).into_bound_py_any(py)?;
    let any_dtypes = PyTuple::new(py, writable.iter().map(|_| py.None()))?;
    // SAFETY: these are the types of the table's entries. NumPy copies the layout, and borrows the
    // name, which `obj` keeps. It visits and releases `obj`, but only tracks ufuncs that have one.
    unsafe {
        let new: NewUfunc = mem::transmute(entry(py, NEW_UFUNC)?);
        let add_promoter: AddPromoter = mem::transmute(entry(py, ADD_PROMOTER)?);
        let ufunc = new(
            ptr::null(),
            ptr::null(),
            ptr::null(),
            0,
            nin,
            nargs as c_int - nin,
            if identity.is_none() { NO_IDENTITY } else { IDENTITY_VALUE },
            name.as_bytes().as_ptr().cast(),
            ptr::null(),
            0,
            layout.as_ref().map_or(ptr::null(), |layout| layout.as_ptr()),
            identity.as_ptr(),
        );
        let ufunc = Bound::from_owned_ptr_or_err(py, ufunc)?;
        let fields = &mut (*ufunc.as_ptr().cast::<PyUFuncObject>()).fields;
        fields.obj = kept.into_ptr();
        for index in (0..nargs).filter(|&index| layout.is_some() && writable[index]) {
            let output = if index < nin as usize { 0 } else { OUTPUT };
            *fields.op_flags.add(index) = UPDATED | output;
        }
        if ffi::PyObject_GC_IsTracked(ufunc.as_ptr()) == 0 {
            ffi::PyObject_GC_Track(ufunc.as_ptr().cast());
        }
        let promoter = ffi::PyCapsule_New(promote as _, c"numpy._ufunc_promoter".as_ptr(), None);
        let promoter = Bound::from_owned_ptr_or_err(py, promoter)?;
        checked(py, add_promoter(ufunc.as_ptr(), any_dtypes.as_ptr(), promoter.as_ptr()))?;
        Ok(ufunc)
    }
}

/// Adds the loop for these dtypes, one for each operand of a ufunc that [`new_ufunc`] made.
#[pyfunction]
pub fn add_loop(
    ufunc: &Bound<'_, PyAny>,
    dtypes: Vec<Bound<'_, PyAny>>,
    is_reorderable: bool,
) -> PyResult<()> {
    let py = ufunc.py();
    let classes: Vec<Object> = dtypes.iter().map(|dtype| dtype.get_type_ptr().cast()).collect();
    let (nin, nout): (c_int, c_int) =
        (ufunc.getattr("nin")?.extract()?, ufunc.getattr("nout")?.extract()?);
    if ufunc_owner(ufunc)?.is_none() || classes.len() != (nin + nout) as usize {
        return Err(PyTypeError::new_err("expected one of Keelback's ufuncs, and its dtypes"));
    }
    let slots = [
        ffi::PyType_Slot { slot: STRIDED_LOOP_SLOT, pfunc: run_loop as _ },
        ffi::PyType_Slot { slot: REDUCTION_INITIAL_SLOT, pfunc: write_identity as _ },
        ffi::PyType_Slot { slot: 0, pfunc: ptr::null_mut() },
    ];
    // Vector code sets the processor's flags for lanes that it then discards.
    let flags = REQUIRES_PYAPI | NO_FLOATING_POINT_ERRORS;
    let spec = MethodSpec {
        name: c"keelback".as_ptr(),
        nin,
        nout,
        casting: 0,
        flags: if is_reorderable { flags | IS_REORDERABLE } else { flags },
        dtypes: classes.as_ptr(),
        slots: slots.as_ptr(),
    };
    // SAFETY: that is the entry's type. NumPy checks the classes, and copies what it needs.
    unsafe {
        let add: AddLoop = mem::transmute(entry(py, ADD_LOOP)?);
        checked(py, add(ufunc.as_ptr(), &raw const spec))
    }
}

/// The owner that [`new_ufunc`] was given, if it made this object.
#[pyfunction]
pub fn ufunc_owner<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = object.py();
    if !object.get_type().is(package::find(py, "numpy.ufunc")?) {
        return Ok(None);
    }
    // SAFETY: it is a ufunc, which owns its `obj`.
    let kept = unsafe { Bound::from_borrowed_ptr_or_opt(py, fields(object.as_ptr()).obj) };
    let owner = kept.and_then(|kept| kept.cast_into::<PyTuple>().ok()?.get_item(0).ok());
    let class = package::find(py, "keelback.ufuncs.Ufunc")?;
    Ok(owner.filter(|owner| owner.is_instance(&class).unwrap_or(false)))
}

fn entry(py: Python<'_>, index: usize) -> PyResult<*const c_void> {
    let table = py.import("numpy._core._multiarray_umath")?.getattr("_UFUNC_API")?;
    let table = table.cast_into::<PyCapsule>()?.pointer_checked(None)?;
    // SAFETY: NumPy 2's table has the entries named above.
    Ok(unsafe { *table.as_ptr().cast::<*const c_void>().add(index) })
}

fn checked(py: Python<'_>, status: c_int) -> PyResult<()> {
    if status < 0 { Err(PyErr::fetch(py)) } else { Ok(()) }
}

/// # Safety
/// `ufunc` is one, and outlives the result.
unsafe fn fields<'a>(ufunc: Object) -> &'a PyUFuncObject_fields {
    // SAFETY: the caller's promise.
    unsafe { &(*ufunc.cast::<PyUFuncObject>()).fields }
}

/// Serves one of NumPy's calls, with the tuple that [`new_ufunc`] kept. An error gives -1.
///
/// # Safety
/// `ufunc` is one that [`new_ufunc`] made.
unsafe fn serve(
    ufunc: Object,
    action: impl FnOnce(&Bound<'_, PyTuple>) -> PyResult<c_int>,
) -> c_int {
    Python::attach(|py| {
        // SAFETY: such a ufunc owns a tuple.
        let kept = unsafe { Bound::from_borrowed_ptr(py, fields(ufunc).obj).cast_into_unchecked() };
        action(&kept).unwrap_or_else(|error| {
            error.restore(py);
            -1
        })
    })
}

unsafe extern "C" fn promote(
    ufunc: Object,
    operands: *const Object,
    fixed: *const Object,
    chosen: *mut Object,
) -> c_int {
    // SAFETY: NumPy passes our ufunc and, for each operand, a DType class or null. It takes a
    // reference to each class that is chosen.
    unsafe {
        serve(ufunc, |kept| {
            let (py, nargs) = (kept.py(), fields(ufunc).nargs as usize);
            let tuple = |classes| {
                let classes: &[Object] = slice::from_raw_parts(classes, nargs);
                PyTuple::new(py, classes.iter().map(|&it| Bound::from_borrowed_ptr_or_opt(py, it)))
            };
            let dtypes =
                kept.get_item(0)?.call_method1("_promote", (tuple(operands)?, tuple(fixed)?))?;
            let dtypes = (0..nargs).map(|index| dtypes.get_item(index));
            for (index, dtype) in dtypes.collect::<PyResult<Vec<_>>>()?.iter().enumerate() {
                *chosen.add(index) = dtype.get_type().into_ptr();
            }
            Ok(0)
        })
    }
}

unsafe extern "C" fn write_identity(
    context: *const MethodContext,
    _is_empty: u8,
    initial: *mut u8,
) -> c_int {
    // SAFETY: NumPy passes a context of our ufunc's, and room for one element of its first operand.
    unsafe {
        serve((*context).caller, |kept| {
            let py = kept.py();
            let identity = kept.get_item(0)?.getattr("identity")?;
            if identity.is_none() {
                return Ok(0);
            }
            let dtype = Bound::from_borrowed_ptr(py, *(*context).descriptors);
            let element = package::find(py, "numpy.array")?.call1((identity,))?;
            let bytes = element.call_method1("astype", (&dtype,))?.call_method0("tobytes")?;
            let size: usize = dtype.getattr("itemsize")?.extract()?;
            slice::from_raw_parts_mut(initial, size)
                .copy_from_slice(bytes.cast::<PyBytes>()?.as_bytes());
            Ok(1)
        })
    }
}

/// An operand that stays in one place is given no outer axis.
unsafe extern "C" fn run_loop(
    context: *const MethodContext,
    data: *const *mut c_char,
    lengths: *const isize,
    steps: *const isize,
    _: *mut c_void,
) -> c_int {
    // SAFETY: NumPy passes a context of our ufunc's. The lengths and steps are those of the outer
    // loop, then of the core axes, and describe memory that is valid until this returns.
    unsafe {
        let ufunc = fields((*context).caller);
        serve((*context).caller, |kept| {
            let (py, nargs, count) = (kept.py(), ufunc.nargs as usize, *lengths);
            if count == 0 {
                return Ok(0);
            }
            let writable = kept.get_item(2)?.cast_into::<PyTuple>()?;
            // An element-wise kernel never sees the views, so it cannot keep them.
            let base = match ufunc.core_signature.is_null() {
                true => kept.clone().into_any(),
                false => Loan.into_bound_py_any(py)?,
            };
            let mut arguments = vec![count.into_bound_py_any(py)?];
            for (index, writable) in writable.iter().enumerate() {
                let outer = (*steps.add(index) != 0).then_some((count, *steps.add(index)));
                let core = if ufunc.core_enabled == 0 {
                    0..0
                } else {
                    let first = *ufunc.core_offsets.add(index) as usize;
                    first..first + *ufunc.core_num_dims.add(index) as usize
                };
                let core = core.map(|axis| {
                    let dimension = *ufunc.core_dim_ixs.add(axis) as usize;
                    (*lengths.add(1 + dimension), *steps.add(nargs + axis))
                });
                let (shape, strides): (SmallVec<_>, SmallVec<_>) =
                    outer.into_iter().chain(core).unzip();
                let view = View {
                    dtype: Bound::from_borrowed_ptr(py, *(*context).descriptors.add(index)),
                    address: (*data.add(index)).expose_provenance(),
                    shape,
                    strides,
                    writable: writable.is_truthy()?,
                };
                arguments.push(Array::over(&view, base.clone())?.into_object());
            }
            let driver = kept.get_item(0)?.getattr(intern!(py, "_driver"))?;
            driver.call1(PyTuple::new(py, arguments)?).map(|_| 0)
        })
    }
}
