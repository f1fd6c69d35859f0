//! Declared signatures, and the choice among them.

use keelback_types::{Number, NumberKind, Order, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// One type for each parameter, `*args` being a tuple.
    pub params: Vec<Type>,
    /// The result is narrowed to this, if it is given.
    pub result: Option<Type>,
}

impl Signature {
    /// The first of the signatures that need the gentlest conversions of `arguments`.
    pub fn select(signatures: &[Self], arguments: &[Type]) -> Option<usize> {
        let costs = signatures.iter().map(|signature| total_cost(arguments, &signature.params));
        costs.enumerate().filter_map(|(index, cost)| Some((cost?, index))).min().map(|best| best.1)
    }
}

/// Each kind of conversion outweighs any number of gentler ones.
const WIDER: u64 = 1;
const OTHER_KIND: u64 = 1 << 16;
const LOSSY: u64 = 1 << 32;

fn total_cost(from: &[Type], to: &[Type]) -> Option<u64> {
    (from.len() == to.len()).then_some(())?;
    from.iter().zip(to).map(|(from, to)| conversion_cost(from, to)).sum()
}

/// Whether a `from` can be passed as a declared `to` with at most its precision lost.
pub fn keeps_kinds(from: &Type, to: &Type) -> bool {
    let drops_kind = |(from, to): (Number, Number)| {
        Number { python: true, ..from }.promote(to).dtype != to.dtype
    };
    match (from, to) {
        _ if let (Some(ours), Some(theirs)) = (from.items(), to.items()) => {
            conversion_cost(from, to).is_some()
                && ours.iter().zip(theirs).all(|(from, to)| keeps_kinds(from, to))
        }
        (_, Type::Union(members)) if from.members().len() == 1 => {
            members.iter().any(|member| keeps_kinds(from, member))
        }
        _ => {
            conversion_cost(from, to).is_some()
                && !from
                    .as_number()
                    .zip(to.as_number().map(|to| Number::numpy(to.dtype)))
                    .is_some_and(drops_kind)
        }
    }
}

/// How much passing a `from` as a declared `to` changes it, if it can be passed at all.
pub(crate) fn conversion_cost(from: &Type, to: &Type) -> Option<u64> {
    match (from, to) {
        _ if from == to => Some(0),
        (Type::Union(members), _) => {
            let costs = members.iter().filter_map(|member| conversion_cost(member, to));
            costs.max().map(|cost| cost + WIDER)
        }
        (_, Type::Union(members)) => {
            let costs = members.iter().filter_map(|member| conversion_cost(from, member));
            costs.min().map(|cost| cost + WIDER)
        }
        _ if let Some(foreign) = to.as_foreign() => foreign.accepts(from).then_some(WIDER),
        (_, Type::Number(to)) if from.is_void_pointer() => {
            (to.dtype.kind.is_int() && to.dtype.bytes == 8).then_some(OTHER_KIND)
        }
        (_, Type::Number(to)) => number_cost(from.as_number()?, *to),
        (Type::Tuple(from), Type::Tuple(to)) => total_cost(from, to),
        (_, Type::Tuple(to)) if let Some(named) = from.items() => {
            total_cost(named, to).map(|cost| cost + WIDER)
        }
        (Type::Record(from), Type::Record(to)) if from.class == to.class => {
            total_cost(&from.fields, &to.fields)
        }
        // A container whose types are still open takes the declared ones.
        (Type::Object(ours), Type::Object(theirs))
            if let (Some(given), Some(wanted)) = (from.elements(), to.elements())
                && given.open.is_some()
                && ours.class == theirs.class =>
        {
            let fits = |(from, to): (&Type, &Type)| *from == Type::Never || keeps_kinds(from, to);
            let costs = total_cost(&given.types, &wanted.types).unwrap_or(WIDER);
            given.types.iter().zip(&wanted.types).all(fits).then_some(costs)
        }
        (Type::Array(from), Type::Array(to)) => {
            let fits = (from.order == to.order || to.order == Order::Any)
                && (from.writable || !to.writable)
                && (&from.element, from.rank) == (&to.element, to.rank);
            fits.then(|| {
                u64::from(from.order != to.order) + u64::from(from.writable != to.writable)
            })
        }
        _ => (from.join(to).as_ref() == Some(to)).then_some(WIDER),
    }
}

fn number_cost(from: Number, to: Number) -> Option<u64> {
    let (from, to) = (from.dtype, to.dtype);
    if from.kind == NumberKind::Complex && to.kind != NumberKind::Complex {
        return None;
    }
    let distance = u64::from(from.bytes.abs_diff(to.bytes));
    Some(match (from.promote(to) == to, from.kind == to.kind) {
        (true, true) => distance * WIDER,
        (true, false) => OTHER_KIND * (to.kind as u64 - from.kind as u64) + distance,
        (false, same_kind) => LOSSY + u64::from(!same_kind) * OTHER_KIND + distance,
    })
}
