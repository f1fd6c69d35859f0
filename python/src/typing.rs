//! The type of a Python value.

use keelback_syntax::Diagnostic;
use keelback_types::{ArrayType, Static, Type};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyInt, PyString, PyTuple};
use rustc_hash::FxHashMap;

use crate::array::Array;
use crate::marshal::closures::Closure;
use crate::marshal::containers::shared::Container;
use crate::marshal::containers::{self, Kind};
use crate::marshal::{number, text, views};
use crate::objects::Objects;
use crate::{classes, dtypes, foreign, package, streams};

/// The optimizer relies on this to prove that index arithmetic cannot overflow.
const LONGEST_AXIS: isize = 1 << 56;
/// Tuples are passed item by item, so their size bounds that of the code.
const MOST_ITEMS: usize = 10_000;
const DEEPEST_TUPLE: usize = 32;
const LONGEST_CONSTANT_TEXT: usize = 4096;
/// A container counts as this many levels of tuples.
const CONTAINER_DEPTH: usize = 4;

/// Why a value cannot be given to compiled code.
pub enum Refusal {
    /// An int that needs more than 64 bits.
    Overflow,
    Unsupported(Diagnostic),
}

impl Refusal {
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Self::Overflow => Diagnostic::new("Python int too large to convert to 64 bits"),
            Self::Unsupported(diagnostic) => diagnostic,
        }
    }

    pub fn into_error(
        self,
        py: Python<'_>,
        unsupported: impl FnOnce(Python<'_>, &Diagnostic) -> PyErr,
    ) -> PyErr {
        match self {
            Self::Overflow => PyOverflowError::new_err(self.into_diagnostic().message),
            Self::Unsupported(diagnostic) => unsupported(py, &diagnostic),
        }
    }
}

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Unsupported(diagnostic)
    }
}

/// The type of a value that is passed at run time. `objects` keeps those that the type refers to.
pub fn type_of(value: &Bound<'_, PyAny>, objects: &mut Objects) -> Result<Type, Refusal> {
    Typer::new(objects).ty(value, 0)
}

/// The type of a value that is compiled in, in which ints, bools and texts are constants.
pub fn constant_type(value: &Bound<'_, PyAny>, objects: &mut Objects) -> Result<Type, Refusal> {
    Typer { constant: true, ..Typer::new(objects) }.ty(value, 0)
}

/// The type of a value that is put in a field.
pub fn stored_type(value: &Bound<'_, PyAny>, objects: &mut Objects) -> Result<Type, Refusal> {
    Typer { is_stored: true, ..Typer::new(objects) }.ty(value, 0)
}

/// Whether [`type_of`] gives `ty`. This is on the path of every call.
#[inline(always)]
pub fn has_type(value: &Bound<'_, PyAny>, ty: &Type) -> bool {
    match ty {
        Type::Number(wanted) => number::read(value).is_some_and(|(found, _)| found == *wanted),
        Type::Array(wanted) => Array::of(value).is_some_and(|array| {
            array.shape().len() == usize::from(wanted.rank)
                && array.order() == wanted.order
                && array.is_writable() == wanted.writable
                && has_elements(array, &wanted.element)
                && has_plain_meaning(array)
                && is_within_limits(array)
        }),
        _ => has_other_type(value, ty),
    }
}

#[inline(always)]
fn has_elements(array: &Array<'_>, element: &Type) -> bool {
    match element {
        Type::Number(number) => array.dtype() == Some(number.dtype),
        _ => dtypes::element(&array.dtype_object()).as_ref() == Some(element),
    }
}

