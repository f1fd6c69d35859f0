//! Parallel loops, whose tasks take what they capture as a block of words.

use keelback_ir::low::{self, Access, Arithmetic, Op as Low, Ty, Unary, Word};
use keelback_ir::{FuncId, Kind, Value};
use keelback_runtime::Context;

use super::{Flattener, low_types};
use crate::ownership::Flat;

impl Flattener<'_, '_> {
    /// `(captures: ptr, index: i64) -> ()`
    pub(super) fn task(mut self) -> low::Function {
        let (params, entry, source) =
            (self.body.new_values([Ty::PTR, Ty::I64]), self.body.entry, self.source);
        self.body[entry].params = params.clone();
        let (_, captures) = source.params().split_last().expect("it has an index");
        let types = captures.iter().flat_map(|&capture| low_types(source.ty(capture)));
        let mut args = self.load_words(Access::Constant, params[0], 0, types);
        args.push(params[1]);
        self.guarded_body(&args);
        self.finish(&[], &[])
    }

    pub(super) fn fork(&mut self, task: FuncId, args: &[Value]) {
        self.shared.tasks.insert(task);
        let (count, captures) = (self.leaves(args[0])[0], self.all_leaves(&args[1..]));
        let bytes = (captures.len() * size_of::<Word>()) as u32;
        let words = self.value(Low::Slot { bytes }, &[], Ty::PTR);
        self.store_words(words, 0, &captures);
        let (task, context) = (self.prepare_call(task), self.context());
        let task = self.value(Low::FunctionAddress(task), &[], Ty::PTR);
        let fork = self.load(Access::Context, context, Context::FORK, Ty::PTR);
        let succeeded =
            self.value(Low::CallForeign, &[fork, context, task, words, count], Ty::BOOL);
        let failed =
            self.value(Low::Arithmetic(Arithmetic::Unary(Unary::Not)), &[succeeded], Ty::BOOL);
        let fail = self.build_region(|inner| _ = inner.push(Kind::Fail, &[], []));
        let go_on = self.build_region(|inner| _ = inner.push(Kind::Exit(inner.region), &[], []));
        self.body[fail].cold = true;
        self.push(Kind::If(fail, go_on), &[failed], []);
        for &capture in &args[1..] {
            self.mark_references(Flat::Keep, self.source.ty(capture), &self.leaves(capture));
        }
    }

    /// Tells whoever drops a task's error which words of its payload to release.
    pub(super) fn note_payload(&mut self, exception: &keelback_types::Type, is_pending: bool) {
        let leaves = exception.leaves();
        let references =
            leaves.iter().enumerate().map(|(word, leaf)| i64::from(leaf.is_reference) << word);
        let mask = references.fold(0, |mask, bit| mask | bit);
        if mask != 0 {
            let (context, mask) = (self.context(), self.int(if is_pending { mask } else { 0 }));
            self.store(Access::Context, context, Context::PAYLOAD_REFERENCES, mask);
        }
    }
}
