//! How values are held. A value is a list of scalar *leaves*, in registers and in blocks of words:
//!
//! | Type | Leaves |
//! |---|---|
//! | static | none |
//! | number | itself, or its real and imaginary parts |
//! | tuple, record | those of each field |
//! | pointer | owning block (null if nothing counts it), address |
//! | array | those of a pointer, the shape, and the strides in bytes if its order is `Any` |
//! | object | its block |
//! | union | the member's index, then the leaves of every member, all zero but that one's |

use keelback_runtime::{Scalar, Word};

use crate::{NumberKind, Order, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub scalar: Scalar,
    /// Whether it points at a counted block.
    pub is_reference: bool,
}

/// Where leaves go in a block's payload. References come first, as its header requires.
#[derive(Clone, Debug)]
pub struct Layout {
    pub leaves: Vec<Leaf>,
    /// In bytes, for each leaf.
    pub offsets: Vec<u32>,
    pub references: u32,
    /// A multiple of the widest leaf's size.
    pub bytes: u32,
}

const REFERENCE: Leaf = Leaf { scalar: Scalar::Ptr, is_reference: true };

const fn plain(scalar: Scalar) -> Leaf {
    Leaf { scalar, is_reference: false }
}

impl Type {
    pub fn for_each_leaf(&self, visit: &mut impl FnMut(Leaf)) {
        match self {
            Self::Never | Self::Static(_) => {}
            Self::Number(number) => {
                let parts = if number.dtype.kind == NumberKind::Complex { 2 } else { 1 };
                (0..parts).for_each(|_| visit(plain(number.dtype.scalar())));
            }
            Self::Tuple(items) => items.iter().for_each(|item| item.for_each_leaf(visit)),
            Self::Record(record) => record.fields.iter().for_each(|ty| ty.for_each_leaf(visit)),
            Self::Pointer(_) => [REFERENCE, plain(Scalar::Ptr)].into_iter().for_each(visit),
            Self::Array(array) => {
                visit(REFERENCE);
                visit(plain(Scalar::Ptr));
                let per_axis = if array.order == Order::Any { 2 } else { 1 };
                (0..per_axis * u32::from(array.rank)).for_each(|_| visit(plain(Scalar::I64)));
            }
            Self::Object(_) => visit(REFERENCE),
            Self::Union(members) => {
                visit(plain(Scalar::I64));
                members.iter().for_each(|member| member.for_each_leaf(visit));
            }
        }
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.for_each_leaf(&mut |leaf| leaves.push(leaf));
        leaves
    }

    pub fn leaf_count(&self) -> usize {
        let mut count = 0;
        self.for_each_leaf(&mut |_| count += 1);
        count
    }

    pub fn holds_references(&self) -> bool {
        let mut found = false;
        self.for_each_leaf(&mut |leaf| found |= leaf.is_reference);
        found
    }

    /// The layout of a value of this type behind a pointer, or as an array's element.
    pub fn layout(&self) -> Layout {
        let layout = Layout::of(std::slice::from_ref(self));
        Layout { bytes: self.structure_size().unwrap_or(layout.bytes), ..layout }
    }
}

impl Layout {
    #[inline]
    pub fn read(&self, value: &[u8]) -> impl Iterator<Item = Word> {
        self.leaves.iter().zip(&self.offsets).map(|(leaf, &offset)| {
            let bytes = &value[offset as usize..][..leaf.scalar.bytes() as usize];
            match bytes.first_chunk() {
                Some(&word) => Word::from_le_bytes(word),
                None => leaf
                    .scalar
                    .normalize(bytes.iter().rfold(0, |bits, &byte| bits << 8 | Word::from(byte))),
            }
        })
    }

    #[inline]
    pub fn write(&self, leaves: &[Word], value: &mut [u8]) {
        for ((word, leaf), &offset) in leaves.iter().zip(&self.leaves).zip(&self.offsets) {
            let size = leaf.scalar.bytes() as usize;
            value[offset as usize..][..size].copy_from_slice(&word.to_le_bytes()[..size]);
        }
    }

    /// The layout of these values together, such as an object's fields.
    pub fn of(fields: &[Type]) -> Self {
        let leaves: Vec<Leaf> = fields.iter().flat_map(Type::leaves).collect();
        let mut order: Vec<usize> = (0..leaves.len()).collect();
        order.sort_by_key(|&index| !leaves[index].is_reference);
        let mut offsets = vec![0; leaves.len()];
        let (mut end, mut alignment) = (0_u32, 1);
        for index in order {
            let bytes = leaves[index].scalar.bytes();
            offsets[index] = end.next_multiple_of(bytes);
            end = offsets[index] + bytes;
            alignment = alignment.max(bytes);
        }
        let references = leaves.iter().filter(|leaf| leaf.is_reference).count() as u32;
        Self { leaves, offsets, references, bytes: end.next_multiple_of(alignment) }
    }
}
