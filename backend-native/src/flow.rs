//! Structured control flow as the basic blocks that both generators want.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use keelback_ir::low::{Arithmetic, Binary, Body, Inst, Op, Ty};
use keelback_ir::{FuncId, Kind, Region, Value, Values};
use smallvec::smallvec;

use crate::Error;

/// Every check in a function may lead to one handler, and generators take time quadratic in the
/// edges into a block. So past this many, cold edges go by way of relays that gather this many each.
const COLD_EDGES: usize = 32;

pub struct Graph {
    /// The body's values, and those that counted loops need.
    pub types: PrimaryMap<Value, Ty>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The reachable blocks, each after those whose values it uses. The first is the entry.
    pub order: Vec<BlockId>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct BlockId(u32);
entity_impl!(BlockId, "b");

pub struct Block {
    pub params: Values,
    pub steps: Vec<Step>,
    pub end: End,
    /// How many cold regions it is inside.
    pub coldness: u32,
    /// It only gathers cold edges, and must stay: see [`COLD_EDGES`].
    pub relay: bool,
    /// How many edges lead here.
    incoming: usize,
}

pub struct Step {
    pub action: Action,
    pub args: Values,
    pub results: Values,
}

#[derive(Clone, Copy)]
pub enum Action {
    Op(Op),
    Call(FuncId),
}

pub enum End {
    Jump(Edge),
    /// Takes the first edge if the condition holds. The two lead to different blocks.
    Branch(Value, [Edge; 2]),
    Return(Values),
    Unreachable,
}

pub struct Edge {
    pub to: BlockId,
    pub args: Values,
}

impl End {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }
}

impl Graph {
    /// Fails unless `body` is legal.
    pub fn new(body: &Body) -> Result<Self, Error> {
        let graph = Self { types: body.values.clone(), blocks: PrimaryMap::new(), order: vec![] };
        let mut flattener = Flattener {
            body,
            graph,
            current: BlockId::default(),
            exits: SecondaryMap::new(),
            repeats: SecondaryMap::new(),
            relays: SecondaryMap::new(),
        };
        let entry = flattener.block(body.params(), 0);
        flattener.region(body.entry, entry)?;
        Ok(flattener.graph)
    }
}

struct Flattener<'a> {
    body: &'a Body,
    graph: Graph,
    current: BlockId,
    /// Where leaving and repeating each region lead.
    exits: SecondaryMap<Region, BlockId>,
    repeats: SecondaryMap<Region, BlockId>,
    /// The latest relay out of each region.
    relays: SecondaryMap<Region, Option<BlockId>>,
}

