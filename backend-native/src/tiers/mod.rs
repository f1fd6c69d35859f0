//! Decides when Cranelift's code has proved hot, and has LLVM's made in its place.

pub mod background;
mod crossing;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use keelback_ir::low::Module;
use keelback_runtime::{Context, Word};

use self::background::Job;
use self::crossing::Crossing;
use crate::cache::Cache;
use crate::{Code, Error, cranelift, llvm};

/// The fuel that calls must spend in all before LLVM compiles the module: about a millisecond's.
const HOT: u64 = Context::FUEL_PER_POLL as u64;
/// What a call counts for beyond its fuel, so that 512 are hot however short they are.
const PER_CALL: u64 = HOT / 512;
/// A call is worth a continuation once it has polled this often, and this often at one crossing.
const POLLS_OF_LONG_CALL: u64 = 8;
const POLLS_OF_HOT_CROSSING: u64 = 3;

pub struct Tiers {
    this: Weak<Self>,
    module: Module,
    crossings: Vec<Crossing>,
    continuations: Vec<Continuation>,
    /// LLVM's code for the whole module.
    pub best: OnceLock<Code>,
    is_requested: AtomicBool,
    heat: AtomicU64,
    /// Since a call last ended.
    polls: AtomicU64,
    /// Only one is compiled at a time, because the first to be ready often covers the others.
    awaits_continuation: AtomicBool,
    /// How many times a running function has moved over.
    pub moves: AtomicU64,
}

#[derive(Default)]
struct Continuation {
    polls: AtomicU64,
    /// `None` if LLVM failed.
    code: OnceLock<Option<Code>>,
}

impl Tiers {
    /// Also gives the first tier's code, which may run only while the tiers live.
    pub fn new(module: &Module) -> Result<(Arc<Self>, Code), Error> {
        let mut module = module.clone();
        let crossings = crossing::prepare(&mut module);
        let tiers = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            module,
            continuations: crossings.iter().map(|_| Continuation::default()).collect(),
            crossings,
            best: OnceLock::new(),
            is_requested: AtomicBool::new(false),
            heat: AtomicU64::new(0),
            polls: AtomicU64::new(0),
            awaits_continuation: AtomicBool::new(false),
            moves: AtomicU64::new(0),
        });
        let ask = (Self::ask as *const ()).expose_provenance() as Word;
        let state = Arc::as_ptr(&tiers).expose_provenance() as Word;
        let first = crossing::first_tier(&tiers.module, &tiers.crossings, ask, state);
        Ok((tiers, Code::load(&cranelift::generate_in_haste(&first)?, &first)?))
    }

    /// Counts a call of the first tier that ended with this much fuel.
    pub fn count_call(&self, fuel: i64) {
        let polls = self.polls.swap(0, Relaxed);
        let spent = Context::FUEL_PER_POLL.abs_diff(fuel).min(HOT) + polls * HOT + PER_CALL;
        if self.heat.fetch_add(spent, Relaxed) + spent < HOT {
            return;
        }
        if self.is_requested.swap(true, Relaxed) {
            return background::resume();
        }
        self.in_background(|tiers| {
            // If LLVM fails, the first tier goes on giving the same results.
            _ = compile(&tiers.module).map(|code| tiers.best.set(code));
        });
    }

    /// Has LLVM compile `module` now, however cold it is, and keeps the result in `cache`.
    pub fn fill(self: Arc<Self>, module: Module, cache: Cache) {
        self.is_requested.store(true, Relaxed);
        let work = move || _ = cache.compile(&module).map(|code| self.best.set(code));
        background::submit(Job { work: Box::new(work), outlasts_process: true });
    }

    extern "C" fn ask(&self, number: usize) -> Option<crate::call::Entry> {
        let continuation = &self.continuations[number];
        if let Some(code) = continuation.code.get() {
            return code.as_ref().map(|code| {
                self.moves.fetch_add(1, Relaxed);
                code.entry
            });
        }
        let is_long = self.polls.fetch_add(1, Relaxed) + 1 >= POLLS_OF_LONG_CALL;
        if !is_long || continuation.polls.fetch_add(1, Relaxed) + 1 < POLLS_OF_HOT_CROSSING {
            return None;
        }
        if self.awaits_continuation.swap(true, Relaxed) {
            background::resume();
            return None;
        }
        self.in_background(move |tiers| {
            let module = crossing::continuation(&tiers.module, &tiers.crossings[number]);
            _ = tiers.continuations[number].code.set(compile(&module).ok());
            tiers.continuations.iter().for_each(|other| other.polls.store(0, Relaxed));
            tiers.awaits_continuation.store(false, Relaxed);
        });
        None
    }

    /// The work is dropped if the code is, before its turn comes.
    fn in_background(&self, work: impl FnOnce(&Self) + Send + 'static) {
        let this = self.this.clone();
        let work = move || _ = this.upgrade().map(|tiers| work(&tiers));
        background::submit(Job { work: Box::new(work), outlasts_process: false });
    }
}

fn compile(module: &Module) -> Result<Code, Error> {
    debug_assert_eq!(module.verify(true), Ok(()));
    Code::load(&llvm::generate(module)?, module)
}
