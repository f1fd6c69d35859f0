//! Copying a body while simplifying it. Inlining and fusion are both a [`Rewrite`] on top of this.
//!
//! The instructions of all unfinished regions sit on one stack, and a region takes its own off when
//! it closes. So a definition is in scope exactly while it is on the stack, and a block that turns
//! out to need no label is spliced into its parent by leaving its instructions where they are.

mod facts;
mod fold;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use keelback_ir::{Region, Site, Value, Values};
use keelback_types::typed::{Body, Inst, Kind, Op};
use keelback_types::{Number, Type};
use rustc_hash::FxHashMap;

use self::facts::Facts;
use crate::roots::Roots;
use crate::sites::Sites;

/// The results of some code, or `None` if it never finishes, and so has ended with a terminator.
pub type Flow = Option<Values>;

pub trait Rewrite {
    /// Emits what stands for an operation or a call of `source`, whose operands are now `args`.
    fn rewrite(&mut self, out: &mut Simplifier, source: &Body, inst: &Inst, args: &[Value])
    -> Flow;
}

pub struct Simplifier<'a> {
    /// The site of whatever is emitted next.
    pub site: Site,
    pub roots: Roots,
    body: Body,
    sites: &'a mut Sites,
    stack: Vec<Inst>,
    /// Where on the stack each operation's result was defined.
    places: SecondaryMap<Value, u32>,
    /// The latest result of each pure expression, which may be out of scope.
    expressions: FxHashMap<(Op, Values, Option<Number>), Value>,
    facts: Facts,
    exits: SecondaryMap<Region, Exits>,
}

/// The jumps that leave one region.
#[derive(Clone, Default)]
struct Exits {
    count: u32,
    /// For each result, the value that all of them pass, if they agree.
    passed: smallvec::SmallVec<[Option<Value>; 2]>,
}

/// One copy of a source body.
struct Frame<'s> {
    source: &'s Body,
    values: SecondaryMap<Value, PackedOption<Value>>,
    regions: SecondaryMap<Region, PackedOption<Region>>,
    call: Site,
}

/// The state when a region began.
#[derive(Clone, Copy)]
struct Opened {
    region: Region,
    stack: usize,
    facts: usize,
    values: usize,
}

impl<'a> Simplifier<'a> {
    pub fn run(source: &Body, rule: &mut impl Rewrite, sites: &'a mut Sites) -> Body {
        let params = source.params().iter().map(|&param| source.ty(param).clone());
        let mut out = Self {
            site: Site::CALLER,
            roots: Roots::default(),
            body: Body::new(params, source.results.clone()),
            sites,
            stack: Vec::new(),
            places: SecondaryMap::new(),
            expressions: FxHashMap::default(),
            facts: Facts::default(),
            exits: SecondaryMap::new(),
        };
        let (params, entry) = (Values::from(out.body.params()), out.body.entry);
        let mut frame = Frame::new(source, &params, Site::CALLER);
        out.contents(&mut frame, source.entry, entry, rule);
        out.body[entry].insts = out.stack;
        out.body.remove_dead_code();
        out.body
    }

    /// Emits the body of `callee`, as called at the current site.
    pub fn inline(&mut self, callee: &Body, args: &[Value], rule: &mut impl Rewrite) -> Flow {
        let mut frame = Frame::new(callee, args, self.site);
        let results = self.block(&mut frame, callee.entry, &callee.results, rule);
        self.site = frame.call;
        results
    }

    /// Emits an operation or a call as it was.
    pub fn copy(&mut self, source: &Body, inst: &Inst, args: &[Value]) -> Flow {
        if let (Kind::Op(op), &[result]) = (&inst.kind, &inst.results[..]) {
            return Some([self.op(op.clone(), args, source.ty(result).clone())][..].into());
        }
        let types = inst.results.iter().map(|&result| source.ty(result).clone());
        let results = self.body.new_values(types);
        self.push(inst.kind.clone(), args, results.clone());
        Some(results)
    }

