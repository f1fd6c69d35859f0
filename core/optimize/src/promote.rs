//! Stack promotion: a small block of constant size that does not escape becomes a frame slot.
//!
//! A block escapes if a pointer into it is stored, passed to a call, or leaves a region or a select.
//! Otherwise every pointer to it is an offset from the one value, so each run of the allocation is
//! dead before the next begins, and they can share their room. The block's count is never read, so
//! its retains and releases go, and error paths need not hear of it. A block of any size that is
//! never even accessed stays, because failing to allocate it is an error that Python would raise.

use cranelift_entity::{EntitySet, SecondaryMap};
use keelback_ir::low::{Access, Arithmetic, Binary, Body, Builder, Inst, Kind, Op, Scalar, Ty};
use keelback_ir::{Region, Value};
use keelback_runtime::header::PAYLOAD;

use crate::analysis::Definitions;
use crate::edit;

const LARGEST_BLOCK: u64 = 512;
/// The most bytes that this adds to a frame, in each round.
const FRAME_BYTES: u32 = 4096;
/// Zeroed blocks are cleared by stores of this type.
const CLEARED: Ty = Ty { scalar: Scalar::U64, lanes: 4 };
const CLEARED_BYTES: u32 = 32;

pub fn run(body: &mut Body) -> bool {
    let mut has_allocations = false;
    body.walk(body.entry, &mut |inst| {
        has_allocations |= matches!(inst.kind, Kind::Op(Op::Allocate(_)))
    });
    if !has_allocations {
        return false;
    }
    let definitions = Definitions::of(body);
    let mut blocks = SecondaryMap::<Value, Option<Value>>::new();
    let (mut candidates, mut escaped) = (Vec::new(), EntitySet::new());
    body.walk(body.entry, &mut |inst| {
        match inst.kind {
            Kind::Op(Op::Allocate(block)) if block.references == 0 => {
                let bytes =
                    definitions.constant(inst.args[0]).filter(|&bytes| bytes <= LARGEST_BLOCK);
                blocks[inst.results[0]] = bytes.map(|_| inst.results[0]);
                candidates.extend(bytes.map(|bytes| (inst.results[0], bytes as u32)));
            }
            Kind::Op(Op::Offset) => blocks[inst.results[0]] = blocks[inst.args[0]],
            _ => {}
        }
        for (position, &arg) in inst.args.iter().enumerate() {
            if let Some(block) = blocks[arg].filter(|_| escapes(inst, position, &definitions)) {
                escaped.insert(block);
            }
        }
    });

    let mut promoter = Promoter::default();
    let mut room = FRAME_BYTES;
    for (block, bytes) in candidates.into_iter().filter(|candidate| !escaped.contains(candidate.0))
    {
        let bytes = PAYLOAD + bytes.next_multiple_of(CLEARED_BYTES);
        let Some(left) = room.checked_sub(bytes) else { break };
        (room, promoter.sizes[block]) = (left, Some(bytes));
    }
    if room == FRAME_BYTES {
        return false;
    }
    body.walk(body.entry, &mut |inst| {
        if let (Kind::Op(Op::Store(Access::Held)), &[slot, block]) = (&inst.kind, &inst.args[..])
            && promoter.sizes[block].is_none()
            && definitions.constant(block).is_none()
        {
            promoter.holding.insert(slot);
        }
    });
    promoter.region(body, body.entry);
    true
}

fn escapes(inst: &Inst, position: usize, definitions: &Definitions) -> bool {
    let Kind::Op(op) = inst.kind else { return true };
    match op {
        Op::Store(Access::Held) => false,
        Op::Load(_) | Op::Store(_) if position == 0 => {
            let offset = definitions.address(inst.args[0]).offset.as_constant();
            offset.is_some_and(|offset| (0..PAYLOAD.into()).contains(&offset))
        }
        Op::Offset | Op::Move | Op::Retain | Op::Release | Op::Routine(_) => false,
        // An address as a number owns nothing.
        Op::Arithmetic(Arithmetic::Convert | Arithmetic::Binary(Binary::Eq | Binary::Ne)) => false,
        _ => true,
    }
}

#[derive(Default)]
struct Promoter {
    /// The size of each promoted block's slot.
    sizes: SecondaryMap<Value, Option<u32>>,
    /// The slots in which error paths may still find a block.
    holding: EntitySet<Value>,
}

impl Promoter {
    fn region(&self, body: &mut Body, region: Region) {
        edit::rebuild(body, region, |out, mut inst| {
            inst.kind.regions().for_each(|inner| self.region(out.body, inner));
            let Kind::Op(op) = inst.kind else { return Some(inst) };
            match op {
                Op::Allocate(block) if let Some(bytes) = self.sizes[inst.results[0]] => {
                    let slot = inst.results[0];
                    out.body[region].insts.push(without_operands(inst, Op::Slot { bytes }));
                    if block.zeroed {
                        clear(out, slot, bytes);
                    }
                    return None;
                }
                Op::Retain | Op::Release if self.sizes[inst.args[0]].is_some() => return None,
                Op::Store(Access::Held) if !self.holding.contains(inst.args[0]) => return None,
                Op::Store(Access::Held) if self.sizes[inst.args[1]].is_some() => {
                    inst.args[1] = out.constant(Ty::PTR, 0);
                }
                Op::Load(Access::Held) if !self.holding.contains(inst.args[0]) => {
                    return Some(without_operands(inst, Op::Const(0)));
                }
                _ => {}
            }
            Some(inst)
        });
    }
}

fn without_operands(inst: Inst, op: Op) -> Inst {
    Inst { kind: Kind::Op(op), args: Default::default(), ..inst }
}

fn clear(out: &mut Builder<'_>, slot: Value, bytes: u32) {
    let zero = out.constant(CLEARED, 0);
    for offset in (PAYLOAD..bytes).step_by(CLEARED_BYTES as usize) {
        let pointer = out.offset(slot, offset);
        out.effect(Op::Store(Access::Elements), &[pointer, zero]);
    }
}
