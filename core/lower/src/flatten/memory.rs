//! Allocating blocks, and moving values in and out of them.

use keelback_ir::Value;
use keelback_ir::low::{Access, Arithmetic, Binary, Block, Op, Ty};
use keelback_runtime::header::PAYLOAD;
use keelback_types::Type;
use keelback_types::layout::{Layout, Leaf};
use keelback_types::typed::Interface;
use smallvec::{SmallVec, smallvec};

use super::{Flattener, Leaves, leaves_among};
use crate::ownership::Flat;

/// Where one value lies in memory.
struct Place {
    /// The block that must outlive the access.
    block: Value,
    base: Value,
    /// Each leaf, with its offset from `base`.
    cells: SmallVec<[(Leaf, u32, Access); 4]>,
}

impl Place {
    fn element(block: Value, address: Value, ty: &Type) -> Self {
        let Layout { leaves, offsets, .. } = ty.layout();
        let cells = leaves.into_iter().zip(offsets).map(|(leaf, at)| (leaf, at, Access::Elements));
        Self { block, base: address, cells: cells.collect() }
    }

    fn fields(object: Value, layout: &Layout, leaves: std::ops::Range<usize>) -> Self {
        let cell = |index: usize| {
            let offset = layout.offsets[index];
            (layout.leaves[index], PAYLOAD + offset, Access::Field(offset))
        };
        Self { block: object, base: object, cells: leaves.map(cell).collect() }
    }
}

impl Flattener<'_, '_> {
    pub fn allocate(&mut self, element: &Type, count: Value, zeroed: bool) -> Leaves {
        let layout = element.layout();
        // A size that overflows becomes a negative one, which is refused.
        let (size, refused) = (self.int(layout.bytes.into()), self.int(-1));
        let product = self.binary(Binary::Mul, count, size);
        let overflows = self.binary(Binary::MulOverflows, count, size);
        let bytes = self.arithmetic(Arithmetic::Select, &[overflows, refused, product], Ty::I64);
        let block = self.new_block(&layout, bytes, zeroed);
        let address = self.offset(block, PAYLOAD);
        self.allocated.insert(address, block);
        smallvec![block, address]
    }

    pub fn new_object(&mut self, fields: &[Type], leaves: &[Value]) -> Leaves {
        let layout = Layout::of(fields);
        let bytes = self.int(layout.bytes.into());
        let object = self.new_block(&layout, bytes, false);
        let failed = self.is_null(object);
        self.raise_if(failed, Interface::memory_error());
        self.initialize(&Place::fields(object, &layout, 0..leaves.len()), leaves);
        smallvec![object]
    }

    pub fn read(&mut self, block: Value, address: Value, ty: &Type) -> Leaves {
        self.get(&Place::element(block, address, ty), ty)
    }

    pub fn write(&mut self, block: Value, address: Value, value: Value) -> Leaves {
        self.set(&Place::element(block, address, self.source.ty(value)), value)
    }

    pub fn get_field(&mut self, object: Value, fields: &[Type], index: usize) -> Leaves {
        self.get(
            &Place::fields(object, &Layout::of(fields), leaves_among(fields, index)),
            &fields[index],
        )
    }

    pub fn set_field(
        &mut self,
        object: Value,
        fields: &[Type],
        index: usize,
        value: Value,
    ) -> Leaves {
        self.set(&Place::fields(object, &Layout::of(fields), leaves_among(fields, index)), value)
    }

    fn new_block(&mut self, layout: &Layout, bytes: Value, zeroed: bool) -> Value {
        let Layout { references, bytes: stride, .. } = *layout;
        let contents = Block { zeroed: zeroed || references > 0, references, stride };
        let block = self.value(Op::Allocate(contents), &[bytes], Ty::PTR);
        self.mark(Flat::Own, &[block]);
        block
    }

    fn get(&mut self, place: &Place, ty: &Type) -> Leaves {
        let mut leaves = Leaves::new();
        for &(leaf, offset, access) in &place.cells {
            let value = self.load(access, place.base, offset, Ty::of(leaf.scalar));
            if leaf.is_reference {
                self.mark(Flat::Borrow, &[value, place.block]);
            }
            leaves.push(value);
        }
        self.mark(Flat::Keep, &[place.block]);
        self.import(ty, &leaves)
    }

    fn set(&mut self, place: &Place, value: Value) -> Leaves {
        let references = place.cells.iter().filter(|(leaf, ..)| leaf.is_reference);
        let old: Leaves =
            references.map(|&(_, at, access)| self.load(access, place.base, at, Ty::PTR)).collect();
        self.initialize(place, &self.leaves(value));
        for reference in old {
            self.mark(Flat::Displace, &[]);
            self.effect(Op::Release, &[reference]);
        }
        Leaves::new()
    }

    /// Stores leaves over whatever was there, and gives the block a share of the references.
    fn initialize(&mut self, place: &Place, leaves: &[Value]) {
        for (&(leaf, offset, access), &value) in place.cells.iter().zip(leaves) {
            self.store(access, place.base, offset, value);
            if leaf.is_reference {
                self.mark(Flat::Share, &[value]);
            }
        }
        self.mark(Flat::Keep, &[place.block]);
    }
}
