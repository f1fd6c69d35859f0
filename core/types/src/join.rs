//! The one type that a variable or a result has where paths join.

use crate::{ArrayType, Foreign, Order, Static, Type};

impl Type {
    /// A type that holds the values of both, if there is one short of a union of unrelated types.
    /// Unions that exist already are kept. `None` may join one; exceptions, instances of users'
    /// classes, and constants such as functions, may make one among themselves.
    pub fn join(&self, other: &Self) -> Option<Self> {
        if let Some(merged) = self.merge(other) {
            return Some(merged);
        }
        let joined = self.union(other);
        let kinds = |ty: &Self| ty.members().iter().filter(|member| **member != Self::NONE).count();
        let mixes = |member: &Self| match member {
            Self::Object(_) => member.user_class().is_some(),
            _ if let Some(foreign) = member.as_foreign() => !matches!(foreign, Foreign::Pointer(_)),
            _ => matches!(member, Self::Static(_)) || member.is_exception(),
        };
        (joined.members().iter().all(mixes) || kinds(&joined) <= kinds(self).max(kinds(other)))
            .then_some(joined)
    }

    /// A type that holds the values of both, a union if need be.
    pub fn union(&self, other: &Self) -> Self {
        let mut members = self.members().to_vec();
        for new in other.members() {
            let mut candidates = members.iter().enumerate();
            let merged = candidates.find_map(|(index, member)| Some((index, member.merge(new)?)));
            match merged {
                _ if members.contains(new) => {}
                Some((index, merged)) => members[index] = merged,
                None => members.push(new.clone()),
            }
        }
        Self::one_of(members)
    }

    /// The union of exactly these types, which are distinct and not unions.
    pub fn one_of(mut members: Vec<Self>) -> Self {
        members.retain(|member| *member != Self::Never);
        members.sort_by_key(|member| *member != Self::NONE);
        match members.len() {
            0 => Self::Never,
            1 => members.remove(0),
            _ => Self::Union(members.into()),
        }
    }

    /// The join of two types of the same sort.
    fn merge(&self, other: &Self) -> Option<Self> {
        let join_all = |ours: &[Self], theirs: &[Self]| -> Option<Vec<Self>> {
            (ours.len() == theirs.len()).then_some(())?;
            ours.iter().zip(theirs).map(|(ours, theirs)| ours.join(theirs)).collect()
        };
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Self::Never, only) | (only, Self::Never) => Some(only.clone()),
            _ if let Some(kind) = self.text_kind() => {
                (other.text_kind() == Some(kind)).then(|| kind.ty())
            }
            // A unit, a structure's fields and a pointer's target must stay constant.
            (Self::Record(_), _) if self.dtype_kind().is_some() || self.as_foreign().is_some() => {
                None
            }
            (Self::Tuple(ours), Self::Tuple(theirs)) => join_all(ours, theirs).map(Self::tuple),
            (Self::Record(ours), Self::Record(theirs))
                if ours.class == theirs.class && !self.is_exception() =>
            {
                Some(Self::record(ours.class.clone(), join_all(&ours.fields, &theirs.fields)?))
            }
            (Self::Array(ours), Self::Array(theirs)) => ours.merge(theirs).map(Self::Array),
            (Self::Static(Static::Int(a)), Self::Static(Static::Int(b))) if a.min(b) < &0 => {
                Some(Self::INT)
            }
            _ => Some(self.as_number()?.join(other.as_number()?).into()),
        }
    }
}

impl ArrayType {
    fn merge(&self, other: &Self) -> Option<Self> {
        (self.element == other.element && self.rank == other.rank).then(|| Self {
            order: if self.order == other.order { self.order } else { Order::Any },
            writable: self.writable && other.writable,
            ..self.clone()
        })
    }
}
