//! Moves the body of each loop that is marked parallel into a task, which threads can run.
//!
//! This comes after fusion, so that a lazy map is no reason to compute anything, and before
//! ownership, so that each task has its own frame. A loop stays as it is if its body may change an
//! object that other iterations can reach, or may call the embedder.

use cranelift_entity::SecondaryMap;
use keelback_ir::{Copier, FuncId, Region, Value, Values};
use keelback_types::typed::{Body, Function, Inst, Kind, Op, Program, Topic, callees};
use keelback_types::{Inlining, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Functions;
use crate::effects::runs_foreign_code;

/// Routines of the embedder's that any thread may call.
const THREAD_SAFE: &[&str] = &["thread_id", "thread_count"];

/// Adds the tasks to `kept`, and says whether there are any.
pub fn outline(program: &mut Program, kept: &mut Vec<FuncId>) -> bool {
    let (functions, mut sharing) = (kept.len(), Sharing::default());
    for index in 0..functions {
        let id = kept[index];
        let body = &program.functions[id].body;
        let mut loops = Vec::new();
        find_loops(body, body.entry, &mut loops);
        for (outer, position) in loops {
            let body = &program.functions[id].body;
            let inst = &body[outer].insts[position];
            let (site, Some((task, captures))) = (inst.site, as_task(body, inst)) else { continue };
            let name = program.functions[id].name.clone();
            let task = program.functions.push(Function {
                name,
                body: task,
                inlining: Inlining::Never,
                in_library: true,
                variables: Vec::new(),
            });
            let summary = sharing.of(task, &program.functions);
            let text = match (summary.changes, summary.calls_embedder) {
                (0, false) => "this runs in parallel",
                (0, true) => {
                    "this loop runs in order: it prints, draws from a shared generator, or otherwise calls into Python"
                }
                _ => {
                    "this loop runs in order: it changes a container or an object that iterations share"
                }
            };
            program.interface.remark(Topic::Parallelism, [(site, text.into())]);
            if summary.changes == 0 && !summary.calls_embedder {
                let inst = &mut program.functions[id].body[outer].insts[position];
                (inst.kind, inst.args) =
                    (Kind::Op(Op::Fork { task }), [&inst.args[1..2], &captures].concat().into());
                kept.push(task);
            }
        }
    }
    kept.len() > functions
}

/// The region and position of each outermost marked loop.
fn find_loops(body: &Body, region: Region, found: &mut Vec<(Region, usize)>) {
    for (position, inst) in body[region].insts.iter().enumerate() {
        match inst.kind {
            Kind::For(inner)
                if body[inner].insts.iter().any(|inst| inst.kind == Kind::Op(Op::InParallel)) =>
            {
                found.push((region, position));
            }
            _ => inst.kind.regions().for_each(|inner| find_loops(body, inner, found)),
        }
    }
}

/// A loop's body as a function of the values that it uses and then its index, and those values.
fn as_task(body: &Body, inst: &Inst) -> Option<(Body, Values)> {
    let Kind::For(region) = inst.kind else { return None };
    let (mut defined, mut inside) =
        (FxHashSet::from_iter([*body[region].params.first()?]), FxHashSet::default());
    let (mut free, mut is_closed) = (Vec::new(), inst.results.is_empty());
    body.walk(region, &mut |inner| {
        free.extend(
            inner.args.iter().filter(|&&arg| !body.ty(arg).is_static() && defined.insert(arg)),
        );
        defined.extend(
            inner.results.iter().chain(inner.kind.regions().flat_map(|own| &body[own].params)),
        );
        inside.extend(inner.kind.regions());
        if let Kind::Exit(target) | Kind::Repeat(target) = inner.kind {
            is_closed &= inside.contains(&target) || inner.kind == Kind::Repeat(region);
        }
    });
    is_closed.then_some(())?;

    let mut constants = FxHashMap::default();
    body.walk(body.entry, &mut |inst| {
        if let Kind::Op(Op::Constant(_) | Op::Pack) = inst.kind {
            constants.insert(inst.results[0], inst);
        }
    });
    let (mut task, mut copier, mut captures) =
        (Body::new([], vec![Type::NONE]), Copier::new(Some(body)), Values::new());
    free.into_iter()
        .for_each(|value| capture(value, &constants, &mut copier, &mut task, &mut captures));
    let entry = task.entry;
    let params = captures
        .iter()
        .chain(&body[region].params)
        .map(|&value| copier.value(&mut task, value))
        .collect();
    task[entry].params = params;
    copier.regions.insert(region, entry);
    copier.contents(&mut task, region, entry);
    let none = task.new_value(Type::NONE);
    task.walk_mut(entry, &mut |inst| {
        if inst.kind == Kind::Repeat(entry) {
            (inst.kind, inst.args) = (Kind::Exit(entry), Values::from_slice(&[none]));
        }
    });
    Some((task, captures))
}

/// Constants and tuples are made again in the task, so that the optimizer can see into them.
fn capture(
    value: Value,
    constants: &FxHashMap<Value, &Inst>,
    copier: &mut Copier<'_, Op>,
    task: &mut Body,
    captures: &mut Values,
) {
    match constants.get(&value) {
        _ if copier.values.contains_key(&value) => {}
        Some(inst) => {
            inst.args.iter().for_each(|&part| capture(part, constants, copier, task, captures));
            let (copy, entry) = (copier.inst(task, inst), task.entry);
            task[entry].insts.push(copy);
        }
        None => {
            let copy = copier.value(task, value);
            captures.extend((!task.ty(copy).is_static()).then_some(value));
        }
    }
}

/// A set of a function's parameters. The last bit stands for globals and for later parameters.
type Sources = u64;
const ELSEWHERE: Sources = 1 << 63;

#[derive(Clone, Copy, Default, PartialEq)]
struct Summary {
    /// Those through which it may set a field of an object.
    changes: Sources,
    /// Those that its result may lead to.
    result: Sources,
    calls_embedder: bool,
}

#[derive(Default)]
struct Sharing(SecondaryMap<FuncId, Option<Summary>>);

impl Sharing {
    /// Flow-insensitive, and repeated until nothing grows. Recursive calls use the summary so far.
    fn of(&mut self, function: FuncId, functions: &Functions) -> Summary {
        if let Some(known) = self.0[function] {
            return known;
        }
        let body = &functions[function].body;
        let mut sources: SecondaryMap<Value, Sources> = SecondaryMap::new();
        for (index, &param) in body.params().iter().enumerate() {
            sources[param] = 1 << index.min(63);
        }
        let (mut summary, mut has_grown) = (Summary::default(), true);
        let mut results: SecondaryMap<Region, Values> = SecondaryMap::new();
        let mut zeros = FxHashSet::default();
        while std::mem::take(&mut has_grown) {
            let before = *self.0[function].insert(summary);
            body.walk(body.entry, &mut |inst| {
                let of = |value: &Value| {
                    if body.ty(*value).holds_references() { sources[*value] } else { 0 }
                };
                let args: Vec<Sources> = inst.args.iter().map(of).collect();
                let all = args.iter().fold(0, |all, one| all | one);
                let passed = |set: Sources| {
                    let chosen =
                        args.iter().enumerate().filter(|(index, _)| set >> index.min(&63) & 1 == 1);
                    chosen.fold(set & ELSEWHERE, |all, (_, one)| all | one)
                };
                let mut made = all;
                for callee in callees(&inst.kind) {
                    let theirs = self.of(callee, functions);
                    summary.changes |= passed(theirs.changes);
                    summary.calls_embedder |= theirs.calls_embedder;
                    made = passed(theirs.result);
                }
                let mut flow = |to: Value, from: Sources| {
                    has_grown |= from & !sources[to] != 0;
                    sources[to] |= from;
                };
                let mut pairwise = |to: &[Value]| {
                    to.iter().rev().zip(args.iter().rev()).for_each(|(&to, &from)| flow(to, from))
                };
                inst.kind.regions().for_each(|inner| results[inner] = inst.results.clone());
                match inst.kind {
                    Kind::Exit(region) if region == body.entry => summary.result |= all,
                    Kind::Exit(region) => pairwise(&results[region]),
                    Kind::Loop(region) => pairwise(&body[region].params),
                    Kind::For(region) | Kind::Repeat(region) => {
                        pairwise(&body[region].params);
                        pairwise(&results[region]);
                    }
                    Kind::Op(Op::SetField(_)) => summary.changes |= args[0],
                    Kind::Op(Op::Routine(routine))
                        if let [.., handle, _, _] = inst.args[..]
                            && zeros.contains(&handle)
                            && routine.is_draw() =>
                    {
                        summary.changes |= args[args.len() - 2];
                    }
                    Kind::Op(Op::Routine(routine)) if runs_foreign_code(inst) => {
                        summary.calls_embedder |= !THREAD_SAFE.contains(&routine.name);
                    }
                    // It may be a callback, which would wait for the embedder's lock.
                    Kind::Op(Op::CallForeign) => summary.calls_embedder = true,
                    Kind::Op(Op::Global(_)) => flow(inst.results[0], ELSEWHERE),
                    Kind::Op(Op::Constant(ref words)) if **words == [0] => {
                        zeros.insert(inst.results[0]);
                    }
                    Kind::Op(Op::New) => {}
                    Kind::Op(_) | Kind::Call(_) => {
                        inst.results.iter().for_each(|&result| flow(result, made))
                    }
                    _ => {}
                }
            });
            has_grown |= summary != before;
        }
        summary
    }
}
