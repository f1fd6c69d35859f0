//! Structured control flow.

use keelback_ir::low::{Arithmetic, Binary, Kind, Op, Scalar, Ty, Word};

use crate::build::{Shorthand, module};
use crate::machine::{Log, on_every_backend};

#[test]
fn counted_loops_skip_break_and_continue() {
    // Sums the odd numbers in a range, until the sum passes a limit.
    let module = module([], &[Ty::I64; 3], |b, _, args| {
        let (zero, one) = (b.int(0), b.int(1));
        let body = b.nested(&[Ty::I64; 2], |b, params| {
            let (this, index, sum) = (b.region, params[0], params[1]);
            let low = b.binary(Binary::And, index, one);
            let even = b.binary(Binary::Eq, low, zero);
            b.when(even, |b| drop(b.push(Kind::Repeat(this), &[sum], [])));
            let enough = b.binary(Binary::Lt, args[2], sum);
            b.if_rare(enough, |b| drop(b.push(Kind::Exit(this), &[sum], [])));
            let sum = b.binary(Binary::Add, sum, index);
            b.repeat(&[sum]);
        });
        b.push(Kind::For(body), &[args[0], args[1], zero], [Ty::I64]).to_vec()
    });
    let (min, max) = (i64::MIN, i64::MAX);
    on_every_backend(&module, |machine| {
        for [start, stop, limit] in [
            [0, 10, max],
            [5, 5, 0],
            [9, -9, 0],
            [-7, 2, max],
            [0, max, 50],
            [max - 3, max, max],
            [min, min + 3, max],
        ] {
            let mut sum = 0i64;
            for odd in (start..stop).filter(|index| index & 1 == 1) {
                if sum > limit {
                    break;
                }
                sum = sum.wrapping_add(odd);
            }
            assert_eq!(machine.call(&[start, stop, limit].map(|n| n as Word)), [sum as Word]);
        }
    });
}

#[test]
fn carried_values_change_all_at_once() {
    let vector = Ty { scalar: Scalar::I64, lanes: 4 };
    let module = module([], &[Ty::I64], |b, _, args| {
        let (zero, one) = (b.int(0), b.int(1));
        let pair = [b.constant(vector, 10), b.constant(vector, 20)];
        let body = b.nested(&[Ty::I64, vector, vector], |b, params| {
            let (this, done) = (b.region, b.binary(Binary::Eq, params[0], zero));
            b.when(done, |b| drop(b.push(Kind::Exit(this), &params[1..], [])));
            let left = b.binary(Binary::Sub, params[0], one);
            b.repeat(&[left, params[2], params[1]]);
        });
        let pair = b.push(Kind::Loop(body), &[args[0], pair[0], pair[1]], [vector; 2]);
        pair.iter().map(|&each| b.value(Op::Lane(3), &[each], Ty::I64)).collect()
    });
    on_every_backend(&module, |machine| {
        assert_eq!(machine.call(&[0]), [10, 20]);
        assert_eq!(machine.call(&[7]), [20, 10]);
    });
}

#[test]
fn an_exit_leaves_several_constructs() {
    // Finds the first two factors below 100, or fails.
    let module = module([], &[Ty::I64], |b, _, args| {
        let (entry, two, hundred) = (b.region, b.int(2), b.int(100));
        let search = b.nested(&[], |b, _| {
            let search = b.region;
            let outer = b.nested(&[Ty::I64], |b, i| {
                let inner = b.nested(&[Ty::I64], |b, j| {
                    let product = b.binary(Binary::MulExact, i[0], j[0]);
                    let found = b.binary(Binary::Eq, product, args[0]);
                    b.when(found, |b| drop(b.push(Kind::Exit(search), &[i[0], j[0]], [])));
                    b.repeat(&[]);
                });
                b.push(Kind::For(inner), &[i[0], hundred], []);
                b.repeat(&[]);
            });
            b.push(Kind::For(outer), &[two, hundred], []);
            let failed = b.constant(Ty::BOOL, 0);
            b.push(Kind::Exit(entry), &[failed], []);
        });
        b.push(Kind::Block(search), &[], [Ty::I64; 2]).to_vec()
    });
    on_every_backend(&module, |machine| {
        assert_eq!(machine.call(&[91]), [7, 13]);
        assert_eq!(machine.run(&[97], 2, &mut Log::default()), None);
    });
}

#[test]
fn code_after_a_construct_that_never_finishes_is_harmless() {
    let module = module([], &[Ty::BOOL], |b, _, args| {
        let outer = b.nested(&[], |b, _| {
            let outer = b.region;
            let [then, otherwise] = [3, 4].map(|answer| {
                b.nested(&[], |b, _| {
                    let answer = b.int(answer);
                    b.push(Kind::Exit(outer), &[answer], []);
                })
            });
            let never = b.push(Kind::If(then, otherwise), args, [Ty::I64])[0];
            b.binary(Binary::Add, never, never);
            b.push(Kind::Unreachable, &[], []);
        });
        b.push(Kind::Block(outer), &[], [Ty::I64]).to_vec()
    });
    on_every_backend(&module, |machine| {
        assert_eq!(machine.call(&[1]), [3]);
        assert_eq!(machine.call(&[0]), [4]);
    });
}

#[test]
fn one_bool_selects_between_vectors() {
    let vector = Ty { scalar: Scalar::I32, lanes: 8 };
    let module = module([], &[Ty::BOOL], |b, _, args| {
        let operands = [args[0], b.constant(vector, 5), b.constant(vector, 6)];
        let chosen = b.value(Op::Arithmetic(Arithmetic::Select), &operands, vector);
        vec![b.value(Op::Lane(7), &[chosen], Ty::of(Scalar::I32))]
    });
    on_every_backend(&module, |machine| {
        assert_eq!(machine.call(&[1]), [5]);
        assert_eq!(machine.call(&[0]), [6]);
    });
}

#[test]
fn each_of_many_cold_exits_passes_its_own_values() {
    let module = module([], &[Ty::I64], |b, _, args| {
        let body = b.nested(&[], |b, _| {
            let this = b.region;
            for case in 0..100 {
                let (key, answer) = (b.int(case), b.int(case * case));
                let found = b.binary(Binary::Eq, args[0], key);
                b.if_rare(found, |b| drop(b.push(Kind::Exit(this), &[answer, key], [])));
            }
            b.finish(&[args[0]; 2]);
        });
        b.push(Kind::Block(body), &[], [Ty::I64; 2]).to_vec()
    });
    on_every_backend(&module, |machine| {
        for key in 0..=100 {
            assert_eq!(machine.call(&[key]), [if key < 100 { key * key } else { key }, key]);
        }
    });
}
