//! Loads, stores, lanes, slots, data and atomics.

use fastrand::Rng;
use keelback_ir::low::{Access, Arithmetic, Atomic, Binary, DataId, Op, Scalar, Ty, Word};

use crate::build::{Shorthand, module};
use crate::machine::on_every_backend;
use crate::samples::{self, SCALARS};

#[test]
fn lanes_move_through_unaligned_memory_and_touch_nothing_else() {
    const ARRAY: usize = 16 * 8 + 1;
    let types: Vec<_> = SCALARS
        .into_iter()
        .flat_map(|scalar| [1, 2, 4, 16].map(|lanes| Ty { scalar, lanes }))
        .collect();
    let offset = |index: usize, array: usize| (3 * index + array) * ARRAY;
    let module = module([], &[Ty::PTR], |b, _, args| {
        for (index, &ty) in types.iter().enumerate() {
            let vector = b.load(args[0], offset(index, 0), ty);
            let lane = |lane| b.value(Op::Lane(lane), &[vector], Ty::of(ty.scalar));
            let lanes: Vec<_> = (0..ty.lanes).rev().map(lane).collect();
            let (reversed, last) =
                (b.value(Op::Lanes, &lanes, ty), b.value(Op::Splat, &lanes[..1], ty));
            b.store(args[0], offset(index, 1), reversed);
            b.store(args[0], offset(index, 2), last);
        }
        vec![]
    });
    let mut rng = Rng::with_seed(2);
    let mut memory = vec![0xa5; offset(types.len(), 0)];
    let mut expected = memory.clone();
    for (index, &Ty { scalar, lanes }) in types.iter().enumerate() {
        let words: Vec<_> = (0..lanes).map(|_| samples::random(scalar, &mut rng)).collect();
        for (lane, &word) in words.iter().enumerate() {
            samples::write(&mut memory, offset(index, 0), lane, scalar, word);
            let last = words.len() - 1;
            for (array, word) in [word, words[last - lane], words[last]].into_iter().enumerate() {
                samples::write(&mut expected, offset(index, array), lane, scalar, word);
            }
        }
    }
    on_every_backend(&module, |machine| {
        let mut memory = memory.clone();
        machine.call_on(&mut memory);
        for (index, ty) in types.iter().enumerate() {
            let range = offset(index, 0)..offset(index + 1, 0);
            assert_eq!(memory[range.clone()], expected[range], "{ty}");
        }
    });
}

#[test]
fn any_byte_but_zero_loads_as_true() {
    let widths = [1, 2, 8, 32];
    let module = module([], &[Ty::PTR], |b, _, args| {
        for (index, lanes) in widths.into_iter().enumerate() {
            let bools = b.load(args[0], 0, Ty { scalar: Scalar::Bool, lanes });
            let any = b.value(Op::AnyLane, &[bools], Ty::BOOL);
            b.store(args[0], 32 + index, any);
        }
        vec![]
    });
    on_every_backend(&module, |machine| {
        for (at, byte) in [(0, 0), (0, 2), (1, 128), (7, 255), (31, 1)] {
            let mut memory = [0; 36];
            memory[at] = byte;
            machine.call_on(&mut memory);
            assert_eq!(memory[32..], widths.map(|lanes| u8::from(byte != 0 && at < lanes.into())));
        }
    });
}

#[test]
fn moves_may_overlap() {
    let module = module([], &[Ty::PTR], |b, _, args| {
        for (to, from, bytes) in [(3, 0, 100), (120, 127, 64), (0, 50, 0)] {
            let operands = [b.offset(args[0], to), b.offset(args[0], from), b.int(bytes)];
            b.effect(Op::Move, &operands);
        }
        vec![]
    });
    on_every_backend(&module, |machine| {
        let mut memory: Vec<u8> = (0..200).collect();
        let mut expected = memory.clone();
        expected.copy_within(0..100, 3);
        expected.copy_within(127..191, 120);
        machine.call_on(&mut memory);
        assert_eq!(memory, expected);
    });
}