fn has_other_type(value: &Bound<'_, PyAny>, ty: &Type) -> bool {
    match ty {
        Type::Object(of) | Type::Record(of)
            if of.class.host().is_some()
                && let Some(answer) = classes::typing::has_instance_type(value, of) =>
        {
            answer
        }
        Type::Tuple(types) => value.cast_exact::<PyTuple>().is_ok_and(|items| {
            items.len() == types.len()
                && items.as_slice().iter().zip(&types[..]).all(|(item, ty)| has_type(item, ty))
        }),
        Type::Object(_) if let Some(elements) = ty.elements() => {
            containers::typing::has_container_type(value, ty, elements)
        }
        Type::Static(Static::None) => value.is_none(),
        Type::Static(Static::Str(wanted)) => as_text(value) == Some(wanted),
        Type::Static(Static::Bytes(wanted)) => {
            value.cast_exact::<PyBytes>().is_ok_and(|bytes| *bytes.as_bytes() == **wanted)
        }
        &Type::Static(Static::Bool(wanted)) => {
            value.cast_exact::<PyBool>().is_ok_and(|truth| truth.is_true() == wanted)
        }
        &Type::Static(Static::Int(wanted)) => {
            let widened = Type::Static(Static::Int(wanted)).widened();
            let word = number::read(value).filter(|(found, _)| widened == (*found).into());
            word.is_some_and(|(_, leaves)| leaves[0] == wanted as u64)
        }
        Type::Record(_) if let Some(kind) = streams::Kind::of(value) => kind.ty() == ty,
        _ if let Some(kind) = ty.as_run_time_text() => text::kind_of(value) == Some(kind),
        Type::Record(_) if ty.as_foreign().is_some() => Python::attach(|_| {
            foreign::type_of(value, &mut Objects::default()).is_ok_and(|it| it.as_ref() == Some(ty))
        }),
        _ => Objects::is_identified_by(value, ty).unwrap_or_else(|| {
            Python::attach(|_| {
                type_of(value, &mut Objects::default()).is_ok_and(|found| found == *ty)
            })
        }),
    }
}

/// `None` for a long text, which is better passed than compiled in, or one with a lone surrogate.
fn constant_text(value: &Bound<'_, PyAny>) -> Option<Static> {
    (value.len().ok()? <= LONGEST_CONSTANT_TEXT).then_some(())?;
    match value.cast_exact::<PyBytes>() {
        Ok(bytes) => Some(Static::Bytes(bytes.as_bytes().into())),
        Err(_) => as_text(value).map(|text| Static::Str(text.into())),
    }
}

fn as_text<'a>(value: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    value.cast_exact::<PyString>().ok()?.to_str().ok()
}

pub struct Typer<'a> {
    pub objects: &'a mut Objects,
    pub constant: bool,
    /// Whether the value is only put in a field, which an instance may be before it is complete.
    pub is_stored: bool,
    items: usize,
    /// The types of the containers that may be reached again, by their addresses.
    seen: FxHashMap<usize, Type>,
}

impl<'a> Typer<'a> {
    fn new(objects: &'a mut Objects) -> Self {
        Self { objects, constant: false, is_stored: false, items: 0, seen: FxHashMap::default() }
    }

    pub fn items(
        &mut self,
        items: &Bound<'_, PyTuple>,
        depth: usize,
    ) -> Result<Vec<Type>, Refusal> {
        self.items += items.len();
        if self.items > MOST_ITEMS || depth >= DEEPEST_TUPLE {
            let message =
                format!("a tuple may hold {MOST_ITEMS} items in all, nested {DEEPEST_TUPLE} deep");
            return Err(Diagnostic::new(message).help("use an array").into());
        }
        items.as_slice().iter().map(|item| self.ty(item, depth + 1)).collect()
    }

    /// The type of a container or a dataclass, which `find` gives if it has not been seen.
    pub fn nested(
        &mut self,
        value: &Bound<'_, PyAny>,
        depth: usize,
        find: impl FnOnce(&mut Self) -> Result<Type, Refusal>,
    ) -> Result<Type, Refusal> {
        if depth >= DEEPEST_TUPLE {
            let most = DEEPEST_TUPLE / CONTAINER_DEPTH;
            let message = format!(
                "containers and dataclasses may be nested {most} deep, and none may hold itself"
            );
            return Err(Diagnostic::new(message).help("make a recursive class a jitclass").into());
        }
        if let Some(ty) = self.seen.get(&value.as_ptr().addr()) {
            return Ok(ty.clone());
        }
        let ty = find(self)?;
        if depth > 0 {
            self.seen.insert(value.as_ptr().addr(), ty.clone());
        }
        Ok(ty)
    }

