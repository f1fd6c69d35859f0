//! How a routine is declared and called.
//!
//! Every routine has one calling convention on every target: its arguments are a block of
//! [`Word`]s, a slice being an address and a length, and it returns one word.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use crate::routines::TABLES;
use crate::text::{Sink, Text};
use crate::{Environment, Heap, Scalar, Word};

/// A function written in Rust that compiled code may call.
#[derive(Clone, Copy)]
pub struct Routine(&'static Signature);

pub struct Signature {
    pub name: &'static str,
    /// The words that each Rust parameter takes.
    pub(crate) params: &'static [&'static [Scalar]],
    /// Whether each Rust parameter is a mutable slice.
    pub(crate) mutable: &'static [bool],
    /// The size of the elements of each Rust parameter that is a slice.
    pub(crate) element_bytes: &'static [Option<usize>],
    pub result: Option<Scalar>,
    pub effect: Effect,
    pub(crate) run: for<'a> unsafe fn(&mut Call<'a>) -> Result<Word, Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A function of scalars alone: calls may be folded, merged, moved and dropped.
    Pure,
    /// Touches only the slices that it is given.
    Memory,
    /// Calls the [`Environment`], which may run any code.
    Environment,
}

/// A slice that is misaligned, outside the memory, or overlaps a mutable one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault;

/// The memory that addresses in a routine's arguments refer to.
#[derive(Clone, Copy)]
pub struct Memory {
    base: usize,
    len: usize,
}

impl Memory {
    /// Addresses are this process's own.
    pub const PROCESS: Self = Self { base: 0, len: usize::MAX };

    /// Addresses are offsets into `bytes`.
    pub fn guest(bytes: &mut [u8]) -> Self {
        Self { base: bytes.as_mut_ptr().expose_provenance(), len: bytes.len() }
    }
}

impl Routine {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLES.iter().flat_map(|table| table.iter().map(Self))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|routine| routine.name == name)
    }

    /// Whether it is a random draw. Those end in a handle and a state, and use the environment
    /// only if the handle is not zero.
    pub fn is_draw(self) -> bool {
        crate::routines::DRAWS.iter().any(|draw| draw.name == self.name)
    }

    /// The type of each argument word.
    pub fn words(self) -> impl Iterator<Item = Scalar> {
        self.0.params.iter().flat_map(|words| words.iter().copied())
    }

    /// For each slice in turn, whether the routine may write to it.
    pub fn writes(self) -> impl Iterator<Item = bool> {
        let params = self.0.params.iter().zip(self.0.mutable);
        params.filter(|(words, _)| words.contains(&Scalar::Ptr)).map(|(_, &mutable)| mutable)
    }

    /// For each slice in turn, the size of an element. Its address is a word of type `Ptr`, and the
    /// next word is its length.
    pub fn element_bytes(self) -> impl Iterator<Item = usize> {
        self.0.element_bytes.iter().flatten().copied()
    }

    /// The result of a [pure](Effect::Pure) routine.
    pub fn evaluate(self, words: &[Word]) -> Option<Word> {
        let memory = Memory::guest(&mut []);
        let mut call =
            Call { words, memory, environment: None, guest: None, lent: SmallVec::new() };
        // SAFETY: the memory is empty, so no slice can reach anything.
        (self.effect == Effect::Pure).then(|| unsafe { (self.0.run)(&mut call) }.ok())?
    }

    /// # Safety
    /// A guest `memory` must still be alive and otherwise unused. In [`Memory::PROCESS`], each
    /// slice in `words` must be valid for the call.
    #[inline]
    pub unsafe fn call(
        self,
        words: &[Word],
        memory: Memory,
        environment: &mut dyn Environment,
        guest: Option<&mut dyn Heap>,
    ) -> Result<Word, Fault> {
        let guest = guest.map(|heap| heap as &mut dyn Heap);
        let mut call =
            Call { words, memory, environment: Some(environment), guest, lent: SmallVec::new() };
        // SAFETY: the caller's promise is the one that `run` needs.
        unsafe { (self.0.run)(&mut call) }
    }
}

