//! What each pass makes of a small function. Constants are shown in place.

use expect_test::{Expect, expect};
use keelback_ir::Value;
use keelback_ir::low::Binary::*;
use keelback_ir::low::{Body, Builder, Kind, Op, Ty};

use super::source::{Emit, Source, function};
use crate::simplify::{self, Versioning};
use crate::{count, hoist, peel, polls, predicate, promote, registers, specialize, thread};

const VECTOR: [Ty; 2] = [Ty::PTR, Ty::I64];

type Pass = fn(&mut Body) -> bool;

fn simplify(body: &mut Body) -> bool {
    simplify::run(body, Versioning::Off);
    true
}

fn version(body: &mut Body) -> bool {
    simplify::run(body, Versioning::On);
    true
}

#[track_caller]
fn check(mut body: Body, passes: &[Pass], expected: Expect) {
    simplify(&mut body);
    for pass in passes {
        assert!(pass(&mut body), "a pass did nothing to {body}");
        body.verify(|_| unreachable!()).unwrap();
    }
    let text = body.to_string();
    let constant = |line: &str| {
        let ((name, _), (_, word)) = (line.trim().split_once(':')?, line.split_once("= const ")?);
        Some((name.to_owned(), word.to_owned()))
    };
    let constants: Vec<_> = text.lines().filter_map(constant).collect();
    let show = |word: &str| {
        let name = word.trim_end_matches(',');
        constants
            .iter()
            .find(|(own, _)| own == name)
            .map_or(word.into(), |(_, n)| word.replace(name, n))
    };
    let lines = text.lines().filter(|line| constant(line).is_none());
    let lines = lines.map(|line| line.split(' ').map(show).collect::<Vec<_>>().join(" ") + "\n");
    expected.assert_eq(&lines.collect::<String>());
}

/// A function of a vector and an int, which loops from `start` to that int or the vector's length.
fn loop_over(
    start: i64,
    to_length: bool,
    iteration: impl FnOnce(&mut Builder<'_>, &[Value], Value),
) -> Body {
    function(&[Ty::PTR, Ty::I64, Ty::I64], |out, params| {
        let bounds = [out.int(start), params[if to_length { 1 } else { 2 }]];
        out.range(bounds, &[], |out, index, _| {
            iteration(out, params, index);
            Vec::new()
        });
        Vec::new()
    })
}

/// `a[i] = a[i - 1]`
fn shift(out: &mut Builder<'_>, params: &[Value], index: Value) {
    let (array, one) = (out.contiguous(params[0], params[1]), out.int(1));
    let before = out.checked(Sub, index, one);
    let value = out.get(array, before, Ty::F64);
    out.set(array, index, value);
}

#[test]
fn loop_bounds_prove_indices_and_sums() {
    check(
        loop_over(1, true, shift),
        &[],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64, v2: i64) {
          for 1, v1 r1(v6: i64) {
            v7: i64 = mulexact v6, 8
            v8: ptr = offset v0, v7
            v9: ptr = offset v8, -8
            v10: f64 = load(elements) v9
            store(elements) v8, v10
            repeat r1
          }
          exit r0
        }
    "#]],
    );
}

#[test]
fn other_checks_move_to_a_guard() {
    let fill = |out: &mut Builder<'_>, params: &[Value], index| {
        let array = out.contiguous(params[0], params[1]);
        out.set(array, index, index);
    };
    check(
        loop_over(0, false, fill),
        &[version],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64, v2: i64) {
          v5: i64 = assume(0..=72057594037927936) v1
          v6: bool = le v2, v5
          if v6 r1 {
            for 0, v2 r2(v7: i64) {
              v8: i64 = mulexact v7, 8
              v9: ptr = offset v0, v8
              store(elements) v9, v7
              repeat r2
            }
            exit r1
          } else cold r3 {
            for 0, v2 r4(v10: i64) {
              v11: bool = below v10, v5
              if v11 r5 { exit r5 } else cold r6 {
                raise(e2) v10
                fail
              }
              v12: i64 = mulexact v10, 8
              v13: ptr = offset v0, v12
              store(elements) v13, v10
              repeat r4
            }
            exit r3
          }
          exit r0
        }
    "#]],
    );
}

