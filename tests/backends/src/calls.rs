//! Calls to functions and routines.

use fastrand::Rng;
use keelback_ir::low::{Access, Binary, DataId, Kind, Module, Op, Routine, Scalar, Ty};
use keelback_runtime::Context;

use crate::build::{Shorthand, first_function, function, module};
use crate::machine::{Log, on_every_backend};
use crate::samples::{self, SCALARS};

#[test]
fn calls_pass_and_return_more_values_than_there_are_registers() {
    const ARRAY: usize = 8 * 8;
    let types: Vec<_> =
        SCALARS.into_iter().flat_map(|scalar| [1, 8].map(|lanes| Ty { scalar, lanes })).collect();
    let reversed: Vec<_> = types.iter().rev().copied().collect();
    let reverse =
        function(&types, &reversed, |_, _, params| params.iter().rev().copied().collect());
    let module = module([reverse], &[Ty::PTR], |b, context, args| {
        let mut operands =
            vec![b.value(Op::FunctionAddress(first_function()), &[], Ty::PTR), context];
        operands.extend(types.iter().enumerate().map(|(at, &ty)| b.load(args[0], ARRAY * at, ty)));
        let direct = b.call(first_function(), &operands[1..], &reversed);
        let indirect = b.push(Kind::Op(Op::CallIndirect), &operands, reversed.iter().copied());
        for (at, &result) in direct.iter().rev().chain(indirect.iter().rev()).enumerate() {
            b.store(args[0], ARRAY * (types.len() + at), result);
        }
        vec![]
    });
    on_every_backend(&module, |machine| {
        let (mut rng, len) = (Rng::with_seed(4), ARRAY * types.len());
        let mut memory = vec![0; 3 * len];
        for (at, ty) in types.iter().enumerate() {
            for lane in 0..ty.lanes.into() {
                let word = samples::random(ty.scalar, &mut rng);
                samples::write(&mut memory, ARRAY * at, lane, ty.scalar, word);
            }
        }
        let expected = memory[..len].repeat(3);
        machine.call_on(&mut memory);
        assert_eq!(memory, expected);
    });
}

/// Its entry recurses to the given depth or until the stack is exhausted, with a slot of `bytes`
/// in each frame, and gives the depth that it reached.
pub fn descent(bytes: u32) -> Module {
    let descend = function(&[Ty::I64, Ty::PTR], &[Ty::I64], |b, context, params| {
        let (entry, zero, one) = (b.region, b.int(0), b.int(1));
        let slot = b.value(Op::Slot { bytes }, &[], Ty::PTR);
        let exhausted = b.value(Op::StackExhausted, &[context], Ty::BOOL);
        let deep_enough = b.binary(Binary::Eq, params[0], zero);
        let stop = b.binary(Binary::Or, exhausted, deep_enough);
        b.if_rare(stop, |b| drop(b.push(Kind::Exit(entry), &[zero], [])));
        b.store(slot, 0, one);
        let left = b.binary(Binary::Sub, params[0], one);
        let depth = b.call(first_function(), &[context, left, slot], &[Ty::I64])[0];
        let step = b.load(slot, 0, Ty::I64);
        vec![b.binary(Binary::Add, depth, step)]
    });
    module([descend], &[Ty::I64], |b, context, args| {
        let null = b.constant(Ty::PTR, 0);
        b.call(first_function(), &[context, args[0], null], &[Ty::I64]).to_vec()
    })
}

#[test]
fn endless_recursion_is_stopped_in_time() {
    for (bytes, allowed) in [(8, 1000), (50_000, 3)] {
        on_every_backend(&descent(bytes), |machine| {
            assert_eq!(machine.call(&[allowed]), [allowed]);
            let [depth] = machine.call(&[1 << 40]);
            assert!(depth > allowed);
        });
    }
}

#[test]
fn routines_reach_the_environment() {
    let text = "naïve\n";
    let (units, shift) = keelback_runtime::Text::units_of(text);
    let mut module = module([], &[], |b, context, _| {
        let words = b.value(Op::Slot { bytes: 24 }, &[], Ty::PTR);
        let data = b.value(Op::Data(DataId::from_u32(0)), &[], Ty::PTR);
        let slice = [data, b.int(units.len() as i64), b.int(shift.into())];
        for (index, word) in (0..).zip(slice) {
            let pointer = b.offset(words, 8 * index);
            b.effect(Op::Store(Access::Context), &[pointer, word]);
        }
        let invoke = |name| {
            let op = Op::Invoke(Routine::named(name).unwrap());
            b.value(op, &[context, words], Ty::of(Scalar::U64))
        };
        ["write", "poll", "write"].map(invoke).to_vec()
    });
    module.data.push(units.into());
    on_every_backend(&module, |machine| {
        let mut log = Log::default();
        assert_eq!(machine.run(&[], 3, &mut log), Some(vec![1, 0, 1]));
        assert_eq!(log.0, text.repeat(2));
    });
}

#[test]
fn each_call_starts_with_a_fresh_context() {
    let module = module([], &[], |b, context, _| {
        let mut field = |offset, ty| {
            let pointer = b.offset(context, offset);
            let (old, cleared) =
                (b.value(Op::Load(Access::Context), &[pointer], ty), b.constant(ty, 0));
            b.effect(Op::Store(Access::Context), &[pointer, cleared]);
            old
        };
        let fuel = field(Context::FUEL, Ty::I64);
        let (changed, arguments) =
            (field(Context::CHANGED, Ty::I64), field(Context::ARGUMENTS, Ty::PTR));
        vec![fuel, changed, b.value(Op::Load(Access::Constant), &[arguments], Ty::I64)]
    });
    on_every_backend(&module, |machine| {
        for argument in [41, 42] {
            assert_eq!(machine.call(&[argument]), [Context::FUEL_PER_POLL as u64, 0, argument]);
        }
    });
}
