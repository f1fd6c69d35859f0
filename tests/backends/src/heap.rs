//! Counted blocks.

use keelback_ir::low::{Access, Block, Kind, Op, Ty, Word};
use keelback_runtime::header;

use crate::build::{Shorthand, module};
use crate::machine::on_every_backend;

const ZEROED: Block = Block { zeroed: true, references: 0, stride: 0 };

#[test]
fn zeroed_blocks_are_zero_even_when_they_are_reused() {
    let module = module([], &[Ty::I64], |b, _, args| {
        let block = b.value(Op::Allocate(ZEROED), args, Ty::PTR);
        vec![block, b.load(block, header::BYTES as usize, Ty::I64)]
    });
    on_every_backend(&module, |machine| {
        for size in [0, 1, 16, 17, 255, 256, 1024, 1025, 40_000, 39_999, 5_000_000].repeat(2) {
            let [block, bytes] = machine.call(&[size]);
            let payload = block + Word::from(header::PAYLOAD);
            assert_eq!((bytes, payload % 16), (size, 0));
            // SAFETY: the block is live, and has that many bytes.
            let payload = unsafe { machine.heap().bytes(payload, size as usize) }.unwrap();
            assert!(*payload == vec![0; payload.len()], "{size}");
            payload.fill(0xff);
            machine.release(block);
        }
    });
}

#[test]
fn absurd_sizes_give_null() {
    let module = module([], &[Ty::I64], |b, _, args| {
        let block = b.value(Op::Allocate(ZEROED), args, Ty::PTR);
        b.effect(Op::Retain, &[block]);
        b.effect(Op::Release, &[block]);
        vec![block]
    });
    on_every_backend(&module, |machine| {
        for size in [-1, -16, i64::MIN, i64::MAX, 1 << 50] {
            assert_eq!(machine.call(&[size as Word]), [0]);
        }
    });
}

#[test]
fn a_block_lives_until_its_last_holder_is_freed() {
    // Three elements of two references and a number, in which one child is held twice.
    let module = module([], &[], |b, _, _| {
        let (child, holder) = (b.int(8), b.int(3 * 24));
        let child = b.value(Op::Allocate(ZEROED), &[child], Ty::PTR);
        let elements = Block { zeroed: true, references: 2, stride: 24 };
        let holder = b.value(Op::Allocate(elements), &[holder], Ty::PTR);
        let payload = b.offset(holder, header::PAYLOAD);
        for offset in [8, 48] {
            b.effect(Op::Retain, &[child]);
            b.store(payload, offset, child);
        }
        let number = b.int(12345);
        b.store(payload, 16, number);
        vec![child, holder]
    });
    on_every_backend(&module, |machine| {
        let before = machine.live_blocks();
        let [child, holder] = machine.call(&[]);
        machine.release(child);
        assert_eq!(machine.live_blocks(), before + 2);
        machine.release(holder);

        let [child, holder] = machine.call(&[]);
        machine.release(holder);
        assert_eq!(machine.live_blocks(), before + 1);
        machine.release(child);
    });
}

#[test]
fn freeing_a_long_chain_takes_no_stack() {
    let module = module([], &[Ty::I64], |b, _, args| {
        let (zero, size, null) = (b.int(0), b.int(8), b.constant(Ty::PTR, 0));
        let body = b.nested(&[Ty::I64, Ty::PTR], |b, params| {
            let link = Block { zeroed: true, references: 1, stride: 8 };
            let block = b.value(Op::Allocate(link), &[size], Ty::PTR);
            let field = b.offset(block, header::PAYLOAD);
            b.effect(Op::Store(Access::Field(0)), &[field, params[1]]);
            b.repeat(&[block]);
        });
        let head = b.push(Kind::For(body), &[zero, args[0], null], [Ty::PTR]);
        b.effect(Op::Release, &head);
        vec![]
    });
    on_every_backend(&module, |machine| assert_eq!(machine.call(&[300_000]), [0; 0]));
}