impl Flattener<'_> {
    fn region(&mut self, region: Region, start: BlockId) -> Result<(), Error> {
        self.enter(start);
        for inst in &self.body[region].insts {
            let edge = |to| Edge { to, args: inst.args.clone() };
            let (args, results) = (inst.args.clone(), inst.results.clone());
            match inst.kind {
                Kind::Op(op) if is_legal(op) => self.step(Action::Op(op), args, results),
                Kind::Op(op) => return Err(Error::Illegal(format!("`{op}`"))),
                Kind::Try(..) | Kind::Fail => return Err(Error::Illegal("a failure".into())),
                Kind::Call(callee) => self.step(Action::Call(callee), args, results),
                Kind::Exit(target) if target == self.body.entry => self.end(End::Return(args)),
                Kind::Exit(target) => {
                    let to = self.way_out(target);
                    self.end(End::Jump(edge(to)));
                }
                Kind::Repeat(target) => self.end(End::Jump(edge(self.repeats[target]))),
                Kind::Unreachable => self.end(End::Unreachable),
                Kind::Block(_) | Kind::If(..) | Kind::Loop(_) | Kind::For(_) => {
                    let after = self.construct(inst)?;
                    if self.graph.blocks[after].incoming == 0 {
                        break;
                    }
                    self.enter(after);
                }
            }
        }
        Ok(())
    }

    /// Gives the block that follows the construct.
    fn construct(&mut self, inst: &Inst) -> Result<BlockId, Error> {
        let coldness = self.graph.blocks[self.current].coldness;
        let after = self.block(&inst.results, coldness);
        let mut open = |region: Region| {
            let data = &self.body[region];
            self.exits[region] = after;
            self.block(&data.params, coldness + u32::from(data.cold))
        };
        match inst.kind {
            Kind::If(then, otherwise) => {
                let starts = [open(then), open(otherwise)];
                let edges = starts.map(|to| Edge { to, args: Values::new() });
                self.end(End::Branch(inst.args[0], edges));
                self.region(then, starts[0])?;
                self.region(otherwise, starts[1])?;
            }
            Kind::Block(region) | Kind::Loop(region) => {
                let start = open(region);
                self.repeats[region] = start;
                self.end(End::Jump(Edge { to: start, args: inst.args.clone() }));
                self.region(region, start)?;
            }
            Kind::For(region) => {
                let start = open(region);
                self.counted_loop(&inst.args, region, start, after)?;
            }
            _ => unreachable!("only constructs own regions"),
        }
        Ok(after)
    }

    /// The loop is rotated: it tests once on entry, and then at the bottom.
    fn counted_loop(
        &mut self,
        args: &[Value],
        region: Region,
        start: BlockId,
        after: BlockId,
    ) -> Result<(), Error> {
        let (first, stop, initial) = (args[0], args[1], &args[2..]);
        let test = |this: &mut Self, index: Value, carried: &[Value]| {
            let more = this.binary(Binary::Lt, index, stop, Ty::BOOL);
            let again = Edge { to: start, args: [index].iter().chain(carried).copied().collect() };
            this.end(End::Branch(more, [again, Edge { to: after, args: carried.into() }]));
        };
        test(self, first, initial);

        let carried = self.values_like(initial);
        let latch = self.block(&carried, self.graph.blocks[start].coldness);
        self.repeats[region] = latch;
        self.region(region, start)?;
        if self.graph.blocks[latch].incoming > 0 {
            self.enter(latch);
            let one = self.value(Op::Const(1), Values::new(), Ty::I64);
            let next = self.binary(Binary::AddExact, self.body[region].params[0], one, Ty::I64);
            test(self, next, &carried);
        }
        Ok(())
    }

    /// Where the current block should jump in order to leave `region`.
    fn way_out(&mut self, region: Region) -> BlockId {
        let (blocks, after) = (&self.graph.blocks, self.exits[region]);
        let (coldness, open) =
            (blocks[self.current].coldness, |block: &BlockId| blocks[*block].incoming < COLD_EDGES);
        if coldness <= blocks[after].coldness {
            return after;
        }
        if let Some(block) = [Some(after), self.relays[region]].into_iter().flatten().find(open) {
            return block;
        }
        let args = self.values_like(&blocks[after].params.clone());
        let (from, relay) = (self.current, self.block(&args, coldness));
        self.graph.blocks[relay].relay = true;
        self.relays[region] = Some(relay);
        self.enter(relay);
        self.end(End::Jump(Edge { to: after, args }));
        self.current = from;
        relay
    }

    fn values_like(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.graph.types.push(self.graph.types[value])).collect()
    }

    fn block(&mut self, params: &[Value], coldness: u32) -> BlockId {
        let (params, end) = (params.into(), End::Unreachable);
        self.graph.blocks.push(Block {
            params,
            steps: Vec::new(),
            end,
            coldness,
            relay: false,
            incoming: 0,
        })
    }

    fn enter(&mut self, block: BlockId) {
        self.current = block;
        self.graph.order.push(block);
    }

    fn end(&mut self, end: End) {
        for edge in end.edges() {
            self.graph.blocks[edge.to].incoming += 1;
        }
        self.graph.blocks[self.current].end = end;
    }

    fn step(&mut self, action: Action, args: Values, results: Values) {
        self.graph.blocks[self.current].steps.push(Step { action, args, results });
    }

    fn value(&mut self, op: Op, args: Values, ty: Ty) -> Value {
        let result = self.graph.types.push(ty);
        self.step(Action::Op(op), args, smallvec![result]);
        result
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value, ty: Ty) -> Value {
        self.value(Op::Arithmetic(Arithmetic::Binary(op)), smallvec![left, right], ty)
    }
}

fn is_legal(op: Op) -> bool {
    !matches!(
        op,
        Op::Context
            | Op::Routine(_)
            | Op::Raise(_)
            | Op::Arithmetic(Arithmetic::Binary(Binary::AddAnyOrder | Binary::MulAnyOrder))
    )
}
