//! Binding a call's arguments to a Python function's parameters.

use std::cell::Cell;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFunction, PyString, PyTuple};
use smallvec::SmallVec;

use crate::package::Lean;

pub type Values<'py> = SmallVec<[Bound<'py, PyAny>; 8]>;

/// A call's arguments, as vectorcall passes them.
#[derive(Clone, Copy)]
pub struct Arguments<'a, 'py> {
    /// The positional arguments, then one for each of `keywords`.
    pub values: &'a [Bound<'py, PyAny>],
    pub keywords: Option<&'a Bound<'py, PyTuple>>,
}

impl<'py> Arguments<'_, 'py> {
    /// Gives `call` the arguments that an ordinary `__call__` got.
    pub fn unpack<T>(
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
        call: impl FnOnce(Arguments<'_, 'py>) -> Lean<T>,
    ) -> PyResult<T> {
        let values: Values<'_> =
            positional.iter().chain(keywords.iter().flat_map(|k| k.values())).collect();
        let names = keywords.map(|keywords| keywords.keys().to_tuple());
        call(Arguments { values: &values, keywords: names.as_ref() }).map_err(|error| *error)
    }

    pub fn names(&self) -> &[Bound<'py, PyAny>] {
        self.keywords.map_or(&[], |names| names.as_slice())
    }

    pub fn pass_to(self, callable: &Bound<'py, PyAny>) -> Lean<Bound<'py, PyAny>> {
        let count = self.values.len() - self.names().len();
        let names = self.keywords.map_or(std::ptr::null_mut(), Bound::as_ptr);
        // SAFETY: a `Bound` is laid out as its pointer, and the arguments are in vectorcall's form.
        unsafe {
            let values = self.values.as_ptr().cast();
            let result = ffi::PyObject_Vectorcall(callable.as_ptr(), values, count, names);
            Ok(Bound::from_owned_ptr_or_err(callable.py(), result)?)
        }
    }
}

/// The parameters of one code object. They are counted in the order in which they are written.
pub struct Parameters {
    code: Py<PyAny>,
    /// The positional parameters, then the keyword-only ones.
    named: Vec<Py<PyString>>,
    positional_only: usize,
    positional: usize,
    rest: Option<Py<PyString>>,
    keywords: Option<Py<PyString>>,
    /// A bit for each parameter that is bound to `None`, whatever is passed.
    ignored: Cell<u64>,
}

impl Parameters {
    pub fn of(function: &Bound<'_, PyFunction>) -> PyResult<Self> {
        let code = code_of(function);
        let count = |name| code.getattr(name)?.extract::<usize>();
        let (positional, flags) = (count("co_argcount")?, count("co_flags")? as i32);
        let mut names = code.getattr("co_varnames")?.extract::<Vec<Py<PyString>>>()?.into_iter();
        let named = names.by_ref().take(positional + count("co_kwonlyargcount")?).collect();
        let mut named_if = |flag| if flags & flag != 0 { names.next() } else { None };
        Ok(Self {
            named,
            positional_only: count("co_posonlyargcount")?,
            positional,
            rest: named_if(ffi::CO_VARARGS),
            keywords: named_if(ffi::CO_VARKEYWORDS),
            code: code.to_owned().unbind(),
            ignored: Cell::new(0),
        })
    }

    #[inline]
    pub fn describes(&self, function: &Bound<'_, PyFunction>) -> bool {
        self.code.as_ptr() == code_of(function).as_ptr()
    }

    pub fn names(&self) -> impl Iterator<Item = &Py<PyString>> {
        let (positional, keyword_only) = self.named.split_at(self.positional);
        positional.iter().chain(&self.rest).chain(keyword_only).chain(&self.keywords)
    }

    /// Whether the arguments are already the parameters' values.
    #[inline]
    pub fn are_given_by(&self, arguments: Arguments<'_, '_>) -> bool {
        arguments.keywords.is_none()
            && arguments.values.len() == self.positional
            && self.named.len() == self.positional
            && self.rest.is_none()
            && self.keywords.is_none()
            && self.ignored.get() == 0
    }

    /// Ignores a parameter from now on, if the function never reads it, as a method may `self`.
    pub fn ignore_if_unread(&self, py: Python<'_>, index: usize) -> PyResult<bool> {
        let reads = py.import("keelback.bytecode")?.getattr("reads")?;
        let is_unread = index < u64::BITS as usize
            && !reads.call1((&self.code, self.names().nth(index)))?.is_truthy()?;
        if is_unread {
            self.ignored.set(self.ignored.get() | 1 << index);
        }
        Ok(is_unread)
    }

