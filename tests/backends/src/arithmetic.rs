//! Every arithmetic operation on every type, against [`Arithmetic::evaluate`].

use fastrand::Rng;
use keelback_ir::low::{Arithmetic, Binary, Module, Op, Scalar, Ty, Unary, Word};

use crate::build::{Shorthand, module, widened};
use crate::machine::on_every_backend;
use crate::samples::{self, SCALARS};

const RANDOM_SAMPLES: usize = 256;

#[test]
fn scalars_agree_with_the_reference() {
    check_all(1);
}

#[test]
fn pairs_agree_with_the_reference() {
    check_all(2);
}

#[test]
fn vectors_of_four_agree_with_the_reference() {
    check_all(4);
}

#[test]
fn vectors_wider_than_any_register_agree_with_the_reference() {
    check_all(16);
}

#[test]
fn constants_keep_their_bits() {
    let constants = SCALARS.into_iter().flat_map(|scalar| {
        let edges = if scalar == Scalar::Ptr { vec![0] } else { samples::edges(scalar) };
        edges.into_iter().flat_map(move |word| [1, 4].map(|lanes| (Ty { scalar, lanes }, word)))
    });
    let constants: Vec<_> = constants.collect();
    let module = module([], &[Ty::PTR], |b, _, args| {
        for (index, &(ty, word)) in constants.iter().enumerate() {
            let constant = b.constant(ty, word);
            let wide = b.widen(constant);
            b.store(args[0], 32 * index, wide);
        }
        vec![]
    });
    on_every_backend(&module, |machine| {
        let mut memory = vec![0xa5; 32 * constants.len()];
        machine.call_on(&mut memory);
        for (index, &(ty, word)) in constants.iter().enumerate() {
            let last = usize::from(ty.lanes) - 1;
            assert_eq!(samples::read(&memory, 32 * index, last, widened(ty.scalar)), word, "{ty}");
        }
    });
}

#[test]
fn products_are_not_fused_with_sums() {
    let module = module([], &[Ty::F64; 2], |b, _, args| {
        let square = b.binary(Binary::Mul, args[0], args[0]);
        vec![b.binary(Binary::Sub, square, args[1])]
    });
    let x = 1.0 + 2f64.powi(-30);
    on_every_backend(&module, |machine| {
        assert_eq!(machine.call(&[x.to_bits(), (x * x).to_bits()]), [0]);
    });
}

#[derive(Debug)]
struct Case {
    op: Arithmetic,
    operands: Vec<Scalar>,
    result: Scalar,
}

/// Case number `index` has four arrays of its own in memory: up to three operands, and the result.
fn offset(index: usize, array: usize, lanes: u8) -> usize {
    (4 * index + array) * 8 * usize::from(lanes)
}

fn check_all(lanes: u8) {
    for scalar in SCALARS {
        let cases = cases(scalar);
        let rows: Vec<_> = cases.iter().map(Case::rows).collect();
        let longest = rows.iter().map(Vec::len).max().unwrap();
        on_every_backend(&batch(&cases, lanes), |machine| {
            let mut memory = vec![0; offset(cases.len(), 0, lanes)];
            for first in (0..longest).step_by(lanes.into()) {
                let each = || {
                    let pairs = (0..cases.len())
                        .flat_map(|index| (0..lanes.into()).map(move |lane| (index, lane)));
                    pairs.map(|(index, lane)| {
                        (index, lane, &rows[index][(first + lane) % rows[index].len()])
                    })
                };
                for (index, lane, (operands, _)) in each() {
                    for (array, (&word, &ty)) in
                        operands.iter().zip(&cases[index].operands).enumerate()
                    {
                        samples::write(&mut memory, offset(index, array, lanes), lane, ty, word);
                    }
                }
                machine.call_on(&mut memory);
                for (index, lane, (operands, expected)) in each() {
                    let case = &cases[index];
                    let found =
                        samples::read(&memory, offset(index, 3, lanes), lane, widened(case.result));
                    assert!(
                        case.agree(found, *expected),
                        "{case:?} x{lanes} of {operands:#x?} gave {found:#x}, not {expected:#x}"
                    );
                }
            }
        });
    }
}

