//! Dead-code removal, by mark and sweep.
//!
//! The roots are calls, operations that are not removable, failures, and `Loop`s, which may never
//! end. Whatever is live keeps its operands and the constructs around it. A live construct keeps
//! the jumps to it, but each of its results and carried values only if that is itself used.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{Body, Inst, Kind, Operation, Region, Value, Values};

impl<O: Operation> Body<O> {
    pub fn remove_dead_code(&mut self) {
        self.remove_unreachable(self.entry, &mut EntitySet::new());
        let live = Marker::run(self);
        self.sweep(self.entry, &live);
    }

    /// Cuts each region short after a construct that nothing leaves.
    fn remove_unreachable(&mut self, region: Region, exited: &mut EntitySet<Region>) {
        for index in 0..self[region].insts.len() {
            let kind = &self[region].insts[index].kind;
            let mut finishes = matches!(kind, Kind::Op(_) | Kind::Call(_) | Kind::For(_));
            if let Kind::Exit(target) = *kind {
                exited.insert(target);
            }
            if kind.is_terminator() {
                return;
            }
            for inner in kind.regions() {
                self.remove_unreachable(inner, exited);
                finishes |= exited.contains(inner);
            }
            if !finishes {
                let insts = &mut self[region].insts;
                let (args, results, site) = (Values::new(), Values::new(), insts[index].site);
                insts.truncate(index + 1);
                insts.push(Inst { kind: Kind::Unreachable, args, results, site });
                return;
            }
        }
    }

    fn sweep(&mut self, region: Region, live: &Liveness) {
        let mut insts = std::mem::take(&mut self[region].insts);
        let mut id = live.first_inst[region];
        insts.retain_mut(|inst| {
            id += 1;
            if !inst.kind.is_terminator() && !live.insts[id - 1] {
                return false;
            }
            match inst.kind {
                Kind::Op(_) | Kind::Call(_) | Kind::Fail | Kind::Unreachable => {}
                Kind::Exit(target) => live.filter(&mut inst.args, &live.results[target]),
                Kind::Repeat(target) => live.filter(&mut inst.args, &live.carried[target]),
                _ => {
                    inst.results.retain(|&mut result| live.values.contains(result));
                    for inner in inst.kind.regions() {
                        live.filter(&mut inst.args, &live.carried[inner]);
                        live.filter(&mut self[inner].params, &live.carried[inner]);
                        self.sweep(inner, live);
                    }
                }
            }
            true
        });
        self[region].insts = insts;
    }
}

#[derive(Default)]
struct Liveness {
    values: EntitySet<Value>,
    /// Each region's instructions are numbered in a run, from its `first_inst`.
    insts: Vec<bool>,
    first_inst: SecondaryMap<Region, usize>,
    /// The results of the construct that owns each region.
    results: SecondaryMap<Region, Values>,
    carried: SecondaryMap<Region, Values>,
}

impl Liveness {
    /// Drops each of the last values of `list` whose counterpart in `receivers` is dead.
    fn filter(&self, list: &mut Values, receivers: &[Value]) {
        let mut receivers = std::iter::repeat_n(None, list.len() - receivers.len())
            .chain(receivers.iter().map(Some));
        list.retain(|_| receivers.next().flatten().is_none_or(|&to| self.values.contains(to)));
    }
}

#[derive(Clone, Copy, Default)]
enum Definition {
    #[default]
    None,
    Result(usize, usize),
    Carried(usize, usize),
}

struct Node<'a, O> {
    inst: &'a Inst<O>,
    parent: Option<usize>,
    /// The first jump to a construct; for a jump, the next one to the same construct.
    jump: Option<usize>,
}

struct Marker<'a, O: Operation> {
    body: &'a Body<O>,
    live: Liveness,
    nodes: Vec<Node<'a, O>>,
    owners: SecondaryMap<Region, Option<usize>>,
    definitions: SecondaryMap<Value, Definition>,
    pending_insts: Vec<usize>,
    pending_values: Vec<Value>,
}

