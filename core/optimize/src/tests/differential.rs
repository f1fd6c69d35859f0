//! Random programs over overlapping arrays give the same results, errors and writes after the
//! passes as before, on arguments that lie at every edge.

use cranelift_entity::PrimaryMap;
use fastrand::Rng;
use keelback_ir::low::Binary::*;
use keelback_ir::low::{
    Access, Arithmetic, Body, Builder, ErrorId, Function, Kind, Module, Op, Scalar, Target, Ty,
    Unary, Word,
};
use keelback_ir::{Region, Value};

use super::interpreter::{BLOCK_SPACING, Interpreter, Outcome};
use super::source::{Array, Emit, Source, function};
use crate::Passes;
use crate::vectorize::Tuning;

const HEAP_WORDS: u64 = 96;
const ARRAYS: usize = 3;
const INTS: usize = 3;
const STEPS: u32 = 20_000;
const EXTREMES: [i64; 8] =
    [i64::MIN, i64::MIN + 2, -(1 << 62), 1 << 31, 1 << 57, 1 << 62, i64::MAX - 2, i64::MAX];

#[test]
fn passes_keep_results_errors_and_writes() {
    let programs =
        option_env!("KEELBACK_TEST_PROGRAMS").map_or(250, |count| count.parse().unwrap());
    let mut vectorized = 0;
    for seed in 0..2 * programs {
        let mut rng = Rng::with_seed(seed);
        let before = program(&mut rng, seed % 2 == 1);
        let after = optimized(before.clone(), tuning(&mut rng));
        vectorized += u64::from(after.to_string().contains("anylane"));
        for _ in 0..16 {
            let (args, heap) = inputs(&mut rng);
            let mut expected = Interpreter::new(&before, heap.clone(), STEPS);
            let outcome = expected.run(&args);
            if outcome != Outcome::TookTooLong {
                let mut found = Interpreter::new(&after, heap, 20 * STEPS);
                let same = found.run(&args) == outcome && found.blocks[1] == expected.blocks[1];
                assert!(same, "seed {seed} on {args:?} should give {outcome:?}\n{before}\n{after}");
            }
        }
    }
    assert!(vectorized > programs / 4, "only {vectorized} programs have masks");
}

/// Vectorizes whatever can be, whatever it costs.
fn tuning(rng: &mut Rng) -> Tuning {
    let vector_bytes = *rng.choice(&[16, 16, 32, 64]).unwrap();
    let target =
        Target { fma: true, vector_bytes, threads: false, native: false, vectorizes: false };
    Tuning { target, least_gain: 0.0, outer_advantage: rng.f32(), patience: 40 }
}

fn optimized(body: Body, tuning: Tuning) -> Body {
    let mut functions = PrimaryMap::new();
    let entry = functions.push(Function { name: "f".into(), body });
    let mut module = Module { functions, data: PrimaryMap::new(), entry };
    module.verify(false).unwrap();
    let mut passes = Passes { module: &mut module, function: entry, verify: true };
    passes.improve();
    passes.finish(tuning);
    let body = module.functions[entry].body.clone();
    crate::legalize::run(&mut module);
    module.verify(true).unwrap();
    body
}

fn inputs(rng: &mut Rng) -> (Vec<Word>, Vec<u8>) {
    let (mut args, usual_len) = (Vec::new(), rng.u64(0..30));
    for _ in 0..ARRAYS {
        let len = if rng.u8(..4) > 0 { usual_len } else { rng.u64(0..30) };
        // Half a word apart, arrays overlap in the middle of their elements.
        let start = if rng.u8(..8) > 0 { 8 * rng.u64(0..6) } else { 4 * rng.u64(0..60) };
        args.extend([2 * BLOCK_SPACING + start, len, *rng.choice(&[8, 8, 0, 16]).unwrap()]);
    }
    args.extend((0..INTS).map(|_| match rng.u8(..8) {
        0 => *rng.choice(&EXTREMES).unwrap() as Word,
        1 | 2 => usual_len,
        _ => rng.i64(-2..6) as Word,
    }));
    args.push(2 * BLOCK_SPACING + 8 * (HEAP_WORDS - 2));
    (args, (0..HEAP_WORDS).flat_map(|_| rng.i64(-1..8).to_le_bytes()).collect())
}

