//! NumPy's arrays, dtypes and scalar classes, through its C interface.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::OnceLock;
use std::{ptr, slice};

use keelback_types::{DType, NumberKind, Order};
use numpy::npyffi::{self, NpyTypes, PY_ARRAY_API, PyArray_Descr, PyArrayObject};
use pyo3::ffi;
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::package;

/// NumPy's number for each type that compiled code has.
const TYPE_NUMBERS: [(c_int, DType); 16] = {
    use NumberKind::*;
    const LONG: u8 = size_of::<std::ffi::c_long>() as u8;
    [
        (12, DType::FLOAT64),
        (7, DType::new(Signed, LONG)),
        (11, DType::new(Float, 4)),
        (5, DType::new(Signed, 4)),
        (0, DType::BOOL),
        (2, DType::UINT8),
        (15, DType::COMPLEX128),
        (8, DType::new(Unsigned, LONG)),
        (6, DType::new(Unsigned, 4)),
        (1, DType::new(Signed, 1)),
        (3, DType::new(Signed, 2)),
        (4, DType::new(Unsigned, 2)),
        (9, DType::INT64),
        (10, DType::UINT64),
        (14, DType::new(Complex, 8)),
        (23, DType::FLOAT16),
    ]
};

/// The addresses of NumPy's classes.
struct Classes {
    array: usize,
    dtype: usize,
    scalars: [(usize, DType); 16],
}

