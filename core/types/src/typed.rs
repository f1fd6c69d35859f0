//! The typed IR: whole tuples, arrays and objects, and array expressions as lazy maps.
//!
//! Nothing here checks an index or promotes a number; the library has done that in terms of these
//! operations. Every function and every call has exactly one result. Operands are in parentheses.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use keelback_ir::low::{Arithmetic, ErrorId, Routine, Word};
use keelback_ir::{FuncId, Operation, Site};
use keelback_runtime::Effect;
use keelback_syntax::{Location, Name};

use crate::{HostId, Inlining, Order, Type};

pub type Body = keelback_ir::Body<Op>;
pub type Builder<'a> = keelback_ir::Builder<'a, Op>;
pub type Inst = keelback_ir::Inst<Op>;
pub type Kind = keelback_ir::Kind<Op>;

/// One specialization of a function, with everything that it calls.
#[derive(Clone)]
pub struct Program {
    /// May hold functions that the entry does not reach, which need not be well formed.
    pub functions: PrimaryMap<FuncId, Function>,
    pub entry: FuncId,
    /// The functions that finish making the entry's arguments, which changes nothing outside it.
    pub receivers: Vec<FuncId>,
    pub interface: Interface,
}

#[derive(Clone)]
pub struct Function {
    pub name: Name,
    pub body: Body,
    pub inlining: Inlining,
    /// Library functions have no sites of their own.
    pub in_library: bool,
    /// The type that each of the user's variables has, at each place where it is bound.
    pub variables: Vec<(Location, Type)>,
}

/// What an embedder must know to call a program and to read its outcome.
///
/// The argument words are the [leaves](crate::layout) of `params`, then those of `globals`; the
/// call borrows them. The caller owns the references in the result, or in an error's payload.
#[derive(Clone)]
pub struct Interface {
    pub params: Vec<Type>,
    pub globals: Vec<(HostId, Type)>,
    pub result: Type,
    /// The type of each exception, whose leaves are the payload. [`ErrorId::STOPPED`] has `Never`.
    pub errors: PrimaryMap<ErrorId, Type>,
    /// `None` for [`Site::CALLER`].
    pub sites: PrimaryMap<Site, Option<SiteData>>,
    pub remarks: Vec<Remark>,
    pub callbacks: Vec<Callback>,
    /// Whether the function gives a generator. The last parameter is then its state, and the result
    /// is `(state, (has_item, item))`: a null state starts it, and any other resumes it.
    pub yields: bool,
}

/// Something that running code asks of the embedder. It passes a block that holds a tuple of the
/// arguments and then room for the result, whose references the block is to own.
#[derive(Clone, PartialEq)]
pub struct Callback {
    pub action: Action,
    pub arguments: Type,
    pub result: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Call(HostId),
    /// `(function, arguments...)`, where the address in the function is at this offset in the block.
    Invoke {
        function: u32,
    },
    /// `(class)`, of the exception for which the embedder last stopped the call.
    IsErrorInstance,
    ErrorText,
}

/// Something that the compiler decided, which the user may want to know.
#[derive(Clone)]
pub struct Remark {
    pub location: Location,
    pub topic: Topic,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Parallelism,
    Fusion,
    Checks,
}

#[derive(Clone)]
pub struct SiteData {
    pub location: Location,
    pub function: Name,
    /// The call through which this was inlined, or [`Site::CALLER`].
    pub caller: Site,
}

impl Interface {
    /// Adds remarks at sites in the user's code, once for each place and text.
    pub fn remark(&mut self, topic: Topic, all: impl IntoIterator<Item = (Site, String)>) {
        let mut seen = std::collections::HashSet::new();
        for (site, text) in all {
            if let Some(SiteData { location, .. }) = &self.sites[site]
                && seen.insert((Arc::as_ptr(&location.source), location.span, text.clone()))
            {
                self.remarks.push(Remark { location: location.clone(), topic, text });
            }
        }
    }

    /// The type of a generator's items.
    pub fn item(&self) -> Option<&Type> {
        self.yields.then(|| self.result.parts()?.last()?.parts()?.last())?
    }

    pub fn calls_interpreter(&self) -> bool {
        self.callbacks
            .iter()
            .any(|callback| matches!(callback.action, Action::Call(_) | Action::Invoke { .. }))
    }

    /// The errors that every program lists, after [`ErrorId::STOPPED`].
    pub fn recursion_error() -> ErrorId {
        ErrorId::from_u32(1)
    }

