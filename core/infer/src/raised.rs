//! The program's table of exceptions, and which of them a piece of code can raise.

use keelback_ir::Region;
use keelback_ir::low::ErrorId;
use keelback_types::typed::{Body, Interface, Kind, Op, callees};
use keelback_types::{Class, ClassKind, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compilation::Compilation;
use crate::exceptions::STOPPED;

#[derive(Default)]
pub(crate) struct Raised {
    ids: FxHashMap<Type, ErrorId>,
    /// How many errors there were when a function that was still being typed was first taken to
    /// raise them all.
    assumed_count: Option<usize>,
}

impl Raised {
    pub fn start_pass(&mut self) {
        self.assumed_count = None;
    }

    pub fn is_stale(&self, interface: &Interface) -> bool {
        self.assumed_count.is_some_and(|count| count < interface.errors.len())
    }
}

impl Compilation<'_> {
    pub fn error_id(&mut self, exception: &Type) -> ErrorId {
        if crate::classes::class_name(exception) == STOPPED {
            return ErrorId::STOPPED;
        }
        let errors = &mut self.interface.errors;
        *self.raised.ids.entry(exception.clone()).or_insert_with(|| errors.push(exception.clone()))
    }

    /// The type that a handler sees for an error.
    pub fn exception(&self, error: ErrorId) -> Type {
        match error {
            ErrorId::STOPPED => {
                Type::record(Class::builtin(STOPPED, ClassKind::Exception), Vec::new())
            }
            _ => self.interface.errors[error].clone(),
        }
    }

    /// Every error that may be pending when `region` fails.
    pub fn errors_from(&mut self, body: &Body, region: Region) -> Vec<ErrorId> {
        // Later passes add these wherever they need them.
        let mut errors =
            vec![ErrorId::STOPPED, Interface::recursion_error(), Interface::memory_error()];
        let (mut seen, mut unvisited) = (FxHashSet::default(), vec![(body, region)]);
        let mut is_open_ended = false;
        while let Some((body, region)) = unvisited.pop() {
            body.walk(region, &mut |inst| {
                if let Kind::Op(Op::Raise(error) | Op::Reraise(error)) = inst.kind {
                    errors.push(error);
                }
                for callee in callees(&inst.kind).filter(|&callee| seen.insert(callee)) {
                    match self.finished_body(callee) {
                        Some(body) => unvisited.push((body, body.entry)),
                        None => is_open_ended = true,
                    }
                }
            });
        }
        if is_open_ended {
            self.raised.assumed_count.get_or_insert(self.interface.errors.len());
            return self.interface.errors.keys().collect();
        }
        errors.sort_by_key(|error| error.as_u32());
        errors.dedup();
        errors
    }
}
