//! NumPy's and CPython's random generators, whose state compiled code uses where it lies.
//!
//! A generator's handle is its object's address. Fields are read in place, once [`Layout::find`]
//! has seen them where they are expected.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::{LazyLock, OnceLock};

use keelback_compiler::library;
use keelback_runtime::Word;
use keelback_runtime::random::{BitGenerator, Bits, Pcg, Spare, Stream, TWISTER_WORDS, Twister};
use keelback_syntax::Diagnostic;
use keelback_types::Type;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::{ffi, intern};

use crate::package;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Generator,
    RandomState,
    Python,
}

/// Each kind's class, and where its fields lie, from when one is first typed.
static LAYOUTS: [OnceLock<Layout>; 3] = [const { OnceLock::new() }; 3];

struct Layout {
    class: Py<PyAny>,
    fields: usize,
    /// NumPy's `MT19937` and `PCG64`.
    known: Option<[Py<PyAny>; 2]>,
}

/// What a `Generator` and a `RandomState` start with.
#[repr(C)]
struct NumpyFields {
    bit_generator: *mut ffi::PyObject,
    functions: Functions,
}

#[repr(C)]
struct LegacyFields {
    common: NumpyFields,
    functions: *const Functions,
    spare: Spare,
}

/// NumPy's `bitgen_t`.
#[repr(C)]
struct Functions {
    state: *mut c_void,
    next_u64: unsafe extern "C" fn(*mut c_void) -> u64,
    next_u32: unsafe extern "C" fn(*mut c_void) -> u32,
    next_f64: unsafe extern "C" fn(*mut c_void) -> f64,
    next_raw: *const c_void,
}

#[repr(C)]
struct NumpyTwister([Cell<u32>; TWISTER_WORDS], Cell<u32>);

#[repr(C)]
struct PythonTwister(Cell<u32>, [Cell<u32>; TWISTER_WORDS]);

#[repr(C)]
struct NumpyPcg<'a>(&'a [Cell<u64>; 4], Cell<u64>);

impl Kind {
    const ALL: [Self; 3] = [Self::Generator, Self::RandomState, Self::Python];

    fn class_name(self) -> &'static str {
        ["numpy.random.Generator", "numpy.random.RandomState", "random.Random"][self as usize]
    }

    pub fn ty(self) -> &'static Type {
        static TYPES: LazyLock<[Type; 3]> = LazyLock::new(|| {
            let fields = |kind: Kind| library().instance(kind.class_name(), []);
            Kind::ALL.map(|kind| Type::Record(fields(kind).expect("the library has it").into()))
        });
        &TYPES[self as usize]
    }

    /// Subclasses are left out, as they may draw in their own ways.
    pub fn discover(value: &Bound<'_, PyAny>) -> Result<Option<Self>, Diagnostic> {
        for kind in Self::ALL.into_iter().filter(|&kind| LAYOUTS[kind as usize].get().is_none()) {
            let (module, name) = kind.class_name().rsplit_once('.').unwrap_or_default();
            let class = package::imported(value.py(), module).and_then(|it| it.getattr(name).ok());
            if class.is_some_and(|class| value.get_type().is(class)) {
                let layout = Layout::find(value, kind).map_err(|e| Diagnostic::new(e.to_string()));
                _ = LAYOUTS[kind as usize].set(layout?);
            }
        }
        Ok(Self::of(value))
    }

    /// Only finds the kinds that have been discovered.
    #[inline]
    pub fn of(value: &Bound<'_, PyAny>) -> Option<Self> {
        layout_of(value.get_type_ptr()).map(|(kind, _)| kind)
    }
}

#[inline]
fn layout_of(class: *mut ffi::PyTypeObject) -> Option<(Kind, &'static Layout)> {
    let mut found = Kind::ALL.into_iter().filter_map(|it| Some((it, LAYOUTS[it as usize].get()?)));
    found.find(|(_, layout)| layout.class.as_ptr() == class.cast())
}

impl Layout {
    fn find(value: &Bound<'_, PyAny>, kind: Kind) -> PyResult<Self> {
        let (py, class) = (value.py(), value.get_type().into_any());
        let size: usize = class.getattr("__basicsize__")?.extract()?;
        let (start, head) = (value.as_ptr().cast::<u8>(), size_of::<ffi::PyObject>());
        let unknown = || {
            let name = kind.class_name();
            PyRuntimeError::new_err(format!("this version of `{name}` is not supported"))
        };
        if kind == Kind::Python {
            let state: Vec<u32> = value.call_method0("getstate")?.get_item(1)?.extract()?;
            let fits = head + size_of::<PythonTwister>() <= size && state.len() > TWISTER_WORDS;
            // SAFETY: the object is that large, and any bytes make a twister.
            let twister = fits.then(|| unsafe { &*start.add(head).cast::<PythonTwister>() });
            twister
                .filter(|it| it.1.iter().chain([&it.0]).map(Cell::get).eq(state))
                .ok_or_else(unknown)?;
            return Ok(Self { class: class.unbind(), fields: head, known: None });
        }
        let bit_generator = value.getattr("_bit_generator")?;
        let capsule = bit_generator.getattr("capsule")?;
        // SAFETY: only words within the object are read. The capsule holds a `bitgen_t`.
        let fields = unsafe {
            let public = ffi::PyCapsule_GetPointer(capsule.as_ptr(), c"BitGenerator".as_ptr());
            let public = public.cast::<Functions>().as_ref().ok_or_else(|| PyErr::fetch(py))?;
            (head..size.saturating_sub(size_of::<LegacyFields>())).step_by(8).find(|&at| {
                let word = |index: usize| start.add(at).cast::<usize>().add(index).read();
                word(0) == bit_generator.as_ptr().addr()
                    && word(1) == public.state.addr()
                    && (kind == Kind::Generator || word(6) == start.addr() + at + 8)
            })
        };
        let known = |name| package::find(py, name).map(Bound::unbind);
        let known = Some([known("numpy.random.MT19937")?, known("numpy.random.PCG64")?]);
        Ok(Self { class: class.unbind(), fields: fields.ok_or_else(unknown)?, known })
    }
}

