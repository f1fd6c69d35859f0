//! A user's class, as the host describes it. The description only restates the class's definition;
//! what that means is decided here in the core.
//!
//! | [`ClassKind`] | `Class::fields` | An instance's type |
//! |---|---|---|
//! | `Jit` | its fields, inherited ones first | [`Class::instance_type`], whose fields are [laid out](super::layout) by class |
//! | `Data` | likewise | an object of its fields' types, each [holding](Field::holding) its value |
//! | `NamedTuple` | its fields | a record of its items |
//! | `Enum` | its members, without aliases | a record of the member's index |
//! | `Exception` | none | a record of the constructor's arguments |
//! | `Base` | none | it has no instances |
//!
//! [`ClassKind`]: keelback_types::ClassKind
//! [`Class::instance_type`]: keelback_types::Class::instance_type

use std::sync::{Arc, OnceLock};

use keelback_syntax::Name;
use keelback_types::{Composite, DType, HostId, NumberKind, Static, TextKind, Type};

#[derive(Default)]
pub struct HostClass {
    /// The class, then its bases in the order in which Python searches them.
    pub ancestors: Vec<Ancestor>,
    /// One for each of `Class::fields`. An enum needs none.
    pub fields: Vec<Field>,
    pub is_frozen: bool,
    /// What calling an instance selects from, for a `scijitclass`.
    pub calls: Option<CallTable>,
    /// The core fills this in. A host whose instances outlive a compilation gives each
    /// description of a class the same one, so that all code agrees on it.
    pub layout: Arc<OnceLock<Arc<Composite>>>,
}

pub struct Ancestor {
    /// As a constant: a user's class, or one such as `int` or `enum.IntEnum`.
    pub class: Static,
    /// What its own body defines. An enum's members need not be here, but their aliases must.
    pub members: Vec<(Name, Member)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Member {
    Method(HostId),
    StaticMethod(HostId),
    ClassMethod(HostId),
    Property {
        get: HostId,
        set: Option<HostId>,
    },
    /// A special method as `@dataclass` writes it when every field takes part in the usual way.
    Generated,
    /// Anything else, which [`Host::attribute`](crate::Host::attribute) of the class gives.
    Value,
}

#[derive(Clone)]
pub struct Field {
    /// `Never` if it has no type that compiled code knows, which a `Jit` class's must.
    pub ty: Type,
    pub default: FieldDefault,
}

/// [`Host::default`](crate::Host::default) of the class gives the value, or the factory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldDefault {
    None,
    Value,
    Factory,
}

impl Field {
    /// The type of a dataclass's field that starts with a `value`. An annotation is only a hint
    /// there, which lets a field that starts as `0` or `None` take a float later.
    pub fn holding(&self, value: &Type) -> Type {
        self.ty.join(value).unwrap_or_else(|| value.stored())
    }
}

pub struct CallTable {
    /// Each method's name and guard. `None` stands for the conventional table.
    pub entries: Option<Vec<(Name, Option<Guard>)>>,
    /// Whether a call that several methods accept is an error, rather than the first one's.
    pub is_strict: bool,
}

/// A condition on the types of a call's arguments.
#[derive(Clone, Debug)]
pub enum Guard {
    /// One test for each position, of which the last few may be left out.
    Each {
        tests: Vec<Test>,
        required: usize,
    },
    Arity(usize),
    AllScalar,
    FirstArray,
    /// The user's own, which is given a tuple of all the types.
    Host(HostId),
}

/// A condition on one type.
#[derive(Clone, Debug)]
pub enum Test {
    Any,
    Scalar,
    Integer,
    Float,
    Complex,
    Boolean,
    Array {
        rank: Option<u8>,
        dtype: Option<DType>,
    },
    String,
    Tuple,
    Optional,
    Instance(HostId),
    /// The user's own.
    Host(HostId),
}

/// What one of the user's own predicates is asked about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Argument(&'a Type),
    Arguments(&'a [Type]),
}

/// Evaluates the user's own predicates.
pub type Ask<'a, E> = &'a dyn Fn(HostId, Subject<'_>) -> Result<bool, E>;

impl HostClass {
    /// The first definition of `name` among these ancestors.
    pub(crate) fn search<'a>(
        ancestors: &'a [Ancestor],
        name: &str,
    ) -> Option<(&'a Static, Member)> {
        ancestors.iter().find_map(|ancestor| Some((&ancestor.class, ancestor.member(name)?)))
    }

    pub fn member(&self, name: &str) -> Option<Member> {
        Self::search(&self.ancestors, name).map(|(_, member)| member)
    }

    /// The methods that a call of an instance may select, each with its guard.
    pub fn call_entries(&self) -> Vec<(Name, Option<Guard>)> {
        let conventional = || {
            let entries = [("ev", Guard::FirstArray), ("ev_one", Guard::AllScalar)].into_iter();
            let defined = entries.filter(|(name, _)| self.member(name).is_some());
            defined.map(|(name, guard)| (name.into(), Some(guard))).collect()
        };
        let entries = |table: &CallTable| table.entries.clone().unwrap_or_else(conventional);
        self.calls.as_ref().map(entries).unwrap_or_default()
    }
}

impl Ancestor {
    pub(crate) fn member(&self, name: &str) -> Option<Member> {
        self.members.iter().find(|(own, _)| own == name).map(|(_, member)| *member)
    }
}

impl Guard {
    pub fn accepts<E>(&self, types: &[Type], ask: Ask<'_, E>) -> Result<bool, E> {
        Ok(match self {
            Self::Each { tests, required } => {
                let mut holds = (*required..=tests.len()).contains(&types.len());
                for (test, ty) in tests.iter().zip(types) {
                    holds = holds && test.accepts(ty, ask)?;
                }
                holds
            }
            Self::Arity(count) => types.len() == *count,
            Self::AllScalar => types.iter().all(|ty| ty.as_number().is_some()),
            Self::FirstArray => matches!(types, [Type::Array(_), ..]),
            Self::Host(guard) => ask(*guard, Subject::Arguments(types))?,
        })
    }
}

impl Test {
    pub fn accepts<E>(&self, ty: &Type, ask: Ask<'_, E>) -> Result<bool, E> {
        let is = |wanted| ty.is_number_of(|kind| kind == wanted);
        Ok(match *self {
            Self::Any => true,
            Self::Scalar => ty.as_number().is_some(),
            Self::Integer => is(NumberKind::Signed) || is(NumberKind::Unsigned),
            Self::Float => is(NumberKind::Float),
            Self::Complex => is(NumberKind::Complex),
            Self::Boolean => is(NumberKind::Bool),
            Self::Array { rank, dtype } => matches!(ty, Type::Array(array)
                if rank.is_none_or(|rank| rank == array.rank)
                    && (dtype.is_none() || dtype == array.element.as_number().map(|it| it.dtype))),
            Self::String => ty.text_kind() == Some(TextKind::Str),
            Self::Tuple => ty.items().is_some(),
            Self::Optional => ty.members().contains(&Type::NONE),
            Self::Instance(class) => ty.user_class().and_then(|own| own.host()) == Some(class),
            Self::Host(test) => ask(test, Subject::Argument(ty))?,
        })
    }
}
