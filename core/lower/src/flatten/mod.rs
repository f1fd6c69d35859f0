//! Flattening: each typed value becomes its [leaves](keelback_types::layout).
//!
//! Tuples, views and unions cost nothing, since they only regroup leaves. Reference counts are not
//! emitted here. The code states what it does with each reference, and [`ownership`] does the rest.

mod emit;
mod memory;
mod operations;
mod tasks;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use keelback_ir::low::{self, Access, DataId, Op as Low, Ty, Word};
use keelback_ir::{FuncId, Kind, Region, Site, Value, Values};
use keelback_runtime::Context;
use keelback_types::Type;
use keelback_types::typed::{self, Interface, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ownership::{self, Flat};
use crate::{Optimized, changes, effects};

pub fn flatten(program: &Program, optimized: Optimized, track_changes: bool) -> low::Module {
    let mut shared = Shared {
        program,
        foreign: track_changes.then(|| changes::foreign_values(program, &optimized.kept)),
        optimized,
        numbers: SecondaryMap::new(),
        called: Vec::new(),
        tasks: FxHashSet::default(),
        data: PrimaryMap::new(),
        data_ids: FxHashMap::default(),
    };
    let mut functions = PrimaryMap::new();
    let entry = functions.push(Flattener::new(&mut shared, program.entry).entry());
    while let Some(&id) = shared.called.get(functions.len() - 1) {
        let (is_task, flattener) = (shared.tasks.contains(&id), Flattener::new(&mut shared, id));
        functions.push(if is_task { flattener.task() } else { flattener.function() });
    }
    low::Module { functions, data: shared.data, entry }
}

/// Which of the leaves of a tuple, a record or a complex number are one field's.
pub fn field_leaves(ty: &Type, index: u32) -> Range<usize> {
    let index = index as usize;
    ty.parts().map_or(index..index + 1, |parts| leaves_among(parts, index))
}

fn leaves_among(types: &[Type], index: usize) -> Range<usize> {
    let start = types[..index].iter().map(Type::leaf_count).sum();
    start..start + types[index].leaf_count()
}

/// The state of the whole module.
struct Shared<'a> {
    program: &'a Program,
    optimized: Optimized,
    /// The values through which a write must be reported, if writes are tracked.
    foreign: Option<FxHashSet<(FuncId, Value)>>,
    /// The low function for each typed one. They follow the entry, in the order of `called`.
    numbers: SecondaryMap<FuncId, PackedOption<FuncId>>,
    called: Vec<FuncId>,
    tasks: FxHashSet<FuncId>,
    data: PrimaryMap<DataId, Box<[u8]>>,
    data_ids: FxHashMap<Arc<[u8]>, DataId>,
}

type Leaves = smallvec::SmallVec<[Value; 8]>;

struct Flattener<'a, 'p> {
    shared: &'a mut Shared<'p>,
    id: FuncId,
    source: &'p typed::Body,
    body: keelback_ir::Body<Flat>,
    region: Region,
    site: Site,
    /// Each typed value's leaves, as a range of `pool`.
    leaves: SecondaryMap<Value, Range<usize>>,
    pool: Vec<Value>,
    labels: SecondaryMap<Region, PackedOption<Region>>,
    constants: FxHashMap<(Ty, Word), Value>,
    words: SecondaryMap<Value, Option<Word>>,
    /// For the address of a new block's payload, as a pointer or an int: the block, or null.
    allocated: FxHashMap<Value, Value>,
    /// The region that holds the outermost open loop.
    before_loops: Option<Region>,
    /// The open region that has already set `Context::changed`.
    reported: Option<Region>,
}

impl<'a, 'p> Flattener<'a, 'p> {
    fn new(shared: &'a mut Shared<'p>, id: FuncId) -> Self {
        let body = keelback_ir::Body::new([], Vec::new());
        Self {
            id,
            source: &shared.program.functions[id].body,
            shared,
            region: body.entry,
            body,
            site: Site::CALLER,
            leaves: SecondaryMap::new(),
            pool: Vec::new(),
            labels: SecondaryMap::new(),
            constants: FxHashMap::default(),
            words: SecondaryMap::new(),
            allocated: FxHashMap::default(),
            before_loops: None,
            reported: None,
        }
    }

    /// `(arguments: ptr, results: ptr) -> ()`
    fn entry(mut self) -> low::Function {
        let (blocks, entry) = (self.body.new_values([Ty::PTR; 2]), self.body.entry);
        self.body[entry].params = blocks.clone();
        let source = self.source;
        let types = source.params().iter().flat_map(|&param| low_types(source.ty(param)));
        let args = self.load_words(Access::Context, blocks[0], 0, types);
        let results = if self.shared.optimized.graph.is_recursive(self.id) {
            self.call(self.id, &args)
        } else {
            self.guarded_body(&args)
        };
        self.store_words(blocks[1], 0, &results);
        self.finish(&results, &[])
    }

    fn function(mut self) -> low::Function {
        let source = self.source;
        let params =
            self.body.new_values(source.params().iter().flat_map(|&p| low_types(source.ty(p))));
        let entry = self.body.entry;
        self.body[entry].params = params.clone();
        self.body.results = source.results.iter().flat_map(low_types).collect();
        if self.shared.optimized.graph.is_recursive(self.id) {
            let context = self.context();
            let exhausted = self.value(Low::StackExhausted, &[context], Ty::BOOL);
            self.raise_if(exhausted, Interface::recursion_error());
        }
        let results = self.guarded_body(&params);
        self.finish(&results, &results)
    }

