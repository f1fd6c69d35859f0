//! The element types of containers.

use std::sync::Arc;

use crate::{Class, ClassKind, Composite, Static, Type};

/// What a container holds. It is the container's first field, a constant, and the only one that
/// depends on the element types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Elements {
    /// The place that made the container, if later use may still widen `types`.
    pub open: Option<OpenId>,
    /// One for a list or a set; the key's and the value's for a dict. `Never` until one is stored.
    pub types: Vec<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpenId(pub u32);

impl OpenId {
    /// Marks an argument whose element types inference may widen, such as Python's own list. The
    /// program's interface has the types that they became.
    pub const ARGUMENT: Self = Self(u32::MAX);

    /// Like [`ARGUMENT`](Self::ARGUMENT), for all the arguments that are one container, of which
    /// the first has this index.
    pub fn alias(first: usize) -> Self {
        Self(Self::ARGUMENT.0 - 1 - first as u32)
    }

    pub fn is_hosts(self) -> bool {
        self.0 > u32::MAX / 2
    }
}

const CELL: &str = "keelback.cell";

impl Type {
    /// A variable that lives in a block: its type, its value, and whether it is set.
    pub fn cell(elements: Elements) -> Self {
        let held = elements.types.first().cloned().unwrap_or(Self::Never);
        let fields = vec![elements.into(), held, Self::BOOL];
        Self::Object(Arc::new(Composite { class: Class::builtin(CELL, ClassKind::Object), fields }))
    }

    pub fn is_cell(&self) -> bool {
        matches!(self, Self::Object(object) if object.class.name == CELL)
    }

    /// The element types of a container.
    pub fn elements(&self) -> Option<&Elements> {
        match self {
            Self::Static(Static::Elements(elements)) => Some(elements),
            Self::Object(composite) | Self::Record(composite) => match composite.fields.first()? {
                Self::Static(Static::Elements(elements)) => Some(elements),
                _ => None,
            },
            _ => None,
        }
    }

    /// The type with each type directly inside it replaced.
    pub fn map_inner(&self, change: &mut impl FnMut(&Self) -> Self) -> Self {
        let mut composite = |old: &Composite| {
            let fields = old.fields.iter().map(&mut *change).collect();
            Arc::new(Composite { class: old.class.clone(), fields })
        };
        match self {
            Self::Record(record) => Self::Record(composite(record)),
            Self::Object(object) => Self::Object(composite(object)),
            Self::Tuple(items) => Self::tuple(items.iter().map(change)),
            Self::Union(members) => {
                let mut distinct = Vec::new();
                for member in members.iter().map(change) {
                    if !distinct.contains(&member) {
                        distinct.push(member);
                    }
                }
                Self::one_of(distinct)
            }
            Self::Pointer(target) => Self::Pointer(change(target).into()),
            Self::Static(Static::Type(ty)) => Static::Type(change(ty).into()).into(),
            Self::Static(Static::Elements(old)) => {
                Elements { open: old.open, types: old.types.iter().map(change).collect() }.into()
            }
            _ => self.clone(),
        }
    }

    /// Whether `test` holds for this type, or for any that is inside it.
    pub fn mentions(&self, test: &impl Fn(&Self) -> bool) -> bool {
        let inner: &[Self] = match self {
            Self::Record(composite) | Self::Object(composite) => &composite.fields,
            Self::Tuple(types) | Self::Union(types) => types,
            Self::Pointer(ty) | Self::Static(Static::Type(ty)) => std::slice::from_ref(ty),
            Self::Static(Static::Elements(elements)) => &elements.types,
            _ => &[],
        };
        test(self) || inner.iter().any(|ty| ty.mentions(test))
    }

    /// The type without any trace of where its containers were made. Its layout is the same.
    pub fn closed(&self) -> Self {
        match self.map_inner(&mut Self::closed) {
            Self::Static(Static::Elements(elements)) => {
                Elements { open: None, types: elements.types.clone() }.into()
            }
            other => other,
        }
    }
}

impl From<Elements> for Type {
    fn from(elements: Elements) -> Self {
        Static::Elements(elements.into()).into()
    }
}
