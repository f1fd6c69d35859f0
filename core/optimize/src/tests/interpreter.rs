//! Runs a body that calls no function, and panics on anything that the IR leaves undefined.

use cranelift_entity::SecondaryMap;
use keelback_ir::low::{Arithmetic, Binary, Body, ErrorId, Inst, Kind, Op, Ty, Word};
use keelback_ir::{Region, Value};
use keelback_runtime::header::PAYLOAD;

/// Block `n` starts at this multiple of `n + 1`. The first is the context.
pub const BLOCK_SPACING: Word = 1 << 24;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Returned(Vec<Word>),
    Raised(ErrorId, Vec<Word>),
    TookTooLong,
}

pub struct Interpreter<'a> {
    body: &'a Body,
    values: SecondaryMap<Value, Lanes>,
    pub blocks: Vec<Vec<u8>>,
    pending: Option<Outcome>,
    steps_left: u32,
}

type Lanes = smallvec::SmallVec<[Word; 1]>;

enum Jump {
    Exit(Region, Vec<Lanes>),
    Repeat(Region, Vec<Lanes>),
    Fail,
    Stop,
}

impl<'a> Interpreter<'a> {
    /// `heap` is the second block.
    pub fn new(body: &'a Body, heap: Vec<u8>, steps: u32) -> Self {
        let blocks = vec![vec![0; 8], heap];
        Self { body, values: SecondaryMap::new(), blocks, pending: None, steps_left: steps }
    }

    pub fn run(&mut self, args: &[Word]) -> Outcome {
        let args: Vec<Lanes> = args.iter().map(|&word| [word].into()).collect();
        match self.region(self.body.entry, &args) {
            Jump::Exit(_, results) => Outcome::Returned(results.into_iter().flatten().collect()),
            Jump::Fail => self.pending.take().expect("something was raised"),
            _ => Outcome::TookTooLong,
        }
    }

    fn region(&mut self, region: Region, args: &[Lanes]) -> Jump {
        self.bind(&self.body[region].params, args);
        self.body[region]
            .insts
            .iter()
            .find_map(|inst| self.inst(inst).err())
            .expect("it terminates")
    }

    fn bind(&mut self, values: &[Value], contents: &[Lanes]) {
        values.iter().zip(contents).for_each(|(&value, lanes)| self.values[value] = lanes.clone());
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), Jump> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Jump::Stop)?;
        if let Kind::Op(op) = inst.kind {
            let args: Vec<Word> = inst.args.iter().map(|&arg| self.values[arg][0]).collect();
            self.op(op, inst, &args);
            return Ok(());
        }
        let mut args: Vec<Lanes> = inst.args.iter().map(|&arg| self.values[arg].clone()).collect();
        let jump = match inst.kind {
            Kind::Block(region) => self.region(region, &[]),
            Kind::If(then, otherwise) => {
                self.region(if args[0][0] != 0 { then } else { otherwise }, &[])
            }
            Kind::Try(body, handler) => match self.region(body, &[]) {
                Jump::Fail => self.region(handler, &[]),
                jump => jump,
            },
            Kind::Loop(region) => loop {
                match self.region(region, &args) {
                    Jump::Repeat(target, next) if target == region => args = next,
                    jump => break jump,
                }
            },
            Kind::For(region) => {
                let stop = args.remove(1)[0] as i64;
                loop {
                    if args[0][0] as i64 >= stop {
                        break Jump::Exit(region, args.split_off(1));
                    }
                    match self.region(region, &args) {
                        Jump::Repeat(target, next) if target == region => {
                            args = [&[[args[0][0].wrapping_add(1)].into()], &next[..]].concat();
                        }
                        jump => break jump,
                    }
                }
            }
            Kind::Exit(target) => Jump::Exit(target, args),
            Kind::Repeat(target) => Jump::Repeat(target, args),
            Kind::Fail => Jump::Fail,
            Kind::Op(_) | Kind::Call(_) | Kind::Unreachable => panic!("reached {:?}", inst.kind),
        };
        match jump {
            Jump::Exit(target, results) if inst.kind.regions().any(|own| own == target) => {
                self.bind(&inst.results, &results);
                Ok(())
            }
            jump => Err(jump),
        }
    }

    fn op(&mut self, op: Op, inst: &Inst, args: &[Word]) {
        let Some(&result) = inst.results.first() else { return self.effect(op, inst, args) };
        let ty = *self.body.ty(result);
        let lane = |lane: usize| match op {
            Op::Const(word) => word,
            Op::Arithmetic(op) => {
                let words: Vec<_> = inst.args.iter().map(|&arg| self.values[arg][lane]).collect();
                let operand = self.body.ty(inst.args[words.len() - 1]).scalar;
                let op = match op {
                    Arithmetic::Assume { .. } => return words[0],
                    Arithmetic::Binary(Binary::AddExact) => Arithmetic::Binary(Binary::Add),
                    Arithmetic::Binary(Binary::SubExact) => Arithmetic::Binary(Binary::Sub),
                    Arithmetic::Binary(Binary::MulExact) => Arithmetic::Binary(Binary::Mul),
                    other => other,
                };
                op.evaluate(&words, operand, ty.scalar)
                    .unwrap_or_else(|| panic!("{op} of {words:?}"))
            }
            Op::Splat => args[0],
            Op::Lanes => args[lane],
            Op::AnyLane => self.values[inst.args[0]].contains(&1).into(),
            Op::Lane(lane) => self.values[inst.args[0]][usize::from(lane)],
            Op::Offset => args[0].wrapping_add(args[1]),
            Op::Context => BLOCK_SPACING,
            Op::Routine(_) => 1,
            Op::Load(_) => {
                let (mut word, bytes) = ([0; 8], self.lane(args[0], ty, lane));
                word[..bytes.len()].copy_from_slice(bytes);
                ty.scalar.normalize(Word::from_le_bytes(word))
            }
            Op::Slot { bytes } => self.allocate(vec![0xab; bytes as usize]),
            Op::Allocate(_) => self.allocate(vec![0; PAYLOAD as usize + args[0] as usize]),
            _ => panic!("cannot run {op}"),
        };
        self.values[result] = (0..ty.lanes.into()).map(lane).collect();
    }

    fn effect(&mut self, op: Op, inst: &Inst, args: &[Word]) {
        match op {
            Op::Store(_) => {
                for (word, lane) in self.values[inst.args[1]].clone().into_iter().zip(0..) {
                    let bytes = self.lane(args[0], *self.body.ty(inst.args[1]), lane);
                    bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
                }
            }
            Op::Release => self.blocks[(args[0] / BLOCK_SPACING - 1) as usize].clear(),
            Op::Raise(error) => self.pending = Some(Outcome::Raised(error, args.into())),
            _ => panic!("cannot run {op}"),
        }
    }

    fn allocate(&mut self, bytes: Vec<u8>) -> Word {
        self.blocks.push(bytes);
        self.blocks.len() as Word * BLOCK_SPACING
    }

    fn lane(&mut self, pointer: Word, ty: Ty, lane: usize) -> &mut [u8] {
        let size = ty.scalar.bytes() as usize;
        let address = pointer.wrapping_add((size * lane) as Word);
        let block = self.blocks.get_mut((address / BLOCK_SPACING).wrapping_sub(1) as usize);
        let bytes = block.and_then(|block| block.get_mut((address % BLOCK_SPACING) as usize..));
        bytes.and_then(|bytes| bytes.get_mut(..size)).expect("an access is inside a block")
    }
}