    /// Emits the typed body inside the `Try` whose handler releases what the function holds.
    fn guarded_body(&mut self, mut args: &[Value]) -> Leaves {
        let source = self.source;
        for &param in source.params() {
            let leaves =
                args.split_off(..source.ty(param).leaf_count()).expect("one for each leaf");
            let leaves = self.import(source.ty(param), leaves);
            self.bind(param, &leaves);
        }
        let body = self.region(source.entry);
        self.site = Site::CALLER;
        let handler = self.build_region(|handler| _ = handler.push(Kind::Fail, &[], []));
        self.push(Kind::Try(body, handler), &[], source.results.iter().flat_map(low_types))[..]
            .into()
    }

    /// Gives the caller a share of the references among `results`, and returns `returned`.
    fn finish(mut self, results: &[Value], returned: &[Value]) -> low::Function {
        self.mark_references(Flat::Share, &self.source.results[0], results);
        self.push(Kind::Exit(self.body.entry), returned, []);
        let name = self.shared.program.functions[self.id].name.to_string();
        low::Function { name, body: ownership::count_references(&self.body) }
    }

    fn region(&mut self, region: Region) -> Region {
        let source = self.source;
        let built = self.build_region(|inner| {
            let label = inner.region;
            inner.labels[region] = label.into();
            inner.body[label].cold = source[region].cold;
            if region != source.entry {
                inner.body[label].params = inner.define(&source[region].params);
            }
            source[region].insts.iter().for_each(|inst| inner.inst(inst));
        });
        self.reported.take_if(|reported| *reported == built);
        built
    }

    fn inst(&mut self, inst: &typed::Inst) {
        self.site = inst.site;
        self.report_changes(inst);
        let source = self.source;
        let leaves = match inst.kind {
            Kind::Op(ref op) => self.operation(op, inst),
            Kind::Call(callee) => {
                let args = self.all_leaves(&inst.args);
                let results = self.call(callee, &args);
                self.import(&self.shared.program.functions[callee].body.results[0], &results)
            }
            _ => {
                let (args, before_loops) = (self.all_leaves(&inst.args), self.before_loops);
                if matches!(inst.kind, Kind::Loop(_) | Kind::For(_)) {
                    self.before_loops.get_or_insert(self.region);
                }
                inst.kind.regions().for_each(|inner| _ = self.region(inner));
                (self.before_loops, self.site) = (before_loops, inst.site);
                let kind = inst.kind.map(|label| self.labels[label].unwrap(), |_| unreachable!());
                let results = self.define(&inst.results);
                let inst =
                    keelback_ir::Inst { kind, args: args[..].into(), results, site: inst.site };
                return self.body[self.region].insts.push(inst);
            }
        };
        if let [result] = inst.results[..] {
            debug_assert_eq!(leaves.len(), source.ty(result).leaf_count(), "{:?}", inst.kind);
            self.bind(result, &leaves);
        }
    }

    /// The low function for one that is about to be called.
    fn prepare_call(&mut self, callee: FuncId) -> FuncId {
        let Shared { program, optimized, numbers, called, .. } = &mut *self.shared;
        let number = numbers[callee].expand().unwrap_or_else(|| {
            called.push(callee);
            FuncId::from_u32(called.len() as u32)
        });
        numbers[callee] = number.into();
        if optimized.effects.of(callee, &program.functions, &optimized.graph).displaces {
            self.mark(Flat::Displace, &[]);
        }
        number
    }

    fn call(&mut self, callee: FuncId, args: &[Value]) -> Leaves {
        let number = self.prepare_call(callee);
        let result = &self.shared.program.functions[callee].body.results[0];
        let results = self.push(Kind::Call(number), args, low_types(result));
        self.mark_references(Flat::Own, result, &results);
        results[..].into()
    }

    /// Sets `Context::changed` if the instruction can be seen from outside: before any loop around
    /// it, and only if that has not been done on the way here.
    fn report_changes(&mut self, inst: &typed::Inst) {
        let Some(foreign) = self.shared.foreign.as_ref().filter(|_| self.reported.is_none()) else {
            return;
        };
        let is_foreign = |&target: &Value| foreign.contains(&(self.id, target));
        if effects::runs_foreign_code(inst)
            || effects::written(self.source, inst).iter().any(is_foreign)
        {
            let here = self.region;
            // A loop is only added to its region once it is built, so this comes before it.
            self.region = self.before_loops.unwrap_or(here);
            let (context, one) = (self.context(), self.int(1));
            self.store(Access::Context, context, Context::CHANGED, one);
            self.reported = Some(self.region);
            self.region = here;
        }
    }

    /// New leaves for these typed values.
    fn define(&mut self, values: &[Value]) -> Values {
        let mut all = Values::new();
        for &value in values {
            let leaves = self.body.new_values(low_types(self.source.ty(value)));
            self.bind(value, &leaves);
            all.extend(leaves);
        }
        all
    }

    fn bind(&mut self, value: Value, leaves: &[Value]) {
        self.leaves[value] = self.pool.len()..self.pool.len() + leaves.len();
        self.pool.extend(leaves);
    }

    fn leaves(&self, value: Value) -> Leaves {
        self.pool[self.leaves[value].clone()].into()
    }

    fn all_leaves(&self, values: &[Value]) -> Leaves {
        values.iter().flat_map(|&value| &self.pool[self.leaves[value].clone()]).copied().collect()
    }
}

fn low_types(ty: &Type) -> smallvec::SmallVec<[Ty; 8]> {
    let mut types = smallvec::SmallVec::new();
    ty.for_each_leaf(&mut |leaf| types.push(Ty::of(leaf.scalar)));
    types
}
