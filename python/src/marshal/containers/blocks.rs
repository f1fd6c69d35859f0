//! The library's containers as they lie in memory. Their fields are known by name.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use keelback_runtime::{Heap, Word, header};
use keelback_types::layout::Layout;
use keelback_types::{Composite, Static, Type};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use super::Kind;

const COLUMN_FIELDS: [&str; 2] = ["_items", "_values"];
const MOST_PLANS: usize = 256;

/// How one type of container is laid out.
pub struct Plan {
    pub ty: Arc<Composite>,
    /// The type as it would be declared, which has the same layout.
    pub closed: Type,
    pub kind: Kind,
    /// The type of its items, or those of its keys and its values.
    pub elements: Vec<(Type, Rc<Layout>)>,
    layout: Rc<Layout>,
    /// For each field, the index of its first leaf.
    starts: Vec<usize>,
}

/// What is in a container.
pub struct Contents {
    pub columns: Vec<Column>,
    /// A deque's `maxlen`.
    pub limit: Option<usize>,
}

impl Plan {
    /// `None` if the type is not that of a container that Python has.
    pub fn of(ty: &Arc<Composite>) -> Option<Rc<Self>> {
        thread_local! {
            /// A plan keeps its type alive, so no other type can have that address.
            static PLANS: RefCell<FxHashMap<*const Composite, Rc<Plan>>> = RefCell::default();
        }
        PLANS.with_borrow_mut(|plans| {
            if let Some(plan) = plans.get(&Arc::as_ptr(ty)) {
                return Some(plan.clone());
            }
            if plans.len() >= MOST_PLANS {
                plans.clear();
            }
            let plan = Rc::new(Self::new(ty)?);
            plans.insert(Arc::as_ptr(ty), plan.clone());
            Some(plan)
        })
    }

    fn new(ty: &Arc<Composite>) -> Option<Self> {
        let (kind, object) = (Kind::named(&ty.class.name)?, Type::Object(ty.clone()));
        let held = &object.elements()?.types;
        let element = |index| held.get(index).cloned().unwrap_or(Type::Never);
        let elements = (0..kind.columns()).map(element).map(|ty| {
            let layout = Rc::new(ty.layout());
            (ty, layout)
        });
        let starts = ty
            .fields
            .iter()
            .scan(0, |next, field| Some(std::mem::replace(next, *next + field.leaf_count())));
        let plan = Self {
            ty: ty.clone(),
            closed: as_declared(&object.closed()),
            kind,
            elements: elements.collect(),
            layout: Layout::of(&ty.fields).into(),
            starts: starts.collect(),
        };
        (kind != Kind::DefaultDict || plan.factory().is_some()).then_some(plan)
    }

    /// A `defaultdict`'s factory, if it is a constant.
    pub fn factory(&self) -> Option<&Static> {
        match &self.ty.fields[self.field("default_factory")?] {
            Type::Static(factory) => Some(factory),
            _ => None,
        }
    }

    /// A container with one owner. A table is left without an index, which compiled code makes.
    ///
    /// # Safety
    /// The columns' references are live blocks of `heap`.
    pub unsafe fn build(
        &self,
        heap: &mut dyn Heap,
        columns: &[Column],
        is_typed: bool,
        limit: Option<usize>,
    ) -> PyResult<Word> {
        let mut fields = vec![0; self.layout.leaves.len()];
        let size = columns[0].len() as Word;
        let limit = limit.map_or(Word::MAX, |limit| limit as Word);
        let counts = [("_size", size), ("_capacity", size), ("_used", size), ("_limit", limit)];
        for (name, word) in
            counts.into_iter().chain([("_is_typed", is_typed.into()), ("_is_raw", 1)])
        {
            self.leaf(name).inspect(|&leaf| fields[leaf] = word);
        }
        let mut owned = smallvec::SmallVec::<[Word; 2]>::new();
        let mut store = || {
            for (column, name) in columns.iter().zip(COLUMN_FIELDS) {
                // SAFETY: the caller's promise is the one that this needs.
                let block = unsafe { column.store(heap)? };
                owned.push(block);
                let leaf = self.leaf(name).expect("it has its columns");
                fields[leaf..leaf + 2]
                    .copy_from_slice(&[block, block + Word::from(header::PAYLOAD)]);
            }
            let mut object = Column::with_capacity(&self.layout, 1);
            object.push(&fields);
            // SAFETY: its references are the blocks that were just made.
            unsafe { object.store(heap) }
        };
        let object = store();
        // SAFETY: we own one share of each, and the object has its own.
        owned.into_iter().for_each(|block| unsafe { heap.release(block) });
        object
    }