fn program(rng: &mut Rng, is_map: bool) -> Body {
    let params =
        [[Ty::PTR, Ty::I64, Ty::I64].repeat(ARRAYS), vec![Ty::I64; INTS], vec![Ty::PTR]].concat();
    function(&params, |out, params| {
        let (&object, params) = params.split_last().unwrap();
        let (arrays, ints) = params.split_at(3 * ARRAYS);
        let mut arrays: Vec<_> =
            arrays.chunks(3).map(|a| Array { data: a[0], len: a[1], stride: a[2] }).collect();
        let eight = out.int(8);
        arrays[1..].iter_mut().for_each(|array| array.stride = eight);
        let fixed = ints.iter().copied().chain(arrays.iter().map(|array| array.len)).collect();
        let variables = vec![out.int(0), out.int(1), ints[0]];
        let mut writer = Writer {
            rng,
            object,
            arrays,
            fixed,
            indices: Vec::new(),
            variables,
            loops: Vec::new(),
            output: None,
        };
        if is_map {
            writer.map(out);
        } else {
            writer.statements(out, 3);
        }
        writer.variables
    })
}

struct Writer<'a> {
    rng: &'a mut Rng,
    /// Has two fields.
    object: Value,
    arrays: Vec<Array>,
    fixed: Vec<Value>,
    indices: Vec<Value>,
    /// Every construct carries all of these.
    variables: Vec<Value>,
    loops: Vec<Region>,
    /// In a map, the element that its iteration is to store.
    output: Option<(Array, Value)>,
}