fn batch(cases: &[Case], lanes: u8) -> Module {
    module([], &[Ty::PTR], |b, _, args| {
        for (index, case) in cases.iter().enumerate() {
            let load = |(array, &scalar)| {
                b.load(args[0], offset(index, array, lanes), Ty { scalar, lanes })
            };
            let operands: Vec<_> = case.operands.iter().enumerate().map(load).collect();
            let result =
                b.value(Op::Arithmetic(case.op), &operands, Ty { scalar: case.result, lanes });
            let wide = b.widen(result);
            b.store(args[0], offset(index, 3, lanes), wide);
        }
        vec![]
    })
}

/// Every legal operation whose last operand is a `scalar`.
fn cases(scalar: Scalar) -> Vec<Case> {
    use Binary::*;
    use Unary::*;
    let unary =
        [Neg, Abs, Not, Sqrt, Floor, Ceil, Trunc, Round, LeadingZeros, TrailingZeros, CountOnes];
    let binary = [
        Add,
        Sub,
        Mul,
        AddExact,
        SubExact,
        MulExact,
        AddOverflows,
        SubOverflows,
        MulOverflows,
        MulHigh,
        Div,
        Rem,
        Min,
        Max,
        CopySign,
        And,
        Or,
        Xor,
        Shl,
        Shr,
        Eq,
        Ne,
        Lt,
        Le,
        Below,
    ];
    let case = |op, operands: &[Scalar], result| Case { op, operands: operands.to_vec(), result };
    let is_number = |scalar: Scalar| scalar.is_int() || scalar.is_float();

    let mut cases = vec![
        case(Arithmetic::Fma, &[scalar; 3], scalar),
        case(Arithmetic::Select, &[Scalar::Bool, scalar, scalar], scalar),
        case(Arithmetic::Assume { min: -2, max: 1 << 40 }, &[scalar], scalar),
    ];
    cases.extend(unary.map(|op| case(Arithmetic::Unary(op), &[scalar], scalar)));
    cases.extend(binary.map(|op| {
        case(Arithmetic::Binary(op), &[scalar; 2], if op.is_test() { Scalar::Bool } else { scalar })
    }));
    for to in SCALARS {
        let pair = [scalar, to];
        if !pair.contains(&Scalar::Ptr) || pair.contains(&Scalar::I64) {
            cases.push(case(Arithmetic::Convert, &[scalar], to));
        }
        if pair.into_iter().all(is_number) {
            cases.push(case(Arithmetic::Reinterpret, &[scalar], to));
        }
    }
    cases.retain(|case| batch(std::slice::from_ref(case), 1).verify(true).is_ok());
    cases
}

impl Case {
    /// Operands for which the result is defined, with that result.
    fn rows(&self) -> Vec<(Vec<Word>, Word)> {
        let (mut rng, operand) = (Rng::with_seed(1), *self.operands.last().unwrap());
        // Pointers are as narrow as the narrowest target's.
        let edges = samples::edges(if self.result == Scalar::Ptr { self.result } else { operand });
        let mut rows = Vec::new();
        for index in 0..edges.len().pow(self.operands.len().min(2) as u32) + RANDOM_SAMPLES {
            let mut pair = [index / edges.len(), index % edges.len()].into_iter();
            let is_edge = index < edges.len().pow(self.operands.len().min(2) as u32);
            let mut row: Vec<_> = (self.operands.iter().rev())
                .map(|&ty| match pair.next_back() {
                    Some(edge) if is_edge => edges[edge],
                    _ if ty != Scalar::Bool && self.result == Scalar::Ptr => {
                        samples::random(Scalar::Ptr, &mut rng)
                    }
                    _ => samples::random(ty, &mut rng),
                })
                .collect();
            row.reverse();
            rows.extend(self.op.evaluate(&row, operand, self.result).map(|result| (row, result)));
        }
        assert!(!rows.is_empty(), "{self:?} is never defined");
        rows
    }

    fn agree(&self, found: Word, expected: Word) -> bool {
        let only_moves_bits = matches!(
            self.op,
            Arithmetic::Unary(Unary::Neg | Unary::Abs)
                | Arithmetic::Binary(Binary::CopySign)
                | Arithmetic::Select
                | Arithmetic::Reinterpret
        );
        let is_nan = |word| samples::is_nan(word, self.result);
        found == expected || !only_moves_bits && is_nan(found) && is_nan(expected)
    }
}
