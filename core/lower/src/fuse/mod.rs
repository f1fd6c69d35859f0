//! Fusion: no map survives this pass.
//!
//! A map that [`laziness`] allows is never built. Each load of it becomes its kernel, applied to
//! loads of its operands, which may be lazy in turn. Any other map is lazy only for its own
//! `compute`, whose result takes its place.
//!
//! Broadcasting is transitive: along each axis, an array at any depth below a map has either the
//! map's length or length one. So an operand is read at the outermost index or at zero, whichever
//! path leads to it, and one load of an expression evaluates each of its maps once.

mod geometry;
mod laziness;
mod overwrite;

use std::collections::BTreeMap;
use std::rc::Rc;

use cranelift_entity::EntitySet;
use keelback_ir::low::{Arithmetic, Binary};
use keelback_ir::{FuncId, Site, Value, Values};
use keelback_types::typed::{Body, Inst, Kind, Op, Program, callees};
use keelback_types::{Order, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use self::geometry::array_type;
use crate::Functions;
use crate::calls::CallGraph;
use crate::effects::Effects;
use crate::inline::is_inlinable;
use crate::simplify::{Flow, Rewrite, Simplifier};
use crate::sites::Sites;

/// Whether any map at each site is computed.
pub type Decisions = BTreeMap<Site, bool>;

/// Fuses the entry and each function that it still calls, and lists them.
pub fn fuse(
    program: &mut Program,
    graph: &CallGraph,
    effects: &mut Effects,
    sites: &mut Sites,
    decisions: &mut Decisions,
) -> Vec<FuncId> {
    let (mut kept, mut seen) = (vec![program.entry], EntitySet::new());
    seen.insert(program.entry);
    let mut next = 0;
    while let Some(&id) = kept.get(next) {
        if holds(&program.functions[id].body, |op| matches!(op, Op::Overwrite { .. })) {
            overwrite::resolve(&mut program.functions, id, sites);
        }
        let functions = &program.functions;
        let source = &functions[id].body;
        if holds(source, |op| matches!(op, Op::Map { .. } | Op::IsDense(_) | Op::Overlaps)) {
            let stay_lazy = laziness::decide(source, functions, graph, effects);
            source.walk(source.entry, &mut |inst| {
                if let Kind::Op(Op::Map { .. }) = inst.kind {
                    *decisions.entry(inst.site).or_default() |=
                        !stay_lazy.contains(inst.results[0]);
                }
            });
            let mut fuser =
                Fuser { functions, graph, effects, stay_lazy, lazy: FxHashMap::default() };
            program.functions[id].body = Simplifier::run(source, &mut fuser, sites);
        }
        let body = &program.functions[id].body;
        body.walk(body.entry, &mut |inst| {
            kept.extend(callees(&inst.kind).filter(|&id| seen.insert(id)))
        });
        next += 1;
    }
    kept
}

/// Whether an instruction only reads the array that is its operand at `place`, and keeps no view.
fn is_lazy_use(kind: &Kind, place: usize) -> bool {
    matches!(
        (kind, place),
        (Kind::Op(Op::Shape | Op::Load | Op::IsDense(_) | Op::Map { .. }), _)
            | (Kind::Op(Op::Overlaps | Op::Overwrite { .. }), 1)
            | (Kind::Op(Op::Store), 3)
    )
}

fn holds(body: &Body, test: impl Fn(&Op) -> bool) -> bool {
    let mut found = false;
    body.walk(body.entry, &mut |inst| found |= matches!(&inst.kind, Kind::Op(op) if test(op)));
    found
}

struct Fuser<'a> {
    functions: &'a Functions,
    graph: &'a CallGraph,
    effects: &'a mut Effects,
    /// The maps of the source that are not computed.
    stay_lazy: EntitySet<Value>,
    /// What each placeholder in the output stands for.
    lazy: FxHashMap<Value, Rc<Lazy>>,
}

struct Lazy {
    kernel: FuncId,
    shape: Value,
    operands: Vec<Operand>,
    site: Site,
}

struct Operand {
    value: Value,
    /// For an array, whether each of its axes is as long as the map's, rather than broadcast.
    spans: Option<Values>,
}

/// One item of an index. An operand is read at `position` if `spans`, or else at zero.
#[derive(Clone, Copy)]
struct Axis {
    position: Value,
    spans: Value,
}

impl Rewrite for Fuser<'_> {
    fn rewrite(
        &mut self,
        out: &mut Simplifier,
        source: &Body,
        inst: &Inst,
        args: &[Value],
    ) -> Flow {
        let Kind::Op(op) = &inst.kind else { return out.copy(source, inst, args) };
        let lazy = args.first().and_then(|first| self.lazy.get(first));
        let result = match (op, lazy) {
            (&Op::Map { kernel, compute }, _) => {
                let map = self.define(out, kernel, args, source.ty(inst.results[0]));
                if !self.stay_lazy.contains(inst.results[0]) {
                    return out.inline(&self.functions[compute].body, &[map], self);
                }
                map
            }
            (Op::Shape, Some(lazy)) => lazy.shape,
            (Op::Load, Some(_)) => {
                let spans = out.bool(true);
                let index = out.items(args[1]).into_iter().map(|position| Axis { position, spans });
                self.load(out, args[0], &index.collect::<Vec<_>>(), &mut FxHashMap::default())?
            }
            (Op::Store, _) => return out.copy(source, inst, &args[..3]),
            (&Op::IsDense(order), _) => self.is_dense(out, args[0], order),
            (Op::Overlaps, _) => self.overlaps(out, args[0], args[1]),
            _ => return out.copy(source, inst, args),
        };
        Some([result][..].into())
    }
}

