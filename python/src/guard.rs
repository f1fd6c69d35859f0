//! What a compilation read from the live program, which is checked again on each call.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use keelback_runtime::Word;
use keelback_types::Type;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFunction, PyString, PyType};
use pyo3::{PyTraverseError, PyVisit, ffi};

use crate::classes::describe::Members;
use crate::objects::Objects;
use crate::parameters::{self, DefaultValue};
use crate::{marshal, typing};

pub struct Guard {
    pub key: Key,
    pub place: Place,
    pub expected: Expected,
}

/// Names a place across compilations: the address of what holds it, and its name there.
pub type Key = (usize, keelback_syntax::Name);

pub enum Expected {
    /// This object was compiled in, with this type and these leaves. An equal one will do.
    Constant(Py<PyAny>, Type, Vec<Word>),
    /// Only this object will do.
    Same(Py<PyAny>),
    /// The value is a hidden argument of this type.
    Argument(Type),
    /// The compilation failed on a value of this class, or on there being none.
    Unusable(Option<Py<PyType>>),
}

impl Guard {
    #[inline(always)]
    pub fn accepts(&self, value: Option<&Bound<'_, PyAny>>) -> bool {
        match (&self.expected, value) {
            (Expected::Constant(object, ..) | Expected::Same(object), Some(value))
                if value.is(object) =>
            {
                true
            }
            (Expected::Argument(ty), Some(value)) => typing::has_type(value, ty),
            (Expected::Constant(_, ty, leaves), Some(value)) => is_equal(value, ty, leaves),
            (Expected::Unusable(class), value) => {
                class.as_ref().map(Py::as_ptr) == value.map(|value| value.get_type_ptr().cast())
            }
            _ => false,
        }
    }

    #[inline(always)]
    pub fn holds(&self, py: Python<'_>) -> bool {
        let last_value = match &self.place {
            Place::Global { globals, builtins } => globals.last_value().and_then(|value| {
                if value.is_null() { builtins.last_value() } else { Some(value) }
            }),
            Place::Entry(entry) => entry.last_value(),
            _ => None,
        };
        let is_untouched = matches!(&self.expected, Expected::Constant(object, ..) | Expected::Same(object)
            if last_value == Some(object.as_ptr()));
        is_untouched || self.holds_when_read(py)
    }

    #[inline(never)]
    fn holds_when_read(&self, py: Python<'_>) -> bool {
        self.accepts(self.place.read(py).as_ref())
    }

    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        match &self.expected {
            Expected::Constant(object, ..) | Expected::Same(object) => visit.call(object)?,
            Expected::Unusable(class) => visit.call(class)?,
            Expected::Argument(_) => {}
        }
        match &self.place {
            Place::Global { globals, builtins } => {
                visit.call(&globals.dict).and_then(|()| visit.call(&builtins.dict))
            }
            Place::Members(members) => {
                visit.call(&members.class).and_then(|()| visit.call(&members.known))
            }
            Place::Entry(entry) => visit.call(&entry.dict),
            Place::Attribute(object, _) | Place::Cell(object) => visit.call(object),
            Place::Default(function, _) | Place::Code(function) => visit.call(function),
        }
    }
}

#[cold]
fn is_equal(value: &Bound<'_, PyAny>, ty: &Type, leaves: &[Word]) -> bool {
    Python::attach(|_| typing::constant_type(value, &mut Objects::default()))
        .is_ok_and(|found| found == *ty)
        && marshal::constant_leaves(value, ty).is_ok_and(|found| found == leaves)
}

/// Somewhere that a program can rebind.
pub enum Place {
    Global { globals: Entry, builtins: Entry },
    Entry(Entry),
    Attribute(Py<PyAny>, Py<PyString>),
    Cell(Py<PyAny>),
    Default(Py<PyFunction>, DefaultValue),
    Code(Py<PyFunction>),
    Members(Members),
}

