//! The heap inside every module: counted blocks over a segregated-fit allocator.
//!
//! Blocks tile the memory, each header giving its own size and that of the block before it, so a
//! freed block merges with free neighbours. The memory's last header, all zeros but for that, ends
//! the chain. Free blocks wait in two lists for each power of two, and a bitmap says which lists
//! have any. Allocating and freeing take constant time.

mod script;

use std::mem::offset_of;

use cranelift_entity::EntityRef;
use keelback_ir::FuncId;
use keelback_ir::low::Scalar::{Bool, I64, Ptr, U32};
use keelback_ir::low::{Body, Unary};
use keelback_runtime::header::{self, Header};
use script::{Field, Int, Script};
use wasm_encoder::{Function, ValType};

use crate::function::{self, Compiled, Unit};
use crate::module::{FIRST_ADDRESS, PAGE, Symbols};

const HEADER: i64 = header::PAYLOAD as i64;
const SMALLEST_REMAINDER: i64 = HEADER + 16;
const MAX_PAYLOAD: i64 = (1 << 32) - 2 * PAGE as i64;
/// All the memory that there can be, which no block has.
const NEVER_FREE: i64 = MAX_PAYLOAD + PAGE as i64;
/// Memory grows by this much more than it must, so that it does so less often.
const SPARE_PAGES: i64 = 4;

const COUNT: Field = Field(header::COUNT, I64);
const BYTES: Field = Field(header::BYTES, I64);
const REFERENCES: Field = Field(header::REFERENCES, U32);
const STRIDE: Field = Field(header::STRIDE, U32);
const SIZE: Field = Field(offset_of!(Header, heap) as u32, U32);
const SIZE_BEFORE: Field = Field(SIZE.0 + 4, U32);
const WORD: Field = Field(0, I64);

/// A free block has this for its `REFERENCES`, and its list's links in the fields before.
const FREE: i64 = u32::MAX as i64;
const NEXT: Field = COUNT;
/// The address of the word that points at the block.
const REFERRER: Field = BYTES;

/// The heap's own words, by address.
const LIVE: i64 = 1024;
const FILLED_LISTS: i64 = LIVE + 8;
/// Blocks with no owner that are still to be freed, linked through `NEXT`.
const DOOMED: i64 = LIVE + 16;
const LISTS: i64 = LIVE + 24;
const _: () = assert!(LISTS + 64 * 8 <= FIRST_ADDRESS as i64 && NEXT.0 == WORD.0);

/// One of the heap's functions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Allocate,
    Retain,
    Release,
    LiveBlocks,
    Find,
    Recycle,
    Link,
    Unlink,
    Grow,
    Zero,
}

impl Part {
    pub const ALL: [Self; 10] = {
        use Part::*;
        [Allocate, Retain, Release, LiveBlocks, Find, Recycle, Link, Unlink, Grow, Zero]
    };

    fn id(self) -> FuncId {
        FuncId::new(self as usize)
    }

    pub fn with_id(id: FuncId) -> Self {
        Self::ALL[id.index()]
    }

    pub fn is_exported(self) -> bool {
        self as usize <= Self::LiveBlocks as usize
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Allocate => "allocate",
            Self::Retain => "retain",
            Self::Release => "release",
            Self::LiveBlocks => "live_blocks",
            Self::Find => "heap.find",
            Self::Recycle => "heap.recycle",
            Self::Link => "heap.link",
            Self::Unlink => "heap.unlink",
            Self::Grow => "heap.grow",
            Self::Zero => "heap.zero",
        }
    }

    pub fn compile(self, symbols: &mut Symbols) -> Compiled {
        let body = match self {
            Self::Allocate => allocate(),
            Self::Retain => retain(),
            Self::Release => release(),
            Self::LiveBlocks => Script::returning([], I64, |s, []| s.int(LIVE).get(WORD)),
            Self::Find => find(),
            Self::Recycle => recycle(),
            Self::Link => link(),
            Self::Unlink => unlink(),
            Self::Grow => return grow(symbols),
            Self::Zero => return zero(symbols),
        };
        function::compile(&body, Unit::Heap, symbols)
    }
}

fn allocate() -> Body {
    Script::returning([I64, U32, U32, Bool], Ptr, |s, [bytes, references, stride, zeroed]| {
        // Too large a request fails like any other, by memory not growing, which an embedder can see.
        let size = s.int(MAX_PAYLOAD).below(bytes).select(s.int(NEVER_FREE), bytes);
        let size = (size + (HEADER + 15)) & -16;
        let block = s.call(Part::Find.id(), [size]);
        s.return_if(block.equals(0), Some(block));
        s.run(Part::Unlink.id(), [block]);
        let remainder = block.get(SIZE) - size;
        s.when(s.int(SMALLEST_REMAINDER - 1).below(remainder), || {
            block.set(SIZE, size);
            (block + size).set(SIZE_BEFORE, size);
            s.run(Part::Link.id(), [block + size, remainder]);
        });
        block.set(COUNT, 1);
        block.set(BYTES, bytes);
        block.set(REFERENCES, references);
        block.set(STRIDE, stride);
        s.when((zeroed | references).differs(0), || {
            s.run(Part::Zero.id(), [block + HEADER, bytes])
        });
        s.int(LIVE).update(WORD, |live| live + 1);
        block
    })
}

