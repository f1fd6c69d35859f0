//! What only Wasm has: traps, a heap of its own, and a stack of its own.

use std::thread;

use fastrand::Rng;
use keelback_backend_wasm::{Error, emit};
use keelback_ir::low::{Arithmetic, Binary, Module, Op, Routine, Scalar, Ty, Word};
use keelback_runtime::{Environment, Heap, Stopped, header};

use crate::build::{Shorthand, first_function, function, module};
use crate::calls::descent;
use crate::machine::{Log, on_every_backend, wasm_instance};

const MIB: u64 = 1 << 20;

fn trap(module: &Module, arguments: &[Word]) -> String {
    match wasm_instance(module).call(arguments, &mut [0], &mut Log::default()) {
        Err(Error::Trap(reason)) => reason,
        _ => panic!("no trap"),
    }
}

fn empty() -> Module {
    module([], &[], |_, _, _| vec![])
}

fn invokes(name: &str) -> Module {
    module([], &[Ty::PTR], |b, context, args| {
        let write = Op::Invoke(Routine::named(name).unwrap());
        vec![b.value(write, &[context, args[0]], Ty::of(Scalar::U64))]
    })
}

#[test]
fn a_stray_access_is_an_error() {
    let module = module([], &[Ty::PTR], |b, _, args| vec![b.load(args[0], 0, Ty::I64)]);
    assert_eq!(trap(&module, &[1 << 31]), "out of bounds memory access");
}

#[test]
fn unchecked_recursion_is_an_error() {
    let endless = function(&[], &[Ty::I64], |b, context, _| {
        b.call(first_function(), &[context], &[Ty::I64]).to_vec()
    });
    let module = module([endless], &[], |b, context, _| {
        b.call(first_function(), &[context], &[Ty::I64]).to_vec()
    });
    assert_eq!(trap(&module, &[]), "call stack exhausted");
}

#[test]
fn a_routines_panic_is_a_trap() {
    // Memory starts as zeros, so this routine gets an empty slice where it needs one word.
    assert_eq!(trap(&invokes("claim_room"), &[0]), "`claim_room` was given invalid arguments");
}

#[test]
fn routines_refuse_addresses_outside_the_memory() {
    let reason = "`write` was given invalid arguments";
    assert_eq!(trap(&invokes("write"), &[u32::MAX.into()]), reason);

    let mut instance = wasm_instance(&invokes("write"));
    let words = instance.allocate(24, 0, 0).unwrap() + Word::from(header::PAYLOAD);
    for slice in [[1 << 31, 1], [words, 1 << 31], [words, Word::MAX], [Word::MAX, 2]] {
        // SAFETY: the block is live, and has that many bytes.
        let bytes = unsafe { instance.bytes(words, 16) }.unwrap();
        bytes.copy_from_slice(slice.map(Word::to_le_bytes).as_flattened());
        let outcome = instance.call(&[words], &mut [0], &mut Log::default());
        assert!(matches!(outcome, Err(Error::Trap(found)) if found == reason));
    }
}

#[test]
fn recursion_goes_deep_on_a_thread_with_little_stack() {
    let mut instance = wasm_instance(&descent(1000));
    let descend = move || {
        [10_000, 1 << 40].map(|depth| {
            let mut reached = [0];
            instance.call(&[depth], &mut reached, &mut Log::default()).unwrap();
            reached[0]
        })
    };
    let depths = thread::Builder::new().stack_size(64 << 10).spawn(descend).unwrap().join();
    assert!(matches!(depths.unwrap(), [10_000, deepest] if deepest > 10_000));
}

#[test]
fn a_routine_may_call_into_another_instance() {
    struct Nested(Word);
    impl Environment for Nested {
        fn write(&mut self, _: &str) -> Result<(), Stopped> {
            let (mut inner, mut depth) = (wasm_instance(&descent(8)), [0]);
            inner.call(&[5000], &mut depth, &mut Log::default()).unwrap();
            self.0 = depth[0];
            Ok(())
        }

        fn poll(&mut self) -> Result<(), Stopped> {
            Ok(())
        }
    }
    let mut nested = Nested(0);
    // Address zero holds zeros, which are an empty slice.
    wasm_instance(&invokes("write")).call(&[0], &mut [0], &mut nested).unwrap();
    assert_eq!(nested.0, 5000);
}

#[test]
fn a_base_address_may_wrap_below_zero() {
    let module = module([], &[Ty::I64], |b, _, args| {
        let slot = b.value(Op::Slot { bytes: 8 }, &[], Ty::PTR);
        b.store(slot, 0, args[0]);
        let far_below = b.value(Op::Offset, &[slot, args[0]], Ty::PTR);
        vec![b.load(far_below, 1 << 30, Ty::I64)]
    });
    let back = (-1_i64 << 30) as Word;
    on_every_backend(&module, |machine| assert_eq!(machine.call(&[back]), [back]));
}