impl std::ops::Deref for Routine {
    type Target = Signature;

    fn deref(&self) -> &Signature {
        self.0
    }
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Routine {}

impl std::hash::Hash for Routine {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A call whose arguments are being decoded.
pub(crate) struct Call<'a> {
    words: &'a [Word],
    memory: Memory,
    environment: Option<&'a mut dyn Environment>,
    guest: Option<&'a mut dyn Heap>,
    /// The byte ranges handed out so far, and whether each is mutable.
    lent: SmallVec<[(Range<usize>, bool); 4]>,
}

impl Call<'_> {
    #[inline]
    fn word(&mut self) -> Result<Word, Fault> {
        self.words.split_off_first().copied().ok_or(Fault)
    }

    #[inline]
    fn slice<T>(&mut self, mutable: bool) -> Result<*mut [T], Fault> {
        let start = usize::try_from(self.word()?).map_err(|_| Fault)?;
        let len = usize::try_from(self.word()?).map_err(|_| Fault)?;
        if len == 0 {
            return Ok(std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0));
        }
        let end = len.checked_mul(size_of::<T>()).and_then(|bytes| start.checked_add(bytes));
        let end = end.filter(|&end| end <= self.memory.len).ok_or(Fault)?;
        let data = std::ptr::with_exposed_provenance_mut::<T>(self.memory.base + start);
        let clashes = |(other, other_mutable): &(Range<usize>, bool)| {
            (mutable || *other_mutable) && other.start < end && start < other.end
        };
        if !data.is_aligned() || self.lent.iter().any(clashes) {
            return Err(Fault);
        }
        if !self.words.is_empty() {
            self.lent.push((start..end, mutable));
        }
        Ok(std::ptr::slice_from_raw_parts_mut(data, len))
    }
}

/// A type that a routine may take.
pub(crate) trait Param<'a>: Sized {
    const WORDS: &'static [Scalar];
    const EFFECT: Effect;
    const MUTABLE: bool = false;
    const ELEMENT_BYTES: Option<usize> = None;

    /// # Safety
    /// As for [`Routine::call`].
    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault>;
}

/// A type that a routine may return.
pub(crate) trait Returned {
    const SCALAR: Option<Scalar>;

    fn encode(self) -> Word;
}

/// A type for which any bytes are a valid value.
trait Plain: 'static {}

macro_rules! scalars {
    ($($ty:ty: $scalar:ident, $decode:expr, $encode:expr;)*) => {$(
        impl Param<'_> for $ty {
            const WORDS: &'static [Scalar] = &[Scalar::$scalar];
            const EFFECT: Effect = Effect::Pure;

            unsafe fn decode(call: &mut Call<'_>) -> Result<Self, Fault> {
                call.word().map($decode)
            }
        }

        impl Returned for $ty {
            const SCALAR: Option<Scalar> = Some(Scalar::$scalar);

            fn encode(self) -> Word {
                $encode(self)
            }
        }
    )*};
    ($($ty:ty: $scalar:ident),*) => {$(
        scalars! { $ty: $scalar, |word| word as $ty, |value| value as Word; }
        impl Plain for $ty {}
    )*};
}

scalars!(i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64);
scalars! {
    bool: Bool, |word| word as u8 != 0, Word::from;
    f32: F32, |word| f32::from_bits(word as u32), |value: f32| Word::from(value.to_bits());
    f64: F64, f64::from_bits, f64::to_bits;
}
impl Plain for f32 {}
impl Plain for f64 {}

impl Returned for () {
    const SCALAR: Option<Scalar> = None;

    fn encode(self) -> Word {
        0
    }
}

