//! Which of the modules' random streams a parallel loop draws from.

use keelback_ir::{Region, Value};
use keelback_runtime::Context;
use keelback_types::Static;
use keelback_types::typed::{Inst, Kind, Op, callees};
use rustc_hash::FxHashSet;

use crate::failure::Flow;
use crate::frame::Frame;

type Drawn = [bool; Context::STREAM_COUNT];

impl Frame<'_, '_> {
    /// Calls the library's driver, telling it which streams to seed for each iteration. That is
    /// found by typing the call as if there were none, which for most loops is all the work.
    pub(super) fn run_in_parts(&mut self, arguments: [Value; 4]) -> Flow<Value> {
        let call = |frame: &mut Self, drawn: Drawn| {
            let drawn = drawn.map(|is_drawn| frame.constant(Static::Bool(is_drawn)));
            let arguments = [&arguments[..], &[frame.tuple(&drawn)]].concat();
            frame.call_export("hooks.parallel", &arguments)
        };
        let (scratch, variables, failure) =
            (self.body.new_region([]), self.variables.clone(), self.failure.clone());
        self.within(scratch, |frame| call(frame, Drawn::default()));
        (self.variables, self.failure) = (variables, failure);
        let drawn = self.streams_reached(scratch);
        call(self, drawn)
    }

    fn streams_reached(&self, region: Region) -> Drawn {
        let (mut drawn, mut seen) = (Drawn::default(), FxHashSet::default());
        let mut pending = vec![(&self.body, region)];
        while let Some((body, region)) = pending.pop() {
            body.walk(region, &mut |inst: &Inst| {
                if let Kind::Op(Op::IterationStream(index)) = inst.kind {
                    drawn[index as usize] = true;
                }
                let new = callees(&inst.kind).filter(|&callee| seen.insert(callee));
                let bodies = new.filter_map(|callee| self.compilation.finished_body(callee));
                pending.extend(bodies.map(|body| (body, body.entry)));
            });
        }
        drawn
    }
}