#[test]
fn overflow_tests_with_a_constant_are_exact_at_the_edges() {
    let ops = [Binary::AddOverflows, Binary::SubOverflows, Binary::MulOverflows];
    for scalar in [Scalar::I8, Scalar::U8, Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64] {
        let top: Word = 1 << (8 * scalar.bytes() - 1);
        let edges = [0, top, top / 2, top / 3, top / 3 * 2, top / 7].into_iter();
        let edges = edges.flat_map(|edge| [edge, edge.wrapping_neg()]);
        let near = edges.flat_map(|edge| (-3..=3).map(move |step| edge.wrapping_add_signed(step)));
        let operands: Vec<_> = near.map(|word| scalar.normalize(word)).collect();
        let constants =
            [0, 1, 2, 3, 7, !0, !1, !2, top, top - 1].map(|word| scalar.normalize(word));
        let cases: Vec<_> = ops.iter().flat_map(|&op| constants.map(|word| (op, word))).collect();
        let module = module([], &[Ty::of(scalar)], |b, _, args| {
            let both_orders = |&(op, word): &(Binary, Word)| {
                let constant = b.constant(Ty::of(scalar), word);
                [b.binary(op, args[0], constant), b.binary(op, constant, args[0])]
            };
            cases.iter().flat_map(both_orders).collect()
        });
        on_every_backend(&module, |machine| {
            for &operand in &operands {
                let expected = cases.iter().flat_map(|&(op, word)| {
                    let op = Arithmetic::Binary(op);
                    [[operand, word], [word, operand]]
                        .map(|pair| op.evaluate(&pair, scalar, Scalar::Bool).unwrap())
                });
                let found = machine.run(&[operand], 2 * cases.len(), &mut Log::default());
                assert_eq!(found, Some(expected.collect()), "{operand:#x} as {scalar}");
            }
        });
    }
}

#[test]
fn blocks_never_overlap_and_all_merge_again() {
    let (mut heap, mut rng) = (wasm_instance(&empty()), Rng::with_seed(5));
    let first = heap.allocate(0, 0, 0).unwrap();
    let mut live = vec![(first, 0, 0)];
    for step in 0..20_000 {
        let tag = step as u8;
        let filling = step < 15_000 && rng.usize(..400) >= live.len();
        if filling {
            let limit = 1 << rng.u32(1..17);
            let bytes = rng.usize(..limit);
            let block = heap.allocate(bytes as u64, 0, 0).unwrap();
            // SAFETY: the block is live, and has that many bytes.
            unsafe { heap.bytes(block + Word::from(header::PAYLOAD), bytes) }.unwrap().fill(tag);
            live.push((block, bytes, tag));
        } else if !live.is_empty() {
            let (block, bytes, tag) = live.swap_remove(rng.usize(..live.len()));
            // SAFETY: the block is live until it is released here.
            unsafe {
                let payload = heap.bytes(block + Word::from(header::PAYLOAD), bytes).unwrap();
                assert!(*payload == vec![tag; bytes]);
                heap.release(block);
            }
        }
        assert_eq!(heap.live_blocks(), live.len() as u64);
    }
    assert_eq!(heap.allocate(64 * MIB, 0, 0), Some(first));
}

#[test]
fn a_full_memory_gives_null_and_recovers() {
    let mut heap = wasm_instance(&empty());
    let blocks: Vec<_> = std::iter::from_fn(|| heap.allocate(1000 * MIB, 0, 0)).collect();
    assert_eq!(blocks.len(), 4);
    // SAFETY: each block is ours.
    blocks.iter().for_each(|&block| unsafe { heap.release(block) });
    assert_eq!(heap.allocate(4090 * MIB, 0, 0), Some(blocks[0]));
}

#[test]
fn a_foreign_call_is_refused() {
    let module = module([], &[Ty::PTR], |b, _, args| vec![b.value(Op::CallForeign, args, Ty::F64)]);
    assert!(matches!(emit(&module), Err(Error::ForeignCall)));
}

#[test]
fn vector_arithmetic_is_simd() {
    const F64X2_MUL: [u8; 3] = [0xfd, 0xf2, 0x01];
    let squares = module([], &[Ty::PTR], |b, _, args| {
        let vector = b.load(args[0], 0, Ty { lanes: 8, ..Ty::F64 });
        let squares = b.binary(Binary::Mul, vector, vector);
        b.store(args[0], 0, squares);
        vec![]
    });
    let bytes = emit(&squares).unwrap();
    assert_eq!(bytes.windows(3).filter(|code| *code == F64X2_MUL).count(), 4);
}