    /// A value with no definition, which only a `Rewrite` may be given as an operand.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.body.new_value(ty)
    }

    pub fn ty(&self, value: Value) -> &Type {
        self.body.ty(value)
    }

    /// The operation that gave a value, and its operands, if that is in scope.
    pub fn definition(&self, value: Value) -> Option<(&Op, &[Value])> {
        match self.stack.get(self.places[value] as usize)? {
            Inst { kind: Kind::Op(op), args, results, .. } if results[..] == [value] => {
                Some((op, args))
            }
            _ => None,
        }
    }

    pub fn push(&mut self, kind: Kind, args: &[Value], results: Values) {
        let inst = Inst { kind, args: args.into(), results, site: self.site };
        if let [result] = inst.results[..] {
            self.places[result] = self.stack.len() as u32;
        }
        self.roots.note(&inst);
        self.stack.push(inst);
    }

    /// Emits the instructions of `region`, whose label becomes `label`.
    fn contents(
        &mut self,
        frame: &mut Frame,
        region: Region,
        label: Region,
        rule: &mut impl Rewrite,
    ) {
        frame.regions[region] = label.into();
        let source = frame.source;
        for inst in &source[region].insts {
            let args: Values = inst.args.iter().map(|&arg| self.operand(frame, arg)).collect();
            self.site = self.sites.inlined(inst.site, frame.call);
            let Some(results) = self.inst(frame, inst, &args, rule) else { return };
            frame.bind(&inst.results, &results);
        }
    }

    fn operand(&mut self, frame: &mut Frame, value: Value) -> Value {
        // Only a static value has no definition to have been copied.
        frame.values[value]
            .expand()
            .unwrap_or_else(|| self.placeholder(frame.source.ty(value).clone()))
    }

    fn inst(
        &mut self,
        frame: &mut Frame,
        inst: &Inst,
        args: &[Value],
        rule: &mut impl Rewrite,
    ) -> Flow {
        let source = frame.source;
        let types =
            || inst.results.iter().map(|&result| source.ty(result).clone()).collect::<Vec<_>>();
        match inst.kind {
            Kind::Op(_) | Kind::Call(_) => rule.rewrite(self, source, inst, args),
            Kind::Block(region) => self.block(frame, region, &types(), rule),
            Kind::If(then, otherwise) => {
                self.branch(frame, args[0], [then, otherwise], &types(), rule)
            }
            Kind::Loop(region) | Kind::For(region) => {
                let body = self.region(frame, region, None, rule).region;
                let is_counted = matches!(inst.kind, Kind::For(_));
                let results = self.body.new_values(types());
                self.push(inst.kind.map(|_| body, Op::clone), args, results.clone());
                if is_counted || self.exits[body].count > 0 {
                    Some(results)
                } else {
                    self.diverge()
                }
            }
            Kind::Try(body, handler) => {
                let body = self.region(frame, body, None, rule);
                let handler = self.region(frame, handler, None, rule);
                self.join(Kind::Try(body.region, handler.region), &[], body, &types())
            }
            Kind::Exit(_) | Kind::Repeat(_) | Kind::Fail | Kind::Unreachable => {
                let kind = inst.kind.map(|region| frame.regions[region].unwrap(), Op::clone);
                if let Kind::Exit(target) = kind {
                    self.exits[target].add(args);
                }
                self.push(kind, args, Values::new());
                None
            }
        }
    }

    /// Emits a region that runs once, with no `Block` around it unless something leaves it early.
    fn block(
        &mut self,
        frame: &mut Frame,
        region: Region,
        types: &[Type],
        rule: &mut impl Rewrite,
    ) -> Flow {
        let (opened, site) = (self.open(), self.site);
        self.contents(frame, region, opened.region, rule);
        self.site = site;
        let exits = self.exits[opened.region].count;
        if exits == 0 {
            return None;
        }
        let is_only_exit = |last: &mut Inst| exits == 1 && last.kind == Kind::Exit(opened.region);
        if let Some(exit) = self.stack.pop_if(is_only_exit) {
            return Some(exit.args);
        }
        self.close(opened);
        self.join(Kind::Block(opened.region), &[], opened, types)
    }

    /// Emits an `If`. When one arm does not rejoin, the other follows the `If` instead, so that its
    /// results keep their definitions.
    fn branch(
        &mut self,
        frame: &mut Frame,
        condition: Value,
        arms: [Region; 2],
        types: &[Type],
        rule: &mut impl Rewrite,
    ) -> Flow {
        let source = frame.source;
        let arm = |truth: bool| arms[usize::from(!truth)];
        if let Some(truth) = self.truth(condition) {
            return self.block(frame, arm(truth), types, rule);
        }
        let rejoins = |arm: Region| source[arm].insts.last().unwrap().kind == Kind::Exit(arm);
        let truth = rejoins(arms[1]) || !rejoins(arms[0]) && !source[arms[1]].cold;
        let arrange =
            |first, second| if truth { Kind::If(first, second) } else { Kind::If(second, first) };

        let first = self.region(frame, arm(truth), Some((condition, truth)), rule);
        let keeps_temperature = source[arm(truth)].cold || !source[arm(!truth)].cold;
        if self.exits[first.region].count == 0 && keeps_temperature {
            let empty = self.open();
            self.push(Kind::Exit(empty.region), &[], Values::new());
            self.close(empty);
            self.push(arrange(first.region, empty.region), &[condition], Values::new());
            self.facts.assume(condition, !truth);
            return self.block(frame, arm(!truth), types, rule);
        }
        let second = self.region(frame, arm(!truth), Some((condition, !truth)), rule);
        let results =
            self.join(arrange(first.region, second.region), &[condition], first, types)?;
        let (then, otherwise) = if truth { (first, second) } else { (second, first) };
        self.note_short_circuit(condition, then.region, otherwise.region, &results);
        Some(results)
    }

    /// Tells the facts if an `If` computes `condition and x`, or `condition or x`.
    fn note_short_circuit(
        &mut self,
        condition: Value,
        then: Region,
        otherwise: Region,
        results: &[Value],
    ) {
        let &[result] = results else { return };
        for (truth, evaluated, skipped) in [(true, then, otherwise), (false, otherwise, then)] {
            let is_opposite =
                |value: Value| value == condition || self.facts.truth(value) == Some(!truth);
            if let ([Some(operand)], [Some(other)]) =
                (&self.exits[evaluated].passed[..], &self.exits[skipped].passed[..])
                && is_opposite(*other)
            {
                self.facts.implies(result, truth, [(condition, truth), (*operand, truth)]);
            }
        }
    }

    /// Emits a region that keeps its label, inside which `fact` holds.
    fn region(
        &mut self,
        frame: &mut Frame,
        region: Region,
        fact: Option<(Value, bool)>,
        rule: &mut impl Rewrite,
    ) -> Opened {
        let (opened, site, source) = (self.open(), self.site, frame.source);
        let params =
            self.body.new_values(source[region].params.iter().map(|&p| source.ty(p).clone()));
        frame.bind(&source[region].params, &params);
        self.body[opened.region].params = params;
        self.body[opened.region].cold = source[region].cold;
        if let Some((condition, truth)) = fact {
            self.facts.assume(condition, truth);
        }
        self.contents(frame, region, opened.region, rule);
        self.close(opened);
        self.site = site;
        opened
    }

    /// Emits a construct whose regions are closed. A result that is always one older value is that.
    fn join(&mut self, kind: Kind, args: &[Value], first: Opened, types: &[Type]) -> Flow {
        let mut all = Exits::default();
        kind.regions().for_each(|region| all.merge(&self.exits[region]));
        let mut results = self.body.new_values(types.iter().cloned());
        self.push(kind, args, results.clone());
        if all.count == 0 {
            return self.diverge();
        }
        for (result, passed) in results.iter_mut().zip(all.passed) {
            *result =
                passed.filter(|value| (value.as_u32() as usize) < first.values).unwrap_or(*result);
        }
        Some(results)
    }

    fn diverge(&mut self) -> Flow {
        self.push(Kind::Unreachable, &[], Values::new());
        None
    }

    fn open(&mut self) -> Opened {
        Opened {
            region: self.body.new_region([]),
            stack: self.stack.len(),
            facts: self.facts.mark(),
            values: self.body.values.len(),
        }
    }

    fn close(&mut self, opened: Opened) {
        self.body[opened.region].insts = self.stack.drain(opened.stack..).collect();
        self.facts.forget_since(opened.facts);
    }
}

impl<'s> Frame<'s> {
    fn new(source: &'s Body, args: &[Value], call: Site) -> Self {
        let mut frame =
            Self { source, values: SecondaryMap::new(), regions: SecondaryMap::new(), call };
        frame.values.resize(source.values.len());
        frame.bind(source.params(), args);
        frame
    }

    fn bind(&mut self, originals: &[Value], copies: &[Value]) {
        for (&original, &copy) in originals.iter().zip(copies) {
            self.values[original] = copy.into();
        }
    }
}

impl Exits {
    fn add(&mut self, args: &[Value]) {
        self.merge(&Self { count: 1, passed: args.iter().copied().map(Some).collect() });
    }

    fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            self.passed = other.passed.clone();
        }
        for (ours, theirs) in self.passed.iter_mut().zip(&other.passed) {
            *ours = ours.filter(|_| ours == theirs);
        }
        self.count += other.count;
    }
}