/// `None` until the program imports NumPy, as until then no object can be one of NumPy's.
#[inline]
fn classes(py: Python<'_>) -> Option<&'static Classes> {
    static CLASSES: OnceLock<Classes> = OnceLock::new();
    CLASSES.get().or_else(|| {
        package::imported(py, "numpy")?;
        // SAFETY: NumPy is imported, and its built-in dtypes and classes live for ever.
        let classes = unsafe {
            let scalar = |number| (*PY_ARRAY_API.PyArray_DescrFromType(py, number)).fields.typeobj;
            Classes {
                array: npyffi::get_type_object(py, NpyTypes::PyArray_Type).addr(),
                dtype: npyffi::get_type_object(py, NpyTypes::PyArrayDescr_Type).addr(),
                scalars: TYPE_NUMBERS.map(|(number, dtype)| (scalar(number).addr(), dtype)),
            }
        };
        Some(CLASSES.get_or_init(|| classes))
    })
}

fn is_instance(object: &Bound<'_, PyAny>, class: usize) -> bool {
    // SAFETY: `class` is the address of one of `Classes`.
    unsafe { ffi::PyObject_TypeCheck(object.as_ptr(), class as *mut ffi::PyTypeObject) != 0 }
}

/// The dtype of which `class` is the scalar class.
#[inline]
pub fn scalar_dtype(py: Python<'_>, class: *mut ffi::PyTypeObject) -> Option<DType> {
    let scalars = &classes(py)?.scalars;
    scalars.iter().find(|(address, _)| *address == class.addr()).map(|(_, dtype)| *dtype)
}

pub fn is_dtype(object: &Bound<'_, PyAny>) -> bool {
    classes(object.py()).is_some_and(|classes| is_instance(object, classes.dtype))
}

/// The number type that a `numpy.dtype` object stands for, if compiled code has it.
pub fn as_dtype(object: &Bound<'_, PyAny>) -> Option<DType> {
    is_dtype(object).then_some(())?;
    // SAFETY: the object is a dtype.
    described(unsafe { &*object.as_ptr().cast() })
}

#[inline]
fn described(descriptor: &PyArray_Descr) -> Option<DType> {
    let swapped = if cfg!(target_endian = "little") { b'>' } else { b'<' };
    let entry = TYPE_NUMBERS.iter().find(|(number, _)| *number == descriptor.fields.type_num)?;
    (descriptor.fields.byteorder as u8 != swapped).then_some(entry.1)
}

/// The `numpy.dtype` object.
pub fn dtype_object(py: Python<'_>, dtype: DType) -> PyResult<Bound<'_, PyAny>> {
    if classes(py).is_none() {
        py.import("numpy")?;
    }
    let entry = TYPE_NUMBERS.iter().find(|entry| entry.1 == dtype);
    let number = entry.expect("NumPy has every dtype").0;
    // SAFETY: NumPy is imported, and returns a new reference.
    unsafe {
        Bound::from_owned_ptr_or_err(py, PY_ARRAY_API.PyArray_DescrFromType(py, number).cast())
    }
}

/// An instance of `numpy.ndarray`, or of a subclass.
#[repr(transparent)]
#[derive(Clone)]
pub struct Array<'py>(Bound<'py, PyAny>);

impl<'py> Array<'py> {
    #[inline]
    pub fn of<'a>(object: &'a Bound<'py, PyAny>) -> Option<&'a Self> {
        // SAFETY: `Array` is a transparent wrapper.
        let array = unsafe { &*ptr::from_ref(object).cast::<Self>() };
        is_instance(object, classes(object.py())?.array).then_some(array)
    }

    /// A new array of these bytes.
    pub fn copy_of(py: Python<'py>, bytes: &[u8]) -> PyResult<Self> {
        // SAFETY: given no data, NumPy allocates room for this many bytes.
        unsafe {
            let array = Self::new(
                dtype_object(py, DType::UINT8)?,
                &[bytes.len() as isize],
                ptr::null(),
                0,
                0,
            )?;
            array.fields().data.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(array)
        }
    }

    /// A new array over memory that `base` keeps alive.
    ///
    /// # Safety
    /// The view's elements are in this process, and are valid for as long as `base` lives.
    pub unsafe fn over(view: &View<'py>, base: Bound<'py, PyAny>) -> PyResult<Self> {
        let py = base.py();
        let flags = if view.writable { npyffi::NPY_ARRAY_WRITEABLE } else { 0 };
        // SAFETY: the caller vouches for the memory. NumPy takes over the reference to `base`.
        unsafe {
            let array = Self::new(
                view.dtype.clone(),
                &view.shape,
                view.strides.as_ptr(),
                view.address,
                flags,
            )?;
            match PY_ARRAY_API.PyArray_SetBaseObject(py, array.0.as_ptr().cast(), base.into_ptr()) {
                0 => Ok(array),
                _ => Err(PyErr::fetch(py)),
            }
        }
    }

    unsafe fn new(
        descriptor: Bound<'py, PyAny>,
        shape: &[isize],
        strides: *const isize,
        address: usize,
        flags: c_int,
    ) -> PyResult<Self> {
        let py = descriptor.py();
        // SAFETY: NumPy takes over the descriptor, and only reads the shape and the strides.
        unsafe {
            let array = PY_ARRAY_API.PyArray_NewFromDescr(
                py,
                npyffi::get_type_object(py, NpyTypes::PyArray_Type),
                descriptor.into_ptr().cast(),
                shape.len() as c_int,
                shape.as_ptr().cast_mut(),
                strides.cast_mut(),
                ptr::with_exposed_provenance_mut(address),
                flags,
                ptr::null_mut(),
            );
            Bound::from_owned_ptr_or_err(py, array).map(Self)
        }
    }

    pub fn object(&self) -> &Bound<'py, PyAny> {
        &self.0
    }

    pub fn into_object(self) -> Bound<'py, PyAny> {
        self.0
    }

    #[inline]
    fn fields(&self) -> &npyffi::PyArrayObject_fields {
        // SAFETY: the object is an array.
        unsafe { &(*self.0.as_ptr().cast::<PyArrayObject>()).fields }
    }

    #[inline]
    pub fn is_subclass(&self) -> bool {
        classes(self.0.py()).is_none_or(|classes| classes.array != self.0.get_type_ptr().addr())
    }

    pub fn dtype_object(&self) -> Bound<'py, PyAny> {
        // SAFETY: an array owns its descriptor.
        unsafe { Bound::from_borrowed_ptr(self.0.py(), self.fields().descr.cast()) }
    }

    /// `None` unless it is a number type that compiled code has.
    #[inline]
    pub fn dtype(&self) -> Option<DType> {
        // SAFETY: an array owns its descriptor.
        described(unsafe { &*self.fields().descr })
    }

    /// What keeps its memory alive, unless it owns that.
    #[inline]
    pub fn base(&self) -> Option<Borrowed<'_, 'py, PyAny>> {
        // SAFETY: an array owns its base.
        unsafe { Borrowed::from_ptr_or_opt(self.0.py(), self.fields().base) }
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.fields().data.expose_provenance()
    }

    #[inline]
    pub fn shape(&self) -> &[isize] {
        self.per_axis(self.fields().dimensions)
    }

    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.per_axis(self.fields().strides)
    }

    #[inline]
    fn per_axis(&self, values: *const isize) -> &[isize] {
        match self.fields().nd {
            0 => &[],
            // SAFETY: an array owns one length and one stride for each axis.
            rank => unsafe { slice::from_raw_parts(values, rank as usize) },
        }
    }

    #[inline]
    pub fn order(&self) -> Order {
        match self.fields().flags {
            flags if flags & npyffi::NPY_ARRAY_C_CONTIGUOUS != 0 => Order::C,
            flags if flags & npyffi::NPY_ARRAY_F_CONTIGUOUS != 0 => Order::F,
            _ => Order::Any,
        }
    }

    #[inline]
    pub fn is_writable(&self) -> bool {
        self.fields().flags & npyffi::NPY_ARRAY_WRITEABLE != 0
    }

    /// Whether the view has the same elements in the same places, with the same access.
    pub fn is(&self, view: &View<'py>) -> bool {
        let mut strides = self.strides().iter().zip(&view.strides).zip(&view.shape);
        (self.address(), self.shape()) == (view.address, &view.shape)
            && self.is_writable() == view.writable
            && (self.dtype_object().is(&view.dtype)
                || view.dtype.eq(self.dtype_object()).unwrap_or(false))
            && (view.is_empty() || strides.all(|((a, b), &length)| a == b || length == 1))
    }

    pub fn view(&self) -> View<'py> {
        View {
            dtype: self.dtype_object(),
            address: self.address(),
            shape: self.shape().into(),
            strides: self.strides().into(),
            writable: self.is_writable(),
        }
    }
}