    /// The type of something in a container at `depth`.
    pub fn element(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<Type, Refusal> {
        let outer = (std::mem::take(&mut self.constant), std::mem::take(&mut self.items));
        let ty = self.ty(value, depth + CONTAINER_DEPTH);
        (self.constant, self.items) = outer;
        ty
    }

    fn ty(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<Type, Refusal> {
        if self.constant
            && let Ok(truth) = value.cast_exact::<PyBool>()
        {
            return Ok(Static::Bool(truth.is_true()).into());
        }
        if self.constant && value.is_exact_instance_of::<PyInt>() {
            return Ok(Static::Int(value.extract().or(Err(Refusal::Overflow))?).into());
        }
        if let Some((number, _)) = number::read(value) {
            return Ok(number.into());
        }
        if value.is_exact_instance_of::<PyInt>() {
            return Err(Refusal::Overflow);
        }
        if let Some(array) = Array::of(value) {
            return Ok(Type::Array(array_type(array)?));
        }
        if let Ok(items) = value.cast_exact::<PyTuple>() {
            return self.items(items, depth).map(Type::tuple);
        }
        if let Ok(closure) = value.cast::<Closure>() {
            return self.nested(value, depth, |typer| typer.closure(closure, depth));
        }
        if let Ok(typed) = value.cast::<Container>() {
            return Ok(Container::type_of(typed, self.objects));
        }
        if let Some(kind) = Kind::of(value) {
            return self.nested(value, depth, |typer| typer.container(kind, value, depth));
        }
        if let Some(known) =
            classes::of_instance(value).map_err(|it| package::reason(value.py(), &it))?
        {
            return self.instance(&known, value, depth);
        }
        if let Some(kind) = streams::Kind::discover(value)? {
            return Ok(kind.ty().clone());
        }
        match text::kind_of(value) {
            Some(kind) if self.constant => Ok(constant_text(value).map_or(kind.ty(), Type::from)),
            Some(kind) => Ok(kind.ty()),
            None if let Some((class, array)) = views::array_over(value) => {
                let array = array_type(&array)?;
                let is_time = class.is_time();
                Ok(if is_time {
                    (*array.element).clone()
                } else {
                    class.of(vec![Type::Array(array)])
                })
            }
            None if let Some(ty) = foreign::type_of(value, self.objects)? => Ok(ty),
            None => Ok(self.objects.identify(value)?),
        }
    }
}

fn array_type(array: &Array<'_>) -> Result<ArrayType, Diagnostic> {
    if !has_plain_meaning(array) {
        let class = package::class_name(&array.object().get_type());
        return Err(Diagnostic::new(format!("arrays of class `{class}` are not supported"))
            .note("the class changes what operations on an array mean")
            .help("if its elements alone matter, pass `numpy.asarray(...)` of it"));
    }
    let Some(element) = dtypes::element(&array.dtype_object()) else {
        return Err(unsupported_dtype(array).unwrap_or_else(|e| Diagnostic::new(e.to_string())));
    };
    if !is_within_limits(array) {
        return Err(Diagnostic::new("an array's axis may be at most 2**56 long"));
    }
    Ok(ArrayType::new(element, array.shape().len() as u8, array.order(), array.is_writable()))
}

fn unsupported_dtype(array: &Array<'_>) -> PyResult<Diagnostic> {
    let dtype = array.object().getattr("dtype")?;
    Ok(if dtype.getattr("isnative")?.is_truthy()? {
        Diagnostic::new(format!("arrays of dtype `{dtype}` are not supported"))
            .help("use numbers, times in a plain unit, or structures of them with no titles")
    } else {
        Diagnostic::new(format!("byte-swapped arrays (dtype `{dtype}`) are not supported"))
            .help("convert it with `a.astype(a.dtype.newbyteorder('='))`")
    })
}

#[inline]
fn is_within_limits(array: &Array<'_>) -> bool {
    array.shape().iter().all(|&length| length <= LONGEST_AXIS)
}

#[inline]
fn has_plain_meaning(array: &Array<'_>) -> bool {
    #[cold]
    fn ask(array: &Bound<'_, PyAny>) -> PyResult<bool> {
        let test = array.py().import("keelback.subclasses")?.getattr("acts_as_ndarray")?;
        test.call1((array.get_type(),))?.is_truthy()
    }
    !array.is_subclass() || ask(array.object()).unwrap_or(false)
}