    /// Appends each parameter's value. False if Python would refuse the call.
    pub fn bind<'py>(
        &self,
        function: &Bound<'py, PyFunction>,
        arguments: Arguments<'_, 'py>,
        values: &mut Values<'py>,
    ) -> Lean<bool> {
        let py = function.py();
        let names = arguments.names();
        let (given, by_name) = arguments.values.split_at(arguments.values.len() - names.len());
        let (given, extra) = given.split_at(given.len().min(self.positional));
        if !extra.is_empty() && self.rest.is_none() {
            return Ok(false);
        }
        let mut slots = SmallVec::<[_; 8]>::new();
        (0..self.named.len()).for_each(|index| slots.push(given.get(index)));
        let others = self.keywords.as_ref().map(|_| PyDict::new(py));
        for (name, value) in names.iter().zip(by_name) {
            match (self.position(name), &others) {
                (Some(index), _) if slots[index].is_none() => slots[index] = Some(value),
                (None, Some(others)) => others.set_item(name, value)?,
                _ => return Ok(false),
            }
        }
        for (index, slot) in slots.iter().enumerate() {
            match slot.cloned().or_else(|| self.default(index).read(function)) {
                Some(value) => values.push(value),
                None => return Ok(false),
            }
        }
        if self.rest.is_some() {
            values.insert(self.positional, PyTuple::new(py, extra)?.into_any());
        }
        if let Some(others) = others {
            values.push(others.into_any());
        }
        let mut ignored = self.ignored.get();
        while ignored != 0 {
            values[ignored.trailing_zeros() as usize] = py.None().into_bound(py);
            ignored &= ignored - 1;
        }
        Ok(true)
    }

    fn position(&self, name: &Bound<'_, PyAny>) -> Option<usize> {
        let named = || self.named.iter().enumerate().skip(self.positional_only);
        let interned = named().find(|(_, ours)| ours.as_ptr() == name.as_ptr());
        let equal = || named().find(|(_, ours)| name.eq(ours).unwrap_or(false));
        interned.or_else(equal).map(|(index, _)| index)
    }

    fn default(&self, index: usize) -> DefaultValue<&Py<PyString>> {
        match self.positional.checked_sub(index + 1) {
            Some(from_end) => DefaultValue::Positional { from_end },
            None => DefaultValue::Keyword(&self.named[index]),
        }
    }

    /// Where the default of the parameter with this name would be.
    pub fn default_named(&self, py: Python<'_>, name: &str) -> Option<DefaultValue> {
        let index = self.named.iter().position(|ours| ours.bind(py) == name)?;
        Some(match self.default(index) {
            DefaultValue::Positional { from_end } => DefaultValue::Positional { from_end },
            DefaultValue::Keyword(name) => DefaultValue::Keyword(name.clone_ref(py)),
        })
    }
}

/// Where a function keeps one parameter's default.
pub enum DefaultValue<Name = Py<PyString>> {
    Positional { from_end: usize },
    Keyword(Name),
}

impl<Name: std::borrow::Borrow<Py<PyString>>> DefaultValue<Name> {
    pub fn read<'py>(&self, function: &Bound<'py, PyFunction>) -> Option<Bound<'py, PyAny>> {
        let py = function.py();
        // SAFETY: a function lends its defaults as a tuple or null, and its keyword defaults as a
        // dict or null.
        unsafe {
            match self {
                Self::Positional { from_end } => {
                    let all = ffi::PyFunction_GetDefaults(function.as_ptr());
                    let all = Borrowed::from_ptr_or_opt(py, all)?.cast_unchecked::<PyTuple>();
                    all.as_slice().iter().nth_back(*from_end).cloned()
                }
                Self::Keyword(name) => {
                    let all = ffi::PyFunction_GetKwDefaults(function.as_ptr());
                    let all = Borrowed::from_ptr_or_opt(py, all)?.cast_unchecked::<PyDict>();
                    all.get_item(name.borrow()).ok()?
                }
            }
        }
    }
}

#[inline]
pub fn code_of<'a, 'py>(function: &'a Bound<'py, PyFunction>) -> Borrowed<'a, 'py, PyAny> {
    // SAFETY: a function always has a code object, which it lends.
    unsafe { Borrowed::from_ptr(function.py(), ffi::PyFunction_GET_CODE(function.as_ptr())) }
}