impl<'a, O: Operation> Marker<'a, O> {
    fn run(body: &'a Body<O>) -> Liveness {
        let mut marker = Self {
            body,
            live: Liveness::default(),
            nodes: Vec::new(),
            owners: SecondaryMap::new(),
            definitions: SecondaryMap::new(),
            pending_insts: Vec::new(),
            pending_values: Vec::new(),
        };
        marker.index(body.entry, None);
        marker.live.insts = vec![false; marker.nodes.len()];
        loop {
            if let Some(id) = marker.pending_insts.pop() {
                marker.mark_inst(id);
            } else if let Some(value) = marker.pending_values.pop() {
                if !O::is_static(body.ty(value)) {
                    marker.mark_value(value);
                }
            } else {
                return marker.live;
            }
        }
    }

    fn index(&mut self, region: Region, parent: Option<usize>) {
        let (insts, first) = (&self.body[region].insts, self.nodes.len());
        self.live.first_inst[region] = first;
        self.owners[region] = parent;
        self.nodes.extend(insts.iter().map(|inst| Node { inst, parent, jump: None }));
        for (id, inst) in (first..).zip(insts) {
            for (position, &result) in inst.results.iter().enumerate() {
                self.definitions[result] = Definition::Result(id, position);
            }
            match inst.kind {
                Kind::Op(ref op) if !op.is_removable() => self.pending_insts.push(id),
                Kind::Call(_) | Kind::Fail | Kind::Loop(_) => self.pending_insts.push(id),
                Kind::Exit(target) | Kind::Repeat(target) => match self.owners[target] {
                    Some(owner) => self.nodes[id].jump = self.nodes[owner].jump.replace(id),
                    None => {
                        self.pending_insts.push(id);
                        self.pending_values.extend(&inst.args);
                    }
                },
                _ => {}
            }
            for inner in inst.kind.regions() {
                let carried = &self.body[inner].params[matches!(inst.kind, Kind::For(_)).into()..];
                for (position, &param) in carried.iter().enumerate() {
                    self.definitions[param] = Definition::Carried(id, position);
                }
                self.live.carried[inner] = carried.into();
                self.live.results[inner] = inst.results.clone();
                self.index(inner, Some(id));
            }
        }
    }

    fn mark_inst(&mut self, id: usize) {
        if std::mem::replace(&mut self.live.insts[id], true) {
            return;
        }
        let Node { inst, parent, .. } = self.nodes[id];
        self.pending_insts.extend(parent);
        match inst.kind {
            Kind::Op(_) | Kind::Call(_) | Kind::If(..) => self.pending_values.extend(&inst.args),
            Kind::For(_) => self.pending_values.extend(&inst.args[..2]),
            _ => {}
        }
        if !inst.kind.is_terminator() {
            self.pending_insts.extend(jumps(&self.nodes, id));
        }
    }

    fn mark_value(&mut self, value: Value) {
        if !self.live.values.insert(value) {
            return;
        }
        let (id, position, is_carried) = match self.definitions[value] {
            Definition::None => return,
            Definition::Result(id, position) => (id, position, false),
            Definition::Carried(id, position) => (id, position, true),
        };
        self.pending_insts.push(id);
        for jump in jumps(&self.nodes, id).map(|jump| self.nodes[jump].inst) {
            if matches!(jump.kind, Kind::Repeat(_)) == is_carried {
                self.pending_values.push(jump.args[position]);
            }
        }
        let inst = self.nodes[id].inst;
        match inst.kind {
            Kind::Loop(_) if is_carried => self.pending_values.push(inst.args[position]),
            // A `For`'s results are its carried values, so the two stay or go together.
            Kind::For(_) if is_carried => {
                self.pending_values.push(inst.args[position + 2]);
                self.mark_value(inst.results[position]);
            }
            Kind::For(region) => self.mark_value(self.body[region].params[position + 1]),
            _ => {}
        }
    }
}

fn jumps<O>(nodes: &[Node<'_, O>], construct: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(nodes[construct].jump, |&jump| nodes[jump].jump)
}