#[test]
fn a_first_iteration_that_wraps_is_peeled() {
    check(
        loop_over(0, true, shift),
        &[peel::run, simplify],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64, v2: i64) {
          v7: i64 = assume(0..=72057594037927936) v1
          v8: bool = lt 0, v1
          if v8 r1 {
            v9: i64 = mulexact v7, 8
            v10: ptr = offset v0, v9
            v11: ptr = offset v10, -8
            v12: f64 = load(elements) v11
            store(elements) v0, v12
            for 1, v1 r2(v13: i64) {
              v14: i64 = mulexact v13, 8
              v15: ptr = offset v0, v14
              v16: ptr = offset v15, -8
              v17: f64 = load(elements) v16
              store(elements) v15, v17
              repeat r2
            }
            exit r1
          } else r3 { exit r3 }
          exit r0
        }
    "#]],
    );
}

#[test]
fn a_stride_is_tested_for_the_size_of_an_element() {
    let fill = |out: &mut Builder<'_>, params: &[Value], index| {
        let array = super::source::Array { data: params[0], len: params[1], stride: params[2] };
        out.set(array, index, index);
    };
    check(
        loop_over(0, true, fill),
        &[specialize::run, simplify],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64, v2: i64) {
          v5: bool = eq v2, 8
          if v5 r1 {
            for 0, v1 r2(v6: i64) {
              v7: i64 = mulexact v6, 8
              v8: ptr = offset v0, v7
              store(elements) v8, v6
              repeat r2
            }
            exit r1
          } else r3 {
            for 0, v1 r4(v9: i64) {
              v10: i64 = mul v2, v9
              v11: ptr = offset v0, v10
              store(elements) v11, v9
              repeat r4
            }
            exit r3
          }
          exit r0
        }
    "#]],
    );
}

#[test]
fn an_element_that_accumulates_stays_in_a_register() {
    let accumulate = |out: &mut Builder<'_>, params: &[Value], index| {
        let (len, zero) = (out.int(1), out.int(0));
        let array = out.contiguous(params[0], len);
        let old = out.get(array, zero, Ty::I64);
        let new = out.binary(Add, old, index);
        out.set(array, zero, new);
    };
    check(
        loop_over(0, false, accumulate),
        &[hoist::run, simplify],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64, v2: i64) {
          v4: bool = lt 0, v2
          if v4 r1 {
            v5: i64 = load(elements) v0
            v6: i64 = for 0, v2, v5 r2(v7: i64, v8: i64) {
              v9: i64 = add v7, v8
              repeat r2 v9
            }
            store(elements) v0, v6
            exit r1
          } else r3 { exit r3 }
          exit r0
        }
    "#]],
    );
}

#[test]
fn a_loop_that_walks_memory_spends_fuel_once() {
    check(
        loop_over(1, true, shift),
        &[|body| !polls::run(body)],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64, v2: i64) {
          block r1 {
            for 1, v1 r2(v6: i64) {
              v7: i64 = mulexact v6, 8
              v8: ptr = offset v0, v7
              v9: ptr = offset v8, -8
              v10: f64 = load(elements) v9
              store(elements) v8, v10
              repeat r2
            }
            v11: i64 = max 1, v1
            v12: i64 = sub v11, 1
            v14: i64 = mul v12, 1
            v15: ptr = context
            v17: ptr = offset v15, 0
            v18: i64 = load(context) v17
            v19: i64 = sub v18, v14
            v20: ptr = context
            v22: ptr = offset v20, 0
            store(context) v22, v19
            exit r1
          }
          exit r0
        }
    "#]],
    );
}

