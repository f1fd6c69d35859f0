//! What a program does before its function's first statement.

use keelback_ir::{FuncId, Site, Values};
use keelback_types::Type;
use keelback_types::typed::{Builder, Kind, Op};

use crate::compilation::{Callee, Compilation};
use crate::failure::{Failure, Stop};
use crate::frame::Frame;

/// The class of all that must be hashed before it is used, which the host cannot do.
const TABLE: &str = "keelback.Table";

pub(crate) fn holds_tables(ty: &Type) -> bool {
    ty.mentions(&|inner| {
        matches!(inner, Type::Object(object) if keelback_library::library().inherits(&object.class.name, TABLE))
    })
}

impl Compilation<'_> {
    /// The function, or a copy of it that first hands its tables to `hooks.receive`.
    pub fn receiving(&mut self, callee: &Callee, function: FuncId) -> Result<FuncId, Failure> {
        let mut body = self.functions[function].body.clone();
        let entry = body.entry;
        let own = std::mem::take(&mut body[entry].insts);
        let mut inputs = Values::from_slice(body.params());
        // Hashing may itself read globals.
        let (mut received, mut globals) = (0, 0);
        loop {
            let mut builder = Builder::new(&mut body, entry, Site::CALLER);
            for (_, ty) in &self.interface.globals[globals..] {
                // The program fills its own cells.
                if holds_tables(ty) && !ty.is_cell() {
                    inputs.extend(builder.push(
                        Kind::Op(Op::Global(globals as u32)),
                        &[],
                        [ty.clone()],
                    ));
                }
                globals += 1;
            }
            let Some(&input) = inputs.get(received) else { break };
            received += 1;
            let ty = body.ty(input).clone();
            if holds_tables(&ty) {
                let hook =
                    match Frame::new(self, callee, &[]).hook_instance("hooks.receive", vec![ty]) {
                        Ok(hook) => hook,
                        Err(Stop::Failed(failure)) => return Err(failure),
                        Err(Stop::Diverged) => unreachable!("finding an instance runs nothing"),
                    };
                self.receivers.push(hook.id);
                Builder::new(&mut body, entry, Site::CALLER).push(
                    Kind::Call(hook.id),
                    &[input],
                    [hook.result],
                );
            }
        }
        if body[entry].insts.is_empty() {
            return Ok(function);
        }
        body[entry].insts.extend(own);
        let copy = keelback_types::typed::Function { body, ..self.functions[function].clone() };
        Ok(self.functions.push(copy))
    }
}