    pub fn memory_error() -> ErrorId {
        ErrorId::from_u32(2)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A value of any type, from its leaves. References among them are null.
    Constant(Arc<[Word]>),
    /// On real numbers, as on their [scalars](crate::DType::scalar).
    Arithmetic(Arithmetic),
    /// `(arguments...)`: a slice is a pointer and a length. Gives `None` if it returns nothing.
    Routine(Routine),
    /// `(pointer, arguments...)`: calls a C function. Each value is a real number or a pointer, and
    /// the result may be `None`.
    CallForeign,
    /// The value of one of [`Interface::globals`].
    Global(u32),
    /// `(exception)`: makes it pending. `Fail` follows.
    Raise(ErrorId),
    /// In a handler: whether this is the pending error.
    IsPending(ErrorId),
    /// In a handler: the pending exception, which is this one. It owns the payload's references.
    Catch(ErrorId),
    /// `(exception)`: like `Raise`, keeping the trace of the last error.
    Reraise(ErrorId),
    /// `(item)`. Inference removes these from every function that is called.
    Yield,
    /// The iterations of the enclosing `For`, which starts at 0, may run at the same time.
    InParallel,
    /// `(count, captures...)`: calls `task(captures..., index)` for each index below `count`, on any
    /// threads. It fails as the first of those to fail does.
    Fork { task: FuncId },
    /// A pointer to one of the running thread's [random streams](keelback_runtime::Context::streams).
    IterationStream(u32),

    /// `(fields...)`: a tuple, a record or a complex number.
    Pack,
    /// `(tuple, record or complex number)`
    Field(u32),
    /// `(member)`: a union, holding the member with this index.
    Inject(u32),
    /// `(union)`: whether it holds this member.
    Holds(u32),
    /// `(union)`: the member, which it does hold.
    Project(u32),

    /// `(count)`: a pointer to that many new values. If there is no room, the `Address` of this very
    /// result is 0. Values that hold references always start zeroed.
    Allocate { zeroed: bool },
    /// A pointer to these read-only bytes.
    Bytes(Arc<[u8]>),
    /// `(pointer, bytes)`: a pointer, to any type, into the same block.
    Offset,
    /// `(pointer or object)`, as an int.
    Address,
    /// `(address)`: a pointer that keeps nothing alive.
    PointerAt,
    /// `(pointer)`
    Read,
    /// `(pointer, value)`: the block takes a share of the value, and gives up the old one's.
    Write,
    /// `(to, from, bytes)`: copies between pointers, which may overlap, counting no references.
    Move,

    /// `(fields...)`: a new object. Fails with [`Interface::memory_error`] if there is no room.
    New,
    /// `(object)`
    GetField(u32),
    /// `(object, value)`
    SetField(u32),
    /// `(object)`: the same block, as another object type.
    Cast,

    /// `(pointer, shape, strides)`: an array. The strides are ignored unless its order is `Any`.
    View,
    /// `(array)`: a pointer to its first element.
    Data,
    /// `(array)`
    Shape,
    /// `(array)`, in bytes.
    Strides,
    /// `(length, length)`, which are equal unless one is 1: the length that they broadcast to.
    Broadcast,
    /// `(array, index)`, unchecked.
    Load,
    /// `(array, index, value, source?)`, unchecked. If there is a `source` array, this store is
    /// known not to change what any later `Load` of it gives.
    Store,
    /// `(shape, operands...)`: a new contiguous array, each element of which is `kernel` of the
    /// operands, with those that are arrays broadcast to `shape` and replaced by their elements.
    ///
    /// `Shape`, `Load`, `IsDense`, `Overlaps`, other maps and a `Store`'s source can all use a map
    /// that was never computed. `compute` copies an array of this type using only those.
    Map { kernel: FuncId, compute: FuncId },
    /// `(target, source)`, of one shape: calls `store` to copy all of the source into the target.
    /// The source is a map with no other use. It may take the place of a target that is a map too.
    Overwrite { store: FuncId },
    /// `(array)`: whether its elements can be loaded as one run in this order, by letting the
    /// fastest index go past its axis while the others stay zero. It may be false in doubt.
    IsDense(Order),
    /// `(target, source)`, of one shape or broadcasting to the target's: whether storing each of
    /// the target's elements may change what is loaded from the source for another. It may be true
    /// in doubt, but not for a source that is the same view or lies apart.
    Overlaps,
}

/// The functions that an instruction names.
pub fn callees(kind: &Kind) -> impl Iterator<Item = FuncId> + use<> {
    let named = match *kind {
        Kind::Call(callee)
        | Kind::Op(Op::Overwrite { store: callee } | Op::Fork { task: callee }) => {
            [Some(callee), None]
        }
        Kind::Op(Op::Map { kernel, compute }) => [Some(kernel), Some(compute)],
        _ => [None, None],
    };
    named.into_iter().flatten()
}

impl Operation for Op {
    type Type = Type;

    fn is_removable(&self) -> bool {
        match self {
            Self::Routine(routine) => routine.effect == Effect::Pure,
            Self::Raise(_) | Self::Write | Self::Move | Self::SetField(_) | Self::Store => false,
            Self::Catch(_) | Self::Reraise(_) | Self::Yield | Self::Overwrite { .. } => false,
            Self::InParallel | Self::Fork { .. } | Self::CallForeign => false,
            // Its kernel may fail or have effects. Fusion, which can tell, removes unused maps.
            Self::Map { .. } => false,
            _ => true,
        }
    }

    fn is_static(ty: &Type) -> bool {
        ty.is_static()
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arithmetic(op) => op.fmt(f),
            Self::Bytes(bytes) => write!(f, "bytes \"{}\"", bytes.escape_ascii()),
            Self::Overwrite { store } => write!(f, "overwrite({store})"),
            Self::Map { kernel, .. } => write!(f, "map({kernel})"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.body)
    }
}