#[test]
fn a_counting_while_loop_becomes_a_for_with_no_check() {
    let body = function(&VECTOR, |out, params| {
        let (region, zero) = (out.body.new_region([Ty::I64]), out.int(0));
        let (index, mut inside) = (out.body[region].params[0], out.at(region));
        let goes_on = inside.binary(Lt, index, params[1]);
        inside.if_else(goes_on, |out| out.finish(&[]), |out| out.jump(Kind::Exit(region), &[]), []);
        let (array, one) = (inside.contiguous(params[0], params[1]), inside.int(1));
        inside.set(array, index, index);
        let next = inside.checked(Add, index, one);
        inside.jump(Kind::Repeat(region), &[next]);
        out.push(Kind::Loop(region), &[zero], []);
        Vec::new()
    });
    check(
        body,
        &[count::run, simplify],
        expect![[r#"
        -> () r0(v0: ptr, v1: i64) {
          for 0, v1 r1(v4: i64) {
            v5: i64 = mulexact v4, 8
            v6: ptr = offset v0, v5
            store(elements) v6, v4
            repeat r1
          }
          exit r0
        }
    "#]],
    );
}

#[test]
fn a_small_array_lives_in_registers_across_a_loop() {
    let body = function(&[Ty::I64], |out, params| {
        let ((array, block), zero, one) = (out.zeros(2), out.int(0), out.int(1));
        out.range([zero, params[0]], &[], |out, index, _| {
            let (first, second) = (out.get(array, zero, Ty::I64), out.get(array, one, Ty::I64));
            let mixed = out.binary(Xor, first, index);
            out.set(array, zero, second);
            out.set(array, one, mixed);
            Vec::new()
        });
        let result = out.get(array, zero, Ty::I64);
        out.effect(Op::Release, &[block]);
        vec![result]
    });
    check(
        body,
        &[promote::run, simplify, registers::run, simplify],
        expect![[r#"
        -> (i64) r0(v0: i64) {
          v2: i64, v3: i64 = for 0, v0, 0, 0 r1(v4: i64, v5: i64, v6: i64) {
            v7: i64 = xor v4, v5
            repeat r1 v6, v7
          }
          exit r0 v2
        }
    "#]],
    );
}

#[test]
fn an_early_return_becomes_a_minimum() {
    let body = function(&[Ty::I64; 2], |out, params| {
        let block = out.body.new_region([]);
        let mut inside = out.at(block);
        let is_less = inside.binary(Lt, params[0], params[1]);
        inside.if_else(
            is_less,
            |out| out.jump(Kind::Exit(block), &params[..1]),
            |out| out.finish(&[]),
            [],
        );
        inside.finish(&params[1..]);
        out.push(Kind::Block(block), &[], [Ty::I64]).to_vec()
    });
    check(
        body,
        &[thread::run, simplify],
        expect![[r#"
        -> (i64) r0(v0: i64, v1: i64) {
          v2: i64 = min v0, v1
          exit r0 v2
        }
    "#]],
    );
}

#[test]
fn a_checked_arm_becomes_a_select() {
    let body = function(&[Ty::I64; 2], |out, params| {
        let results = out.range([params[0], params[1]], &params[..1], |out, index, carried| {
            let square = |out: &mut Builder<'_>| {
                let square = out.checked(Mul, carried[0], carried[0]);
                out.finish(&[square]);
            };
            let is_less = out.binary(Lt, carried[0], index);
            out.if_else(is_less, square, |out| out.finish(&[index]), [Ty::I64]).to_vec()
        });
        results.to_vec()
    });
    check(
        body,
        &[predicate::run],
        expect![[r#"
        -> (i64) r0(v0: i64, v1: i64) {
          v2: i64 = for v0, v1, v0 r1(v3: i64, v4: i64) {
            v5: bool = lt v4, v3
            v6: bool = muloverflows v4, v4
            if v6 cold r2 {
              if v5 r3 {
                raise(e1)
                fail
              } else r4 { exit r4 }
              exit r2
            } else r5 { exit r5 }
            v7: i64 = mulexact v4, v4
            v8: i64 = select v5, v7, v3
            repeat r1 v8
          }
          exit r0 v2
        }
    "#]],
    );
}
