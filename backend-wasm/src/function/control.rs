//! Regions to Wasm's blocks. Values leave a region through locals.

use keelback_ir::low::{Inst, Kind};
use keelback_ir::{Region, Value};
use wasm_encoder::BlockType::Empty;
use wasm_encoder::BranchHint;
use wasm_encoder::Instruction::{self, *};

use super::Emitter;
use super::operand::Operand;

/// How to leave or repeat a region.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    /// The depth of the Wasm block that the construct ends with. A loop's is just inside it.
    depth: u32,
    results: &'a [Value],
    /// A counted loop's index and its bound.
    counter: Option<(Operand<'a>, Operand<'a>)>,
}

impl<'a> Emitter<'a> {
    pub(super) fn region(&mut self, region: Region) {
        self.locals_scope(|this| {
            for inst in &this.body[region].insts {
                this.mark(inst.site);
                this.inst(inst, region);
            }
        });
    }

    fn inst(&mut self, inst: &'a Inst, region: Region) {
        match inst.kind {
            Kind::Op(op) => self.operation(op, inst, region),
            Kind::Call(callee) => self.call(callee, inst),
            Kind::Block(body) => {
                self.declare(&inst.results);
                self.open(Block(Empty), body, inst, None);
                self.region(body);
                self.close();
            }
            Kind::If(then, otherwise) => self.branch(inst, then, otherwise),
            Kind::Loop(body) => {
                self.declare(&inst.results);
                self.locals_scope(|this| {
                    this.start(&this.body[body].params, &inst.args);
                    this.open(Block(Empty), body, inst, None);
                    this.repeated(body);
                });
            }
            Kind::For(body) => self.counted_loop(inst, body),
            Kind::Exit(target) => self.exit(target, &inst.args, region),
            Kind::Repeat(target) => self.repeat(target, &inst.args),
            Kind::Unreachable => self.emit([Unreachable]),
            Kind::Try(..) | Kind::Fail => unreachable!("nothing fails in legal IR"),
        }
    }

    fn branch(&mut self, inst: &'a Inst, then: Region, otherwise: Region) {
        self.declare(&inst.results);
        self.push_values(&inst.args);
        if self.body[then].cold != self.body[otherwise].cold {
            self.hint(self.body[otherwise].cold);
        }
        self.open(If(Empty), then, inst, None);
        self.region(then);
        let does_nothing = matches!(
            &self.body[otherwise].insts[..],
            [only] if only.kind == Kind::Exit(otherwise) && only.args.is_empty()
        );
        if !does_nothing {
            self.labels[otherwise] = self.labels[then];
            self.emit([Else]);
            self.region(otherwise);
        }
        self.close();
    }

    /// The test is repeated at the bottom, so that an iteration takes one branch.
    fn counted_loop(&mut self, inst: &'a Inst, body: Region) {
        let params = &self.body[body].params;
        self.start(&params[1..], &inst.args[2..]);
        for (&result, &carried) in inst.results.iter().zip(&params[1..]) {
            self.homes[result] = self.homes[carried].clone();
        }
        self.locals_scope(|this| {
            this.start(&params[..1], &inst.args[..1]);
            let (index, stop) = (this.operand(params[0]), this.pin(this.operand(inst.args[1])));
            this.open(Block(Empty), body, inst, Some((index, stop)));
            this.push_all([index, stop]);
            this.emit([I64GeS, BrIf(0)]);
            this.repeated(body);
        });
    }

    fn start(&mut self, params: &[Value], initial: &[Value]) {
        self.declare(params);
        self.push_values(initial);
        self.pop_values(params);
    }

    /// Emits a loop, and closes the block around it.
    fn repeated(&mut self, body: Region) {
        self.emit([Loop(Empty)]);
        self.depth += 1;
        self.region(body);
        self.close();
        self.close();
    }

    fn exit(&mut self, target: Region, args: &[Value], from: Region) {
        self.push_values(args);
        let Some(label) = self.labels[target] else { return self.emit([Return]) };
        self.pop_values(label.results);
        if target != from {
            self.emit([Br(self.depth - label.depth)]);
        }
    }

    fn repeat(&mut self, target: Region, args: &[Value]) {
        let label = self.labels[target].expect("only an enclosing loop is repeated");
        let params = &self.body[target].params;
        let exit = self.depth - label.depth;
        self.push_values(args);
        self.pop_values(&params[params.len() - args.len()..]);
        let Some((index, stop)) = label.counter else { return self.emit([Br(exit - 1)]) };
        self.emit([LocalGet(index.local()), I64Const(1), I64Add, LocalTee(index.local())]);
        self.push(stop);
        self.emit([I64LtS, BrIf(exit - 1), Br(exit)]);
    }

    fn open(
        &mut self,
        block: Instruction,
        region: Region,
        inst: &'a Inst,
        counter: Option<(Operand<'a>, Operand<'a>)>,
    ) {
        self.emit([block]);
        self.depth += 1;
        self.labels[region] = Some(Label { depth: self.depth, results: &inst.results, counter });
    }

    fn close(&mut self) {
        self.emit([End]);
        self.depth -= 1;
    }

    /// Says whether the branch that comes next is usually taken.
    pub(super) fn hint(&mut self, likely: bool) {
        let branch_func_offset = self.code.len() as u32;
        self.hints.push(BranchHint { branch_func_offset, branch_hint_value: likely.into() });
    }
}