    /// # Safety
    /// `block` is a live container of this type in `heap`.
    pub unsafe fn read(&self, heap: &mut dyn Heap, block: Word) -> PyResult<Contents> {
        // SAFETY: the caller's promise is the one that this needs.
        let fields = unsafe { self.fields(heap, block)? };
        let field = |name| self.leaf(name).map(|leaf| fields[leaf] as usize);
        let address = |name| fields[self.leaf(name).expect("it has this pointer") + 1];
        let size = field("_size").unwrap_or_default();
        let (head, capacity) = (field("_head").unwrap_or(0), field("_capacity").unwrap_or(size));
        let mut runs = smallvec::SmallVec::<[_; 2]>::new();
        match field("_used").filter(|&used| used != size) {
            Some(used) => {
                // SAFETY: a table with gaps has a code for each entry, which is zero at the gaps.
                let codes = unsafe { bytes(heap, address("_codes"), used, size_of::<Word>())? };
                let live =
                    codes.as_chunks::<8>().0.iter().enumerate().filter(|(_, it)| **it != [0; 8]);
                runs.extend(live.map(|(place, _)| (place, 1)));
            }
            None => {
                let first = size.min(capacity.saturating_sub(head));
                runs.extend([(head, first), (0, size - first)]);
            }
        }
        let mut columns = Vec::new();
        for ((_, layout), name) in self.elements.iter().zip(COLUMN_FIELDS) {
            let column = columns.push_mut(Column::with_capacity(layout, 0));
            for &(start, count) in &runs {
                let first =
                    address(name).wrapping_add((start as Word).wrapping_mul(layout.bytes.into()));
                // SAFETY: these places of the column are filled.
                column.data.extend_from_slice(unsafe {
                    bytes(heap, first, count, layout.bytes as usize)?
                });
                column.len += count;
            }
        }
        Ok(Contents { columns, limit: field("_limit").filter(|&limit| limit != usize::MAX) })
    }

    /// # Safety
    /// As for [`read`](Self::read).
    pub unsafe fn is_typed(&self, heap: &mut dyn Heap, block: Word) -> PyResult<bool> {
        // SAFETY: the caller's promise is the one that this needs.
        Ok(unsafe { self.word(heap, block, "_is_typed")? } != 0)
    }

    /// # Safety
    /// As for [`read`](Self::read).
    pub unsafe fn word(&self, heap: &mut dyn Heap, block: Word, name: &str) -> PyResult<Word> {
        // SAFETY: the caller's promise is the one that this needs.
        Ok(unsafe { self.fields(heap, block)? }[self.leaf(name).expect("containers have it")])
    }

    unsafe fn fields(&self, heap: &mut dyn Heap, block: Word) -> PyResult<super::Words> {
        let payload = block.wrapping_add(header::PAYLOAD.into());
        // SAFETY: the caller says that the block has these fields.
        let data = unsafe { bytes(heap, payload, 1, self.layout.bytes as usize)? };
        Ok(self.layout.read(data).collect())
    }

    fn field(&self, name: &str) -> Option<usize> {
        self.ty.class.fields.iter().position(|field| field == name)
    }

    fn leaf(&self, name: &str) -> Option<usize> {
        self.field(name).map(|field| self.starts[field])
    }
}

/// A number is Python's own kind wherever Python has its dtype.
pub fn as_declared(ty: &Type) -> Type {
    match ty {
        Type::Number(number) => keelback_types::Number::declared(number.dtype).into(),
        _ => ty.map_inner(&mut as_declared),
    }
}

/// Values of one type, laid out as in a block.
#[derive(Clone)]
pub struct Column {
    layout: Rc<Layout>,
    len: usize,
    data: Vec<u8>,
}

impl Column {
    pub fn with_capacity(layout: &Rc<Layout>, count: usize) -> Self {
        Self {
            layout: layout.clone(),
            len: 0,
            data: Vec::with_capacity(count * layout.bytes as usize),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push(&mut self, words: &[Word]) {
        self.len += 1;
        if let ([word], 8) = (words, self.layout.bytes) {
            return self.data.extend_from_slice(&word.to_le_bytes());
        }
        let start = self.data.len();
        self.data.resize(start + self.layout.bytes as usize, 0);
        self.layout.write(words, &mut self.data[start..]);
    }

    pub fn bytes(&self, place: usize) -> &[u8] {
        let size = self.layout.bytes as usize;
        &self.data[place * size..][..size]
    }

    #[inline]
    pub fn leaves(&self, place: usize) -> impl Iterator<Item = Word> {
        self.layout.read(self.bytes(place))
    }

    pub fn references(&self) -> impl Iterator<Item = Word> {
        let count = self.layout.references as usize;
        let places = 0..if count == 0 { 0 } else { self.len };
        let words = places.flat_map(move |place| &self.bytes(place).as_chunks().0[..count]);
        words.map(|&word| Word::from_le_bytes(word))
    }

    /// A block of these values, with one owner, and with its own shares of their references.
    ///
    /// # Safety
    /// The references are null or live blocks of `heap`.
    unsafe fn store(&self, heap: &mut dyn Heap) -> PyResult<Word> {
        let block =
            heap.allocate(self.data.len() as u64, self.layout.references, self.layout.bytes);
        let block = block.ok_or_else(|| PyMemoryError::new_err("no room for a container"))?;
        // SAFETY: the block was just made this large, and the caller vouches for the references.
        unsafe {
            bytes(heap, block + Word::from(header::PAYLOAD), self.data.len(), 1)?
                .copy_from_slice(&self.data);
            self.references().for_each(|reference| heap.retain(reference));
        }
        Ok(block)
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.data == other.data
    }
}

/// # Safety
/// There are `count` values of `size` bytes at `address`, in a live block.
unsafe fn bytes(
    heap: &mut dyn Heap,
    address: Word,
    count: usize,
    size: usize,
) -> PyResult<&mut [u8]> {
    let found = match count.checked_mul(size) {
        Some(0) => Some(&mut [][..]),
        // SAFETY: the caller's promise is the one that this needs.
        len => len.and_then(|len| unsafe { heap.bytes(address, len) }),
    };
    found.ok_or_else(|| {
        PyRuntimeError::new_err("a container lies outside the memory of compiled code")
    })
}
