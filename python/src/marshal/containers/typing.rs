//! The types of Python's containers, which come from all of their elements.

use std::sync::Arc;

use keelback_syntax::Diagnostic;
use keelback_types::{Composite, Elements, OpenId, Static, Type};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use super::Kind;
use super::blocks::as_declared;
use super::shared::Container;
use crate::objects::Objects;
use crate::typing::{Refusal, Typer, has_type, type_of};

pub fn container_type(kind: Kind, elements: Elements, factory: Option<Type>) -> Arc<Composite> {
    let values = [elements.into()].into_iter().chain(factory);
    keelback_compiler::library().instance(kind.name(), values).expect("the library has it").into()
}

/// The type of one of Python's own containers, whose element types inference may widen.
pub fn open_type(kind: Kind, types: Vec<Type>, factory: Option<Type>) -> Type {
    Type::Object(container_type(kind, Elements { open: Some(OpenId::ARGUMENT), types }, factory))
}

impl Typer<'_> {
    pub fn container(
        &mut self,
        kind: Kind,
        value: &Bound<'_, PyAny>,
        depth: usize,
    ) -> Result<Type, Refusal> {
        let failed = |error: PyErr| Diagnostic::new(error.to_string());
        let mut types = Vec::new();
        for items in kind.contents(value).map_err(failed)? {
            let mut held = Type::Never;
            for item in &items {
                if held != Type::Never && !is_nested(&held) && has_type(item, &held) {
                    continue;
                }
                let ty = self.element(item, depth)?.stored();
                held = joined(&held, &ty).ok_or_else(|| mixed(kind, &held, &ty))?;
            }
            types.push(held);
        }
        let factory = (kind == Kind::DefaultDict).then(|| value.getattr("default_factory"));
        let factory = factory.transpose().map_err(failed)?.map(|it| self.objects.identify(&it));
        Ok(open_type(kind, types, factory.transpose()?))
    }
}

fn mixed(kind: Kind, first: &Type, second: &Type) -> Diagnostic {
    let class = kind.name().rsplit('.').next().unwrap_or_default();
    Diagnostic::new(format!("this {class} holds both {first} and {second}"))
        .help("give its elements one type, or use a tuple")
}

/// Whether the type has containers in it, so that a value may reach one of them many times.
fn is_nested(ty: &Type) -> bool {
    ty.mentions(&|inner| inner.elements().is_some())
}

/// [`Type::join`], which also joins the elements of Python's own containers.
fn joined(first: &Type, second: &Type) -> Option<Type> {
    let all = |ours: &[Type], theirs: &[Type]| -> Option<Vec<Type>> {
        (ours.len() == theirs.len()).then_some(())?;
        ours.iter().zip(theirs).map(|(ours, theirs)| joined(ours, theirs)).collect()
    };
    match (first, second) {
        _ if first == second => Some(first.clone()),
        (Type::Tuple(ours), Type::Tuple(theirs)) => all(ours, theirs).map(Type::tuple),
        (Type::Union(members), some) | (some, Type::Union(members))
            if let [Type::Static(Static::None), held] = &members[..]
                && *some != Type::NONE =>
        {
            Some(Type::NONE.union(&joined(held, some.members().last()?)?))
        }
        (Type::Object(ours), Type::Object(theirs))
            if let (Some(a), Some(b)) = (first.elements(), second.elements())
                && a.open.or(b.open).is_some()
                && (&ours.class, &ours.fields[1..]) == (&theirs.class, &theirs.fields[1..]) =>
        {
            let mut both = (**ours).clone();
            both.fields[0] = Elements { open: a.open, types: all(&a.types, &b.types)? }.into();
            let both = Type::Object(both.into());
            // A typed container's type is fixed, so the other's elements must fit it.
            match [first, second].into_iter().zip([a, b]).find(|(_, held)| held.open.is_none()) {
                Some((typed, _)) => (as_declared(&both.closed()) == *typed).then(|| typed.clone()),
                None => Some(both),
            }
        }
        _ => first.join(second),
    }
}

/// Whether [`type_of`] gives `ty`, apart from any [alias](mark_aliases).
pub fn has_container_type(value: &Bound<'_, PyAny>, ty: &Type, elements: &Elements) -> bool {
    let Type::Object(wanted) = ty else { return false };
    if let Ok(typed) = value.cast::<Container>()
        && let Some(own) = typed.get().ty(value.py())
    {
        return own == *wanted;
    }
    if elements.open.is_none() {
        return false;
    }
    if !elements.types.iter().any(is_nested) && Kind::of(value) == Kind::named(&wanted.class.name) {
        let is_uniform =
            match (&elements.types[..], value.cast_exact::<PyList>(), value.cast_exact::<PyDict>())
            {
                ([Type::Never, ..], Ok(list), _) => return list.is_empty(),
                ([held], Ok(list), _) => {
                    !list.is_empty() && list.iter().all(|item| has_type(&item, held))
                }
                ([key, held], _, Ok(dict)) => {
                    !dict.is_empty()
                        && dict.iter().all(|(k, v)| has_type(&k, key) && has_type(&v, held))
                }
                _ => false,
            };
        if is_uniform {
            return true;
        }
    }
    Python::attach(|_| {
        type_of(value, &mut Objects::default())
            .is_ok_and(|found| found == with_id(ty, OpenId::ARGUMENT))
    })
}

/// Makes arguments that are one container share their element types.
pub fn mark_aliases(values: &[Bound<'_, PyAny>], types: &mut [Type]) {
    for (index, ty) in types.iter_mut().enumerate() {
        if ty.elements().is_some_and(|elements| elements.open.is_some()) {
            *ty = with_id(ty, alias_id(values, index));
        }
    }
}

/// Whether the same arguments are one container as when [`mark_aliases`] gave `types`.
#[inline]
pub fn has_aliases(values: &[Bound<'_, PyAny>], types: &[Type]) -> bool {
    let id = |ty: &Type| ty.elements()?.open;
    types
        .iter()
        .enumerate()
        .all(|(index, ty)| id(ty).is_none_or(|id| id == alias_id(values, index)))
}

fn alias_id(values: &[Bound<'_, PyAny>], index: usize) -> OpenId {
    let mut same = (0..values.len()).filter(|&other| values[other].is(&values[index]));
    match (same.next(), same.next()) {
        (Some(first), Some(_)) => OpenId::alias(first),
        _ => OpenId::ARGUMENT,
    }
}

fn with_id(container: &Type, id: OpenId) -> Type {
    let (Type::Object(old), Some(elements)) = (container, container.elements()) else {
        return container.clone();
    };
    let mut new = (**old).clone();
    new.fields[0] = Elements { open: Some(id), types: elements.types.clone() }.into();
    Type::Object(new.into())
}