impl<'a, T: Plain> Param<'a> for &'a [T] {
    const ELEMENT_BYTES: Option<usize> = Some(size_of::<T>());
    const WORDS: &'static [Scalar] = &[Scalar::Ptr, Scalar::I64];
    const EFFECT: Effect = Effect::Memory;

    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault> {
        // SAFETY: `slice` checked bounds, alignment and overlap; the caller keeps the memory alive.
        call.slice(false).map(|slice| unsafe { &*slice })
    }
}

impl<'a, T: Plain> Param<'a> for &'a mut [T] {
    const ELEMENT_BYTES: Option<usize> = Some(size_of::<T>());
    const WORDS: &'static [Scalar] = &[Scalar::Ptr, Scalar::I64];
    const EFFECT: Effect = Effect::Memory;
    const MUTABLE: bool = true;

    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault> {
        // SAFETY: `slice` checked bounds, alignment and overlap; the caller keeps the memory alive.
        call.slice(true).map(|slice| unsafe { &mut *slice })
    }
}

impl<'a> Param<'a> for Text<'a> {
    const ELEMENT_BYTES: Option<usize> = Some(1);
    const WORDS: &'static [Scalar] = &[Scalar::Ptr, Scalar::I64, Scalar::I64];
    const EFFECT: Effect = Effect::Memory;

    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault> {
        // SAFETY: the caller makes the same promise.
        let bytes = unsafe { Param::decode(call) }?;
        Ok(Self { bytes, shift: call.word()?.min(2) as u8 })
    }
}

impl<'a> Param<'a> for Sink<'a> {
    const ELEMENT_BYTES: Option<usize> = Some(1);
    const WORDS: &'static [Scalar] = &[Scalar::Ptr, Scalar::I64];
    const EFFECT: Effect = Effect::Memory;
    const MUTABLE: bool = true;

    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault> {
        // SAFETY: the caller makes the same promise.
        unsafe { Param::decode(call) }.map(Self::new)
    }
}

impl<'a> Param<'a> for &'a mut dyn Environment {
    const WORDS: &'static [Scalar] = &[];
    const EFFECT: Effect = Effect::Environment;

    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault> {
        call.environment.take().ok_or(Fault)
    }
}

impl<'a> Param<'a> for Option<&'a mut dyn Heap> {
    const WORDS: &'static [Scalar] = &[];
    const EFFECT: Effect = Effect::Environment;

    unsafe fn decode(call: &mut Call<'a>) -> Result<Self, Fault> {
        Ok(call.guest.take())
    }
}

pub(crate) const fn strongest(mut effects: &[Effect]) -> Effect {
    let mut strongest = Effect::Pure;
    while let [first, rest @ ..] = effects {
        if *first as u8 > strongest as u8 {
            strongest = *first;
        }
        effects = rest;
    }
    strongest
}

/// Defines the given functions, and lists them in a `TABLE` for [`TABLES`]. A routine's words and
/// its [`Effect`] follow from its parameter types.
macro_rules! routines {
    ($($(#[$meta:meta])* fn $name:ident($($param:ident: $ty:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {
        $($(#[$meta])* fn $name($($param: $ty),*) $(-> $result)? $body)*

        pub(super) const TABLE: &[$crate::Signature] = {
            use $crate::routine::{Param, Returned, strongest};
            &[$($crate::Signature {
                name: stringify!($name),
                params: &[$(<$ty as Param>::WORDS),*],
                mutable: &[$(<$ty as Param>::MUTABLE),*],
                element_bytes: &[$(<$ty as Param>::ELEMENT_BYTES),*],
                result: <$crate::routine::or_unit!($($result)?) as Returned>::SCALAR,
                effect: strongest(&[$(<$ty as Param>::EFFECT),*]),
                // SAFETY: whoever calls `run` makes the promise that `decode` needs.
                run: |call| Ok($name($(unsafe { <$ty as Param>::decode(call) }?),*).encode()),
            }),*]
        };
    };
}

macro_rules! or_unit {
    () => {
        ()
    };
    ($ty:ty) => {
        $ty
    };
}

pub(crate) use {or_unit, routines};
