//! A function body: nested regions of instructions over single-assignment values.
//!
//! A value is visible from its definition to the end of its region, nested regions included. It
//! leaves a region only as an argument of [`Kind::Exit`] or [`Kind::Repeat`].

use std::fmt::Display;
use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A list of instructions, and the label by which they leave or repeat the construct that owns it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region(u32);
entity_impl!(Region, "r");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId, "f");

/// A place in the user's source, with the calls that it was inlined through.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site(u32);
entity_impl!(Site, "s");

impl Site {
    /// Library code has no site of its own: it takes that of the call to it.
    pub const CALLER: Self = Self(0);
}

pub type Values = SmallVec<[Value; 4]>;

/// The operations of one IR.
pub trait Operation: Clone + Display {
    type Type: Clone + PartialEq + Display;

    /// Whether the operation may be dropped when nothing uses its results.
    fn is_removable(&self) -> bool;

    /// Whether the type has one inhabitant, so that its values need no definition.
    fn is_static(_: &Self::Type) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
pub struct Body<O: Operation> {
    pub values: PrimaryMap<Value, O::Type>,
    /// Regions that `entry` no longer reaches are garbage.
    pub regions: PrimaryMap<Region, RegionData<O>>,
    /// Its parameters are the function's, and leaving it returns.
    pub entry: Region,
    pub results: Vec<O::Type>,
}

#[derive(Clone, Debug)]
pub struct RegionData<O> {
    pub params: Values,
    /// Ends with its only [terminator](Kind::is_terminator).
    pub insts: Vec<Inst<O>>,
    /// Expected to run rarely.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub struct Inst<O> {
    pub kind: Kind<O>,
    pub args: Values,
    pub results: Values,
    pub site: Site,
}

/// A construct's results are the arguments of whichever `Exit` leaves one of its regions.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind<O> {
    Op(O),
    /// A call, which fails as `Fail` does if the callee fails.
    Call(FuncId),
    Block(Region),
    /// `(condition)`: runs the first region if it holds, or else the second.
    If(Region, Region),
    /// `(carried...)`: the region's parameters are the carried values.
    Loop(Region),
    /// `(start, stop, carried...)`: the region's parameters are a signed 64-bit index, which steps
    /// by one while it is below `stop`, and the carried values. Those are also the results.
    For(Region),
    /// Runs the first region, and moves to the second if anything in the first fails.
    Try(Region, Region),
    /// `(results...)`: leaves the construct that owns this enclosing region.
    Exit(Region),
    /// `(carried...)`: starts the next iteration of this enclosing loop.
    Repeat(Region),
    /// Passes the pending error to the nearest `Try`, or else to the caller.
    Fail,
    /// Follows a construct that never finishes.
    Unreachable,
}

impl<O> Kind<O> {
    pub fn is_terminator(&self) -> bool {
        matches!(self, Self::Exit(_) | Self::Repeat(_) | Self::Fail | Self::Unreachable)
    }

    /// The regions that this construct owns.
    pub fn regions(&self) -> impl DoubleEndedIterator<Item = Region> + use<O> {
        let owned = match *self {
            Self::Block(region) | Self::Loop(region) | Self::For(region) => [Some(region), None],
            Self::If(first, second) | Self::Try(first, second) => [Some(first), Some(second)],
            _ => [None, None],
        };
        owned.into_iter().flatten()
    }

    /// The same kind with each region, owned or jumped to, and its operation replaced.
    pub fn map<P>(
        &self,
        mut region: impl FnMut(Region) -> Region,
        op: impl FnOnce(&O) -> P,
    ) -> Kind<P> {
        match *self {
            Self::Op(ref inner) => Kind::Op(op(inner)),
            Self::Call(callee) => Kind::Call(callee),
            Self::Block(body) => Kind::Block(region(body)),
            Self::If(then, otherwise) => Kind::If(region(then), region(otherwise)),
            Self::Loop(body) => Kind::Loop(region(body)),
            Self::For(body) => Kind::For(region(body)),
            Self::Try(body, handler) => Kind::Try(region(body), region(handler)),
            Self::Exit(target) => Kind::Exit(region(target)),
            Self::Repeat(target) => Kind::Repeat(region(target)),
            Self::Fail => Kind::Fail,
            Self::Unreachable => Kind::Unreachable,
        }
    }
}

impl<O: Operation> Body<O> {
    pub fn new(params: impl IntoIterator<Item = O::Type>, results: Vec<O::Type>) -> Self {
        let (values, regions) = (PrimaryMap::new(), PrimaryMap::new());
        let mut body = Self { values, regions, entry: Region(0), results };
        body.entry = body.new_region(params);
        body
    }

    pub fn params(&self) -> &[Value] {
        &self[self.entry].params
    }

    pub fn ty(&self, value: Value) -> &O::Type {
        &self.values[value]
    }

    pub fn new_value(&mut self, ty: O::Type) -> Value {
        self.values.push(ty)
    }

    pub fn new_values(&mut self, types: impl IntoIterator<Item = O::Type>) -> Values {
        types.into_iter().map(|ty| self.new_value(ty)).collect()
    }

    pub fn new_region(&mut self, params: impl IntoIterator<Item = O::Type>) -> Region {
        let params = self.new_values(params);
        self.regions.push(RegionData { params, insts: Vec::new(), cold: false })
    }

    /// Visits each instruction of `region` in order, a construct before its contents.
    pub fn walk<'a>(&'a self, region: Region, visit: &mut impl FnMut(&'a Inst<O>)) {
        for inst in &self[region].insts {
            visit(inst);
            for inner in inst.kind.regions() {
                self.walk(inner, visit);
            }
        }
    }

    /// Like [`walk`](Self::walk), changing instructions in place.
    pub fn walk_mut(&mut self, region: Region, visit: &mut impl FnMut(&mut Inst<O>)) {
        for index in 0..self[region].insts.len() {
            let inst = &mut self[region].insts[index];
            visit(inst);
            for inner in inst.kind.regions() {
                self.walk_mut(inner, visit);
            }
        }
    }

    /// How many instructions `region` holds, nested ones included.
    pub fn size(&self, region: Region) -> usize {
        let mut size = 0;
        self.walk(region, &mut |_| size += 1);
        size
    }
}

impl<O: Operation> Index<Region> for Body<O> {
    type Output = RegionData<O>;

    fn index(&self, region: Region) -> &RegionData<O> {
        &self.regions[region]
    }
}

impl<O: Operation> IndexMut<Region> for Body<O> {
    fn index_mut(&mut self, region: Region) -> &mut RegionData<O> {
        &mut self.regions[region]
    }
}