#[test]
fn slots_and_data_are_distinct_and_aligned() {
    let mut module = module([], &[Ty::I64], |b, _, args| {
        let slots = [1, 40_000, 9].map(|bytes| b.value(Op::Slot { bytes }, &[], Ty::PTR));
        let data = b.value(Op::Data(DataId::from_u32(1)), &[], Ty::PTR);
        let byte = Ty::of(Scalar::U8);
        for (index, slot) in (0..).zip(slots) {
            let start = b.offset(data, index);
            let pointer = b.value(Op::Offset, &[start, args[0]], Ty::PTR);
            let value = b.value(Op::Load(Access::Constant), &[pointer], byte);
            b.store(slot, 0, value);
        }
        let mut results = slots.map(|slot| b.load(slot, 0, byte)).to_vec();
        results.extend(slots.into_iter().chain([data]));
        results
    });
    module.data.push(Box::new(*b"odd"));
    module.data.push(Box::new(*b"a\"\\\0\xff"));
    on_every_backend(&module, |machine| {
        let results: [Word; 7] = machine.call(&[2]);
        assert_eq!(results[..3], [b'\\'.into(), 0, 0xff]);
        assert!(results[3..].iter().all(|address| address % 16 == 0), "{results:x?}");
    });
}

#[test]
fn atomics_give_the_old_value_and_store_the_new() {
    let ops = [
        (Atomic::Add, Some(Binary::Add)),
        (Atomic::Swap, None),
        (Atomic::CompareAndSwap, None),
        (Atomic::Min, Some(Binary::Min)),
        (Atomic::Max, Some(Binary::Max)),
        (Atomic::And, Some(Binary::And)),
        (Atomic::Or, Some(Binary::Or)),
        (Atomic::Xor, Some(Binary::Xor)),
    ];
    let numbers = SCALARS.into_iter().filter(|scalar| scalar.is_int() || scalar.is_float());
    let cases = numbers.flat_map(|ty| {
        ops.into_iter().take(if ty.is_float() { 2 } else { ops.len() }).map(move |op| (ty, op))
    });
    let cases: Vec<_> = cases.collect();
    // Each case has four words: the target, the expected value, the operand and the result.
    let offset = |index: usize, word: usize| 8 * (4 * index + word);
    let module = module([], &[Ty::PTR], |b, _, args| {
        for (index, &(scalar, (op, _))) in cases.iter().enumerate() {
            let mut operands = vec![b.offset(args[0], offset(index, 0) as u32)];
            let words = if op == Atomic::CompareAndSwap { 1..3 } else { 2..3 };
            operands.extend(words.map(|word| b.load(args[0], offset(index, word), Ty::of(scalar))));
            let old = b.value(Op::Atomic(op), &operands, Ty::of(scalar));
            b.store(args[0], offset(index, 3), old);
        }
        vec![]
    });
    on_every_backend(&module, |machine| {
        let mut rng = Rng::with_seed(3);
        for round in 0..20 {
            let mut memory = vec![0; offset(cases.len(), 0)];
            let mut expected = Vec::new();
            for (index, &(scalar, (op, binary))) in cases.iter().enumerate() {
                let [old, other, operand] = [(); 3].map(|()| match scalar.is_float() {
                    true => samples::float(rng.f64(), scalar),
                    false => samples::random(scalar, &mut rng),
                });
                let guess = if round % 2 == 0 { old } else { other };
                for (word, value) in [old, guess, operand].into_iter().enumerate() {
                    samples::write(&mut memory, offset(index, word), 0, scalar, value);
                }
                let new = match binary {
                    Some(op) => {
                        Arithmetic::Binary(op).evaluate(&[old, operand], scalar, scalar).unwrap()
                    }
                    None if op == Atomic::CompareAndSwap && guess != old => old,
                    None => operand,
                };
                expected.push([new, old]);
            }
            machine.call_on(&mut memory);
            for (index, &(scalar, (op, _))) in cases.iter().enumerate() {
                let found =
                    [0, 3].map(|word| samples::read(&memory, offset(index, word), 0, scalar));
                assert_eq!(found, expected[index], "{op:?} on {scalar}");
            }
        }
    });
}