/// The state of a generator, less a `random.Random`'s spare draw. It needs no GIL.
///
/// # Safety
/// `object` is alive for `'a`.
#[inline]
unsafe fn locate<'a>(object: *mut ffi::PyObject) -> Option<(Kind, Stream<'a>)> {
    // SAFETY: the object's class has this layout, and it keeps its bit generator alive.
    unsafe {
        let (kind, layout) = layout_of((*object).ob_type)?;
        let fields = object.byte_add(layout.fields);
        let Some([twister, pcg]) = &layout.known else {
            let PythonTwister(position, key) = &*fields.cast();
            return Some((
                kind,
                Stream { bits: Bits::Twister(Twister { key, position }), spare: None },
            ));
        };
        let NumpyFields { bit_generator, functions } = &*fields.cast();
        let class = bit_generator.as_ref()?.ob_type.cast();
        let bits = if class == twister.as_ptr() {
            let NumpyTwister(key, position) = &*functions.state.cast();
            Bits::Twister(Twister { key, position })
        } else if class == pcg.as_ptr() {
            let NumpyPcg(words, half) = &*functions.state.cast();
            Bits::Pcg(Pcg { words, half })
        } else {
            Bits::Other(functions)
        };
        let spare = (kind == Kind::RandomState).then(|| &(*fields.cast::<LegacyFields>()).spare);
        Some((kind, Stream { bits, spare }))
    }
}

/// The address of the state that the library steps inline, or zero if it is of another sort.
pub fn inline_state(value: &Bound<'_, PyAny>) -> Word {
    // SAFETY: the object is alive.
    match unsafe { locate(value.as_ptr()) }.map(|(kind, stream)| (kind, stream.bits)) {
        Some((Kind::Generator, Bits::Pcg(pcg)))
            if pcg.half.as_ptr().addr() + Pcg::HALF_BEFORE * size_of::<Word>()
                == pcg.words.as_ptr().addr() =>
        {
            pcg.half.as_ptr().expose_provenance() as Word
        }
        Some((Kind::RandomState | Kind::Python, Bits::Twister(twister))) => {
            twister.key.as_ptr().expose_provenance() as Word
        }
        _ => 0,
    }
}

impl BitGenerator for Functions {
    fn next_u32(&self) -> u32 {
        // SAFETY: the function is the state's own.
        unsafe { (self.next_u32)(self.state) }
    }

    fn next_u64(&self) -> u64 {
        // SAFETY: as above.
        unsafe { (self.next_u64)(self.state) }
    }

    fn next_f64(&self) -> f64 {
        // SAFETY: as above.
        unsafe { (self.next_f64)(self.state) }
    }
}

/// The generators of one call.
pub struct Streams {
    /// The only handles that a Wasm guest may use. Native code is trusted.
    allowed: Option<Vec<Word>>,
    /// `gauss_next` is an attribute, so it is read at first use: the object, then, and now.
    gausses: Vec<(Py<PyAny>, Spare, Spare)>,
}

impl Streams {
    #[inline]
    pub fn new(allowed: Option<Vec<Word>>) -> Self {
        Self { allowed, gausses: Vec::new() }
    }

    #[inline]
    pub fn get(&mut self, handle: Word) -> Option<Stream<'_>> {
        if handle == 0 || self.allowed.as_ref().is_some_and(|all| !all.contains(&handle)) {
            return None;
        }
        let object = ptr::with_exposed_provenance_mut(handle as usize);
        // SAFETY: the handle is that of an object which the call keeps alive.
        let (kind, stream) = unsafe { locate(object) }?;
        if kind != Kind::Python {
            return Some(stream);
        }
        let known = self.gausses.iter().position(|(owner, ..)| owner.as_ptr() == object);
        let index = known.or_else(|| {
            Python::try_attach(|py| {
                // SAFETY: as above.
                self.read_gauss(unsafe { Bound::from_borrowed_ptr(py, object) })
            })
        })?;
        Some(Stream { spare: Some(&self.gausses[index].2), ..stream })
    }

    #[cold]
    fn read_gauss(&mut self, owner: Bound<'_, PyAny>) -> usize {
        let held = owner.getattr(intern!(owner.py(), "gauss_next")).ok();
        let held: Option<f64> = held.and_then(|held| held.extract().ok()?);
        let spare =
            Spare { is_held: Cell::new(held.is_some().into()), value: held.unwrap_or(0.0).into() };
        self.gausses.push((owner.unbind(), spare.clone(), spare));
        self.gausses.len() - 1
    }

    /// Makes the objects up to date, for Python code that is about to run.
    pub fn settle(&mut self, py: Python<'_>) {
        for (owner, _, now) in self.gausses.drain(..).filter(|(_, then, now)| then != now) {
            let held = (now.is_held.get() != 0).then(|| now.value.get());
            if let Err(error) = owner.setattr(py, intern!(py, "gauss_next"), held) {
                error.write_unraisable(py, None);
            }
        }
    }
}

impl Drop for Streams {
    #[inline]
    fn drop(&mut self) {
        if !self.gausses.is_empty() {
            Python::try_attach(|py| self.settle(py));
        }
    }
}
