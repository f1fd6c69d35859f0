//! The entry of a program that gives its caller a generator.

use keelback_ir::low::{Arithmetic, Binary};
use keelback_ir::{FuncId, Value, Values};
use keelback_types::typed::{Body, Function, Kind, Op};
use keelback_types::{Inlining, Type};

use super::{is_generator, machine};
use crate::compilation::{Callee, Compilation, Instance};
use crate::failure::{Failure, Flow, Stop};
use crate::frame::Frame;

impl Compilation<'_> {
    /// `entry` itself, or else an entry that starts and resumes the generator that it gives, as
    /// [`Interface::yields`](keelback_types::typed::Interface::yields) describes.
    pub fn stepping(&mut self, callee: &Callee, entry: Instance) -> Result<Instance, Failure> {
        if !callee.tree.scope.is_generator && !is_generator(&entry.result) {
            return Ok(entry);
        }
        let params = self.interface.params.iter().cloned().chain([machine::opaque_state()]);
        let body = Body::new(params, Vec::new());
        let mut frame = Frame::new(self, callee, &[]);
        frame.body = body;
        let (id, result) = frame.start_or_resume(&entry).map_err(|stop| match stop {
            Stop::Failed(failure) => failure,
            Stop::Diverged => unreachable!("neither call is known never to return"),
        })?;
        self.interface.params.push(machine::opaque_state());
        self.interface.yields = true;
        Ok(Instance { id, result, is_trivial: false })
    }
}

impl Frame<'_, '_> {
    fn start_or_resume(&mut self, entry: &Instance) -> Flow<(FuncId, Type)> {
        let mut arguments = Values::from_slice(self.body.params());
        let state = arguments.pop().expect("it was added");
        let generator = match self.callee.tree.scope.is_generator {
            true => entry.clone(),
            false => self.generator_instance(&entry.result)?.0,
        };
        let machine = self.compilation.machine(&generator);
        let step = Type::tuple([Type::BOOL, generator.result.clone()]);
        let both =
            |frame: &mut Self, state: Value, step: Value| Ok(Some(frame.tuple(&[state, step])));
        let start = |frame: &mut Self| {
            let state = if frame.callee.tree.scope.is_generator {
                frame.push(Kind::Call(machine.start), &arguments, [machine::opaque_state()])[0]
            } else {
                let started = frame.push(Kind::Call(entry.id), &arguments, [entry.result.clone()]);
                frame.field(started[0], 1)
            };
            let nothing = frame.placeholder(&step);
            both(frame, state, nothing)
        };
        let resume = |frame: &mut Self| {
            let step = frame.push(Kind::Call(machine.resume), &[state], [step.clone()])[0];
            let nothing = frame.placeholder(&machine::opaque_state());
            both(frame, nothing, step)
        };
        let (address, null) =
            (self.value(Op::Address, &[state], Type::INT), self.placeholder(&Type::INT));
        let is_first =
            self.arithmetic(Arithmetic::Binary(Binary::Eq), &[address, null], Type::BOOL);
        let result = self.branch(is_first, start, resume)?.expect("both arms give one");
        self.push(Kind::Exit(self.region), &[result], []);

        let ty = self.ty(result).clone();
        let mut body = std::mem::replace(&mut self.body, Body::new([], Vec::new()));
        body.results = vec![ty.clone()];
        let (name, variables) =
            (self.callee.tree.name.clone(), self.compilation.functions[entry.id].variables.clone());
        let function =
            Function { name, body, inlining: Inlining::Auto, in_library: false, variables };
        Ok((self.compilation.functions.push(function), ty))
    }
}