fn retain() -> Body {
    Script::procedure([Ptr], |s, [block]| {
        s.when(block.differs(0), || block.update(COUNT, |count| count + 1));
    })
}

fn release() -> Body {
    Script::procedure([Ptr], |s, [block]| {
        let doomed = s.int(DOOMED);
        let drop_share = |block: Int| {
            s.when(block.differs(0), || {
                block.update(COUNT, |count| count - 1);
                s.when(block.get(COUNT).equals(0), || {
                    block.set(NEXT, doomed.get(WORD));
                    doomed.set(WORD, block);
                });
            });
        };
        drop_share(block);
        s.forever(|| {
            let block = doomed.get(WORD);
            s.return_if(block.equals(0), None);
            doomed.set(WORD, block.get(NEXT));
            let (payload, held) = (block + HEADER, block.get(REFERENCES) << 3);
            s.when(held.differs(0), || {
                s.each(payload, payload + block.get(BYTES), block.get(STRIDE), |element| {
                    s.each(element, element + held, s.int(8), |word| drop_share(word.get(WORD)));
                });
            });
            s.int(LIVE).update(WORD, |live| live - 1);
            s.call(Part::Recycle.id(), [block]);
        });
    })
}

/// A free block of at least `size` bytes, or null.
fn find() -> Body {
    Script::returning([I64], I64, |s, [size]| {
        let class = size_class(size);
        let near = list(class).get(WORD);
        s.when(near.differs(0), || s.return_if((size - 1).below(near.get(SIZE)), Some(near)));
        let larger = s.int(FILLED_LISTS).get(WORD) & (s.int(-2) << class);
        s.when(larger.differs(0), || {
            s.finish(Some(list(larger.unary(Unary::TrailingZeros)).get(WORD)));
        });

        let page_bits = i64::from(PAGE.ilog2());
        let end = (s.call(Part::Grow.id(), [s.int(0)]) << page_bits) - HEADER;
        let last = end - end.get(SIZE_BEFORE);
        let spare = is_free(last).select(last.get(SIZE), s.int(0));
        let pages = (spare.below(size).select(size - spare, s.int(0)) >> page_bits) + SPARE_PAGES;
        s.return_if(s.call(Part::Grow.id(), [pages]).equals(-1), Some(s.int(0)));
        end.set(SIZE, pages << page_bits);
        s.call(Part::Recycle.id(), [end])
    })
}

/// Frees a block, and gives the free block that it became part of.
fn recycle() -> Body {
    Script::returning([I64], I64, |s, [block]| {
        let (before, after) = (block - block.get(SIZE_BEFORE), block + block.get(SIZE));
        let start = is_free(before).select(before, block);
        let end = is_free(after).select(after + after.get(SIZE), after);
        for neighbour in [before, after] {
            s.when(is_free(neighbour), || s.run(Part::Unlink.id(), [neighbour]));
        }
        s.run(Part::Link.id(), [start, end - start]);
        start
    })
}

/// Makes a free block of `size` bytes at `block`.
fn link() -> Body {
    Script::procedure([I64, I64], |s, [block, size]| {
        block.set(SIZE, size);
        block.set(REFERENCES, FREE);
        (block + size).set(SIZE_BEFORE, size);
        let class = size_class(size);
        let (list, first) = (list(class), list(class).get(WORD));
        block.set(NEXT, first);
        block.set(REFERRER, list);
        s.when(first.differs(0), || first.set(REFERRER, block));
        list.set(WORD, block);
        s.int(FILLED_LISTS).update(WORD, |filled| filled | (s.int(1) << class));
    })
}

fn unlink() -> Body {
    Script::procedure([I64], |s, [block]| {
        let (referrer, next) = (block.get(REFERRER), block.get(NEXT));
        referrer.set(WORD, next);
        s.when(next.differs(0), || next.set(REFERRER, referrer));
        let class = size_class(block.get(SIZE));
        s.when(list(class).get(WORD).equals(0), || {
            s.int(FILLED_LISTS).update(WORD, |filled| filled ^ (s.int(1) << class));
        });
    })
}

fn is_free(block: Int) -> Int {
    block.get(REFERENCES).equals(FREE)
}

/// The position of the highest bit of `size`, and the bit after that one.
fn size_class(size: Int) -> Int {
    let highest = size.unary(Unary::LeadingZeros) ^ 63;
    (highest << 1) + ((size >> (highest - 1)) & 1)
}

fn list(class: Int) -> Int {
    (class << 3) + LISTS
}

/// `(pages) -> old_pages`, or -1.
fn grow(symbols: &mut Symbols) -> Compiled {
    let mut function = Function::new([]);
    function.instructions().local_get(0).i32_wrap_i64().memory_grow(0).i64_extend_i32_s().end();
    Compiled::plain(symbols.types.index(vec![ValType::I64], vec![ValType::I64]), function)
}

/// `(address, bytes)`.
fn zero(symbols: &mut Symbols) -> Compiled {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.local_get(0).i32_wrap_i64().i32_const(0).local_get(1).i32_wrap_i64().memory_fill(0).end();
    Compiled::plain(symbols.types.index(vec![ValType::I64; 2], Vec::new()), function)
}