/// Where an array's elements are, in this process or in a guest.
#[derive(Clone)]
pub struct View<'py> {
    /// A `numpy.dtype`.
    pub dtype: Bound<'py, PyAny>,
    pub address: usize,
    pub shape: SmallVec<[isize; 4]>,
    pub strides: SmallVec<[isize; 4]>,
    pub writable: bool,
}

impl View<'_> {
    pub fn item_size(&self) -> usize {
        // SAFETY: the object is a dtype.
        unsafe { npyffi::PyDataType_ELSIZE(self.dtype.py(), self.dtype.as_ptr().cast()) as usize }
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The addresses from the lowest element to the end of the highest. `None` if they wrap.
    pub fn extent(&self) -> Option<Range<usize>> {
        if self.is_empty() {
            return Some(self.address..self.address);
        }
        let mut extent = self.address..self.address.checked_add(self.item_size())?;
        for (length, &stride) in self.shape.iter().zip(&self.strides) {
            let end = if stride < 0 { &mut extent.start } else { &mut extent.end };
            *end = end.checked_add_signed(length.checked_sub(1)?.checked_mul(stride)?)?;
        }
        Some(extent)
    }

    /// Visits runs of addresses that together hold all the elements, and nothing else.
    pub fn for_each_run(&self, visit: &mut impl FnMut(Range<usize>)) {
        fn walk(axes: &[(usize, usize)], run: Range<usize>, visit: &mut impl FnMut(Range<usize>)) {
            match axes {
                [] => visit(run),
                [(stride, length), rest @ ..] if *stride <= run.len() => {
                    walk(rest, run.start..run.end + (length - 1) * stride, visit);
                }
                [rest @ .., (stride, length)] => (0..*length).for_each(|index| {
                    walk(rest, run.start + index * stride..run.end + index * stride, visit);
                }),
            }
        }
        let Some(extent) = self.extent().filter(|extent| !extent.is_empty()) else { return };
        let axes = self.strides.iter().zip(&self.shape);
        let mut axes: Vec<_> = axes.map(|(by, &n)| (by.unsigned_abs(), n as usize)).collect();
        axes.sort_unstable();
        walk(&axes, extent.start..extent.start + self.item_size(), visit);
    }
}