impl Place {
    /// `None` if nothing is bound there.
    #[inline(always)]
    pub fn read<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        match self {
            Self::Global { globals, builtins } => globals.read(py).or_else(|| builtins.read(py)),
            Self::Entry(entry) => entry.read(py),
            Self::Attribute(object, name) => object.bind(py).getattr(name).ok(),
            // SAFETY: it is a cell, which gives a new reference, or null if it is empty.
            Self::Cell(cell) => unsafe {
                Bound::from_owned_ptr_or_opt(py, ffi::PyCell_Get(cell.as_ptr()))
            },
            Self::Default(function, default) => default.read(function.bind(py)),
            Self::Members(members) => members.read(py),
            Self::Code(function) => Some(parameters::code_of(function.bind(py)).to_owned()),
        }
    }
}

/// A key of a dict, with two shortcuts that are each several times faster than hashing.
pub struct Entry {
    dict: Py<PyDict>,
    key: Py<PyString>,
    /// The dict's version when it was last read, and the value then, or null. `None` from Python
    /// 3.14 on, where dicts have no versions.
    last_read: Option<Cell<(u64, *mut ffi::PyObject)>>,
    /// Where `PyDict_Next` found it. Past the end if the dict's key is another, equal string.
    last_seen: Cell<Option<isize>>,
}

/// A dict up to Python 3.13.
#[repr(C)]
struct VersionedDict {
    header: ffi::PyObject,
    len: isize,
    /// Changes whenever the dict does, and is never 0.
    version: u64,
    keys: *mut c_void,
    /// Null unless it is an instance's dict, whose values may change behind its back.
    shared_values: *mut c_void,
}

impl Entry {
    pub fn new(dict: Bound<'_, PyDict>, key: &str) -> Self {
        let py = dict.py();
        // SAFETY: that is a dict's layout in these versions.
        let is_versioned = py.version_info() < (3, 14)
            && unsafe { (*dict.as_ptr().cast::<VersionedDict>()).shared_values.is_null() };
        Self {
            dict: dict.unbind(),
            key: PyString::intern(py, key).unbind(),
            last_read: is_versioned.then(|| Cell::new((0, ptr::null_mut()))),
            last_seen: Cell::new(None),
        }
    }

    #[inline(always)]
    pub fn read<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        // SAFETY: `new` saw that the dict has a version. While that stays, so do the dict's values.
        unsafe {
            let Some(last_read) = &self.last_read else {
                return Bound::from_borrowed_ptr_or_opt(py, self.look_up());
            };
            let version = (*self.dict.as_ptr().cast::<VersionedDict>()).version;
            if last_read.get().0 != version {
                last_read.set((version, self.look_up()));
            }
            Bound::from_borrowed_ptr_or_opt(py, last_read.get().1)
        }
    }

    /// What the last read found, unless the dict may have changed since.
    #[inline(always)]
    fn last_value(&self) -> Option<*mut ffi::PyObject> {
        let (version, value) = self.last_read.as_ref()?.get();
        // SAFETY: `new` saw that the dict has a version.
        (version == unsafe { (*self.dict.as_ptr().cast::<VersionedDict>()).version })
            .then_some(value)
    }

    /// The value, which the dict lends, or null.
    fn look_up(&self) -> *mut ffi::PyObject {
        if let Some(mut position) = self.last_seen.get()
            && let Some((key, value)) = self.next(&mut position)
            && key == self.key.as_ptr()
        {
            return value;
        }
        // SAFETY: it only borrows its arguments, and never leaves an exception set.
        let value = unsafe { ffi::PyDict_GetItem(self.dict.as_ptr(), self.key.as_ptr()) };
        if self.last_seen.get() != Some(isize::MAX) {
            self.last_seen.set((!value.is_null()).then(|| self.locate().unwrap_or(isize::MAX)));
        }
        value
    }

    #[inline]
    fn next(&self, position: &mut isize) -> Option<(*mut ffi::PyObject, *mut ffi::PyObject)> {
        let (mut key, mut value) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: `PyDict_Next` checks the position against the dict's present size.
        let found = unsafe { ffi::PyDict_Next(self.dict.as_ptr(), position, &mut key, &mut value) };
        (found != 0).then_some((key, value))
    }

    #[cold]
    fn locate(&self) -> Option<isize> {
        let mut position = 0;
        loop {
            let before = position;
            if self.next(&mut position)?.0 == self.key.as_ptr() {
                return Some(before);
            }
        }
    }
}