impl Writer<'_> {
    fn statements(&mut self, out: &mut Builder<'_>, depth: u32) {
        for _ in 0..self.rng.u8(1..4) {
            if depth > 0 && self.rng.u32(..4) < depth {
                self.compound(out, depth - 1);
            } else {
                self.simple(out);
            }
        }
    }

    /// A loop whose iterations are mostly independent: each starts its variables afresh.
    fn map(&mut self, out: &mut Builder<'_>) {
        let (output, bounds) = (self.array(), [self.bound(out, true), self.bound(out, false)]);
        let firsts = self.variables[..self.rng.usize(..4) / 2 * 2].to_vec();
        let results = out.range(bounds, &firsts, |out, index, carried| {
            self.indices.push(index);
            let index = carried.get(1).copied().filter(|_| self.rng.bool()).unwrap_or(index);
            let input = self.array();
            self.variables = vec![out.int(0), index, out.get(input, index, Ty::I64)];
            self.output = Some((output, index));
            let (block, this_loop) = (out.body.new_region([]), out.region);
            if self.rng.u8(..4) == 0 {
                let skips = self.condition(out, 1);
                let skip = |out: &mut Builder<'_>| out.jump(Kind::Repeat(this_loop), carried);
                out.if_else(skips, skip, |out| out.finish(&[]), []);
            }
            self.statements(&mut out.at(block), 2);
            out.at(block).finish(&self.variables);
            let found = out.push(Kind::Block(block), &[], [Ty::I64; 3]);
            self.variables = found.to_vec();
            let mixed = found.into_iter().reduce(|a, b| out.binary(Xor, a, b)).unwrap();
            if self.rng.bool() {
                let output = if self.rng.bool() { output } else { self.array() };
                out.set(output, index, mixed);
            }
            let [mut total, counter] = *carried else { return Vec::new() };
            if self.rng.bool() {
                total = self.add_sometimes(out, total);
            }
            let op = *self.rng.choice(&[Add, Sub]).unwrap();
            let total = if self.rng.bool() {
                out.checked(op, total, mixed)
            } else {
                out.binary(op, mixed, total)
            };
            vec![total, out.with_int(Add, counter, 1)]
        });
        self.variables = [&results[..], &self.fixed[..3]].concat()[..3].to_vec();
    }

    fn add_sometimes(&mut self, out: &mut Builder<'_>, total: Value) -> Value {
        let condition = self.condition(out, 1);
        let add = |out: &mut Builder<'_>| {
            let (term, three) = (self.number(out, 2), out.int(3));
            let term = out.binary(Div, term, three);
            let mut sum = total;
            for _ in 0..self.rng.u8(1..3) {
                sum = out.binary(*self.rng.choice(&[Add, Add, Sub, Mul]).unwrap(), sum, term);
            }
            out.finish(&[sum]);
        };
        out.if_else(condition, add, |out| out.finish(&[total]), [Ty::I64])[0]
    }

    fn simple(&mut self, out: &mut Builder<'_>) {
        let (target, array) = (self.rng.usize(..self.variables.len()), self.array());
        let mut kind = self.rng.u8(..12);
        if let Some((output, index)) = self.output.filter(|_| self.rng.u8(..16) > 0) {
            match kind {
                4 => return out.set(output, index, self.variables[target]),
                5 => return self.variables[target] = out.get(output, index, Ty::I64),
                7.. => kind = *self.rng.choice(&[0, 6, 6]).unwrap(),
                _ => {}
            }
        }
        match kind {
            0 | 1 => self.variables[target] = self.number(out, 2),
            2 | 3 => {
                let step = if self.rng.bool() {
                    out.int(self.rng.i64(-2..3))
                } else {
                    self.number(out, 1)
                };
                self.variables[target] = out.checked(Add, self.variables[target], step);
            }
            4 | 5 => {
                let index = if self.rng.bool() { self.index(out) } else { self.pick_fixed() };
                let (old, more) = (out.get(array, index, Ty::I64), self.number(out, 1));
                let sum = out.binary(Add, old, more);
                out.set(array, index, sum);
            }
            6 if !self.loops.is_empty() => {
                let (condition, target) =
                    (self.condition(out, 1), *self.rng.choice(&self.loops).unwrap());
                let jump = match self.rng.u8(..3) {
                    0 if self.output.is_none() => Kind::Exit(out.body.entry),
                    1 => Kind::Exit(target),
                    _ => Kind::Repeat(target),
                };
                out.if_else(
                    condition,
                    |out| out.jump(jump, &self.variables),
                    |out| out.finish(&[]),
                    [],
                );
            }
            8 => self.set_field(out),
            9 if self.rng.u8(..3) == 0 => {
                let condition = self.condition(out, 1);
                let fail = |out: &mut Builder<'_>| {
                    let before = self.variables.clone();
                    let arms = [(); 2].map(|()| self.arm(out, &before, 0));
                    out.push(Kind::If(arms[0], arms[1]), &[condition], out.types(&before));
                    self.variables = before;
                    let field = self.get_field(out);
                    out.effect(Op::Raise(ErrorId::from_u32(5)), &[field]);
                    out.jump(Kind::Fail, &[]);
                };
                out.if_else(condition, fail, |out| out.finish(&[]), []);
            }
            7 => self.variables[target] = self.sum_in_any_order(out, array),
            _ => {
                let (value, index) = (self.number(out, 2), self.index(out));
                out.set(array, index, value);
            }
        }
    }

    /// The terms are small whole numbers, so that every order gives one sum.
    fn sum_in_any_order(&mut self, out: &mut Builder<'_>, array: Array) -> Value {
        let (start, zero) = (out.int(self.rng.i64(0..2)), out.constant(Ty::F64, 0));
        let sum = out.range([start, array.len], &[zero], |out, index, carried| {
            self.indices.push(index);
            let (term, counts) = (self.number(out, 1), self.condition(out, 0));
            self.indices.pop();
            let term = out.with_int(And, term, 255);
            let term = out.convert(term, Ty::F64);
            let sum = out.binary(AddAnyOrder, carried[0], term);
            vec![if self.rng.bool() { sum } else { out.select(counts, sum, carried[0]) }]
        });
        out.convert(sum[0], Ty::I64)
    }

    fn compound(&mut self, out: &mut Builder<'_>, depth: u32) {
        let (before, types) = (self.variables.clone(), out.types(&self.variables));
        let results = match self.rng.u8(..12) {
            3 | 4 if self.output.is_some() => self.while_loop(out, depth),
            0..3 => {
                let condition = self.condition(out, 2);
                let [then, otherwise] = [(); 2].map(|()| self.arm(out, &before, depth));
                out.body[then].cold = self.rng.u8(..6) == 0;
                out.push(Kind::If(then, otherwise), &[condition], types)
            }
            3 => {
                let [body, handler] = [depth, 0].map(|depth| self.arm(out, &before, depth));
                out.push(Kind::Try(body, handler), &[], types)
            }
            4 => {
                let (array, block) = out.zeros(self.rng.i64(2..6));
                self.arrays.extend([array; 3]);
                self.statements(out, depth + 1);
                self.arrays.truncate(self.arrays.len() - 3);
                return out.effect(Op::Release, &[block]);
            }
            5 => self.while_loop(out, depth),
            _ => {
                let mut bounds = [self.bound(out, true), self.bound(out, false)];
                if self.rng.u8(..6) == 0 {
                    let (start, width) = (self.index(out), self.pick_fixed());
                    bounds = [start, out.binary(Add, start, width)];
                }
                out.range(bounds, &before, |out, index, carried| {
                    self.iteration(out, index, carried, depth)
                })
            }
        };
        self.variables = results.to_vec();
    }

    fn while_loop(&mut self, out: &mut Builder<'_>, depth: u32) -> keelback_ir::Values {
        let (before, stop) = (self.variables.clone(), self.bound(out, false));
        let region = out.body.new_region(out.types(&before));
        let (params, mut inside) = (out.body[region].params.clone(), out.at(region));
        let (sign, test) =
            (*self.rng.choice(&[1, -1]).unwrap(), *self.rng.choice(&[Lt, Le]).unwrap());
        let (low, high) = if sign > 0 { (params[0], stop) } else { (inside.int(-3), params[0]) };
        let goes_on = inside.binary(test, low, high);
        inside.if_else(
            goes_on,
            |out| out.finish(&[]),
            |out| out.jump(Kind::Exit(region), &params),
            [],
        );
        let mut next = self.iteration(&mut inside, params[0], &params, depth);
        let step = inside.int(sign * self.rng.i64(1..3));
        next[0] = inside.checked(Add, params[0], step);
        inside.jump(Kind::Repeat(region), &next);
        out.push(Kind::Loop(region), &before, out.types(&before))
    }

    fn iteration(
        &mut self,
        out: &mut Builder<'_>,
        index: Value,
        carried: &[Value],
        depth: u32,
    ) -> Vec<Value> {
        self.variables = carried.to_vec();
        self.indices.push(index);
        self.loops.push(out.region);
        self.statements(out, depth);
        self.loops.pop();
        self.indices.pop();
        self.variables.clone()
    }

    fn arm(&mut self, out: &mut Builder<'_>, before: &[Value], depth: u32) -> Region {
        let region = out.body.new_region([]);
        self.variables = before.to_vec();
        self.statements(&mut out.at(region), depth);
        out.at(region).finish(&self.variables);
        region
    }

    fn bound(&mut self, out: &mut Builder<'_>, is_start: bool) -> Value {
        match (self.rng.u8(..6), is_start) {
            (0, _) => self.index(out),
            (_, true) => out.int(self.rng.i64(0..2)),
            (1, _) => out.int(self.rng.i64(1..5)),
            _ => {
                let (len, margin) = (self.array().len, out.int(self.rng.i64(0..2)));
                out.checked(Sub, len, margin)
            }
        }
    }

    fn index(&mut self, out: &mut Builder<'_>) -> Value {
        let small = out.int(self.rng.i64(-1..2));
        let Some(&index) = self.rng.choice(&self.indices) else {
            return if self.rng.bool() { small } else { self.pick_fixed() };
        };
        let (other, fixed) = (*self.rng.choice(&self.indices).unwrap(), self.pick_fixed());
        match self.rng.u8(..16) {
            0..3 => out.checked(Add, index, small),
            3 => out.checked(*self.rng.choice(&[Add, Sub]).unwrap(), index, other),
            4 => out.checked(*self.rng.choice(&[Add, Sub]).unwrap(), fixed, index),
            5 => {
                let row = out.checked(Mul, other, fixed);
                out.checked(Add, row, index)
            }
            6 => out.binary(*self.rng.choice(&[Add, Min, Max]).unwrap(), index, fixed),
            7 => self.number(out, 1),
            9 => {
                let is_less = out.binary(*self.rng.choice(&[Lt, Le]).unwrap(), index, fixed);
                let arms = if self.rng.bool() { [index, small] } else { [small, index] };
                out.select(is_less, arms[0], arms[1])
            }
            8 => small,
            _ => index,
        }
    }

    fn number(&mut self, out: &mut Builder<'_>, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.rng.u8(..16) {
                0 => out.int(*self.rng.choice(&EXTREMES).unwrap()),
                1 => self.get_field(out),
                2..5 => out.int(self.rng.i64(-2..9)),
                5..8 => self.pick_fixed(),
                8..12 => *self.rng.choice(&self.variables).unwrap(),
                _ => self.rng.choice(&self.indices).copied().unwrap_or(self.fixed[0]),
            };
        };
        let (a, b) = (self.number(out, depth), self.number(out, 0));
        match self.rng.u8(..16) {
            0..3 => out.checked(*self.rng.choice(&[Add, Sub, Mul]).unwrap(), a, b),
            3..6 => out.binary(
                *self.rng.choice(&[Add, Sub, Mul, Min, Max, And, Or, Xor, Shl, Shr]).unwrap(),
                a,
                b,
            ),
            6 => {
                let is_bad = out.with_int(Le, b, 0);
                out.raise_if(is_bad, 4, &[]);
                out.binary(if self.rng.bool() { Div } else { Rem }, a, b)
            }
            7 => {
                let narrow = [Scalar::Bool, Scalar::I8, Scalar::U8, Scalar::I32, Scalar::U64];
                let narrow = out.convert(a, Ty::of(*self.rng.choice(&narrow).unwrap()));
                out.convert(narrow, Ty::I64)
            }
            8 => {
                let op = *self
                    .rng
                    .choice(&[Unary::Neg, Unary::Abs, Unary::Not, Unary::CountOnes])
                    .unwrap();
                out.value(Op::Arithmetic(Arithmetic::Unary(op)), &[a], Ty::I64)
            }
            9 | 10 => self.inlined_function(out, a, b),
            11 => {
                let pointer = out.element(self.arrays[1], b);
                out.value(Op::Load(Access::Elements), &[pointer], Ty::I64)
            }
            _ => {
                let (array, index) = (self.array(), self.index(out));
                out.get(array, index, Ty::I64)
            }
        }
    }

    /// Returns early with `a`, or else `b`, perhaps after a check.
    fn inlined_function(&mut self, out: &mut Builder<'_>, a: Value, b: Value) -> Value {
        let block = out.body.new_region([]);
        let mut inside = out.at(block);
        let condition = self.condition(&mut inside, 0);
        inside.if_else(
            condition,
            |out| out.jump(Kind::Exit(block), &[a]),
            |out| out.finish(&[]),
            [],
        );
        let result = if self.rng.bool() { b } else { inside.checked(Mul, a, b) };
        inside.finish(&[result]);
        out.push(Kind::Block(block), &[], [Ty::I64])[0]
    }

    fn condition(&mut self, out: &mut Builder<'_>, depth: u32) -> Value {
        if depth == 0 || self.rng.bool() {
            let (a, b) = (self.number(out, depth.min(1)), self.number(out, 0));
            return out.binary(*self.rng.choice(&[Lt, Le, Eq, Ne, Below]).unwrap(), a, b);
        }
        let (first, is_and) = (self.condition(out, depth - 1), self.rng.bool());
        let [second, settled] = [(); 2].map(|()| out.body.new_region([]));
        let value = self.condition(&mut out.at(second), depth - 1);
        out.at(second).finish(&[value]);
        out.at(settled).finish(&[first]);
        let kind = if is_and { Kind::If(second, settled) } else { Kind::If(settled, second) };
        out.push(kind, &[first], [Ty::BOOL])[0]
    }

    fn get_field(&mut self, out: &mut Builder<'_>) -> Value {
        let offset = 8 * self.rng.u32(..2);
        let pointer = out.offset(self.object, offset);
        out.value(Op::Load(Access::Field(offset)), &[pointer], Ty::I64)
    }

    fn set_field(&mut self, out: &mut Builder<'_>) {
        let (offset, value) = (8 * self.rng.u32(..2), self.number(out, 1));
        let pointer = out.offset(self.object, offset);
        out.effect(Op::Store(Access::Field(offset)), &[pointer, value]);
    }

    fn array(&mut self) -> Array {
        *self.rng.choice(&self.arrays).unwrap()
    }

    fn pick_fixed(&mut self) -> Value {
        *self.rng.choice(&self.fixed).unwrap()
    }
}