impl Fuser<'_> {
    fn define(&mut self, out: &mut Simplifier, kernel: FuncId, args: &[Value], ty: &Type) -> Value {
        let (shape, lengths) = (args[0], out.items(args[0]));
        let operand = |&value: &Value| {
            let spans = matches!(out.ty(value), Type::Array(_)).then(|| {
                let own = match self.lazy.get(&value) {
                    Some(lazy) => out.items(lazy.shape),
                    None => geometry::lengths(out, value),
                };
                let pairs = own.iter().zip(&lengths[lengths.len() - own.len()..]);
                pairs.map(|(&own, &whole)| out.binary(Binary::Eq, own, whole)).collect()
            });
            Operand { value, spans }
        };
        let operands = args[1..].iter().map(operand).collect();
        let map = out.placeholder(ty.clone());
        self.lazy.insert(map, Rc::new(Lazy { kernel, shape, operands, site: out.site }));
        map
    }

    /// An element of any array. `loaded` holds those that this load has already needed.
    fn load(
        &mut self,
        out: &mut Simplifier,
        array: Value,
        index: &[Axis],
        loaded: &mut FxHashMap<Value, Value>,
    ) -> Option<Value> {
        if let Some(&element) = loaded.get(&array) {
            return Some(element);
        }
        let ty = Type::clone(&array_type(out, array).element);
        let element = match self.lazy.get(&array).cloned() {
            Some(lazy) => {
                let mut args = Values::new();
                for Operand { value, spans } in &lazy.operands {
                    let Some(spans) = spans else {
                        args.push(*value);
                        continue;
                    };
                    let axes = index[index.len() - spans.len()..].iter().zip(spans);
                    let narrow = |(axis, &spans): (&Axis, _)| Axis {
                        spans: out.binary(Binary::And, axis.spans, spans),
                        ..*axis
                    };
                    let index: Vec<_> = axes.map(narrow).collect();
                    args.push(self.load(out, *value, &index, loaded)?);
                }
                self.apply(out, &lazy, &args, ty)?
            }
            None => {
                let item = |axis: &Axis| {
                    let step =
                        out.op(Op::Arithmetic(Arithmetic::Convert), &[axis.spans], Type::INT);
                    out.binary(Binary::MulExact, axis.position, step)
                };
                let items: Values = index.iter().map(item).collect();
                let index_type = Type::tuple(items.iter().map(|&item| out.ty(item).clone()));
                let index = out.op(Op::Pack, &items, index_type);
                out.op(Op::Load, &[array, index], ty)
            }
        };
        loaded.insert(array, element);
        Some(element)
    }

    fn apply(
        &mut self,
        out: &mut Simplifier,
        lazy: &Lazy,
        args: &[Value],
        ty: Type,
    ) -> Option<Value> {
        let body = &self.functions[lazy.kernel].body;
        let site = std::mem::replace(&mut out.site, lazy.site);
        // A kernel with maps of its own is fused as a function of its own.
        let results = if is_inlinable(lazy.kernel, self.functions, self.graph)
            && !holds(body, |op| matches!(op, Op::Map { .. } | Op::Overwrite { .. }))
        {
            out.inline(body, args, self)
        } else {
            let results = Values::from(&[out.placeholder(ty)][..]);
            out.push(Kind::Call(lazy.kernel), args, results.clone());
            Some(results)
        };
        out.site = site;
        Some(results?[0])
    }

    fn is_dense(&self, out: &mut Simplifier, array: Value, order: Order) -> Value {
        let rank = array_type(out, array).rank;
        let mut dense = out.bool(true);
        for part in self.parts(array) {
            if array_type(out, part).rank == 0 {
                continue;
            }
            let conditions: Values = match self.lazy.get(&part) {
                _ if array_type(out, part).rank != rank => return out.bool(false),
                Some(lazy) => lazy
                    .operands
                    .iter()
                    .flat_map(|operand| &operand.spans)
                    .flatten()
                    .copied()
                    .collect(),
                None => [geometry::is_dense(out, part, order)][..].into(),
            };
            dense = conditions.iter().fold(dense, |all, &next| out.binary(Binary::And, all, next));
        }
        dense
    }

    fn overlaps(&mut self, out: &mut Simplifier, target: Value, source: Value) -> Value {
        let mut overlaps = out.bool(false);
        for part in self.parts(source) {
            let next = match self.lazy.get(&part) {
                Some(lazy) => {
                    out.bool(self.effects.of(lazy.kernel, self.functions, self.graph).reads)
                }
                None => geometry::overlaps(out, target, part),
            };
            overlaps = out.binary(Binary::Or, overlaps, next);
        }
        overlaps
    }

    /// The array and, if it is lazy, every array below it, once each.
    fn parts(&self, array: Value) -> Vec<Value> {
        let (mut parts, mut seen) = (vec![array], FxHashSet::default());
        let mut next = 0;
        while let Some(part) = parts.get(next) {
            let operands = self.lazy.get(part).into_iter().flat_map(|lazy| &lazy.operands);
            let arrays =
                operands.filter(|operand| operand.spans.is_some()).map(|operand| operand.value);
            parts.extend(arrays.filter(|&array| seen.insert(array)));
            next += 1;
        }
        parts
    }
}
