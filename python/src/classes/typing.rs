//! The types of instances of users' classes.

use keelback_syntax::Diagnostic;
use keelback_types::{ClassKind, Composite, Static, Type};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::instance::Instance;
use super::{Known, is_of};
use crate::marshal::instances::member_index;
use crate::typing::{Refusal, Typer, has_type};

impl Typer<'_> {
    pub fn instance(
        &mut self,
        known: &Known,
        value: &Bound<'_, PyAny>,
        depth: usize,
    ) -> Result<Type, Refusal> {
        let (py, class) = (value.py(), known.class.clone());
        let refusal = |message: String| Refusal::from(Diagnostic::new(message));
        self.objects.keep(&value.get_type());
        let mut of = Composite { class, fields: Vec::new() };
        match of.class.kind {
            ClassKind::Jit => {
                let instance = value.cast::<Instance>().map_err(|it| refusal(it.to_string()))?;
                match instance.get().incompleteness(py).filter(|_| !self.is_stored) {
                    Some(problem) => Err(refusal(problem)),
                    None => Ok(of.class.instance_type()),
                }
            }
            ClassKind::Enum => {
                let index = member_index(value, &of).ok_or_else(|| {
                    refusal(format!("this `{}` is none of its members", of.class.short_name()))
                })?;
                of.fields.push(if self.constant {
                    Static::Int(index as i128).into()
                } else {
                    Type::INT
                });
                Ok(Type::Record(of.into()))
            }
            ClassKind::NamedTuple => {
                let items = value.cast::<PyTuple>().map_err(|it| refusal(it.to_string()))?;
                if items.len() != of.class.fields.len() {
                    return Err(refusal(format!(
                        "this `{}` has the wrong length",
                        of.class.short_name()
                    )));
                }
                of.fields = self.items(items, depth)?;
                Ok(Type::Record(of.into()))
            }
            _ => self.nested(value, depth, |typer| {
                for (name, field) in of.class.fields.iter().zip(&known.hints) {
                    let held =
                        value.getattr(name.as_str()).map_err(|it| refusal(it.to_string()))?;
                    of.fields.push(field.holding(&typer.element(&held, depth)?));
                }
                Ok(Type::Object(of.into()))
            }),
        }
    }
}

/// Whether the value has this type, unless only working out its type would tell.
#[inline]
pub fn has_instance_type(value: &Bound<'_, PyAny>, of: &Composite) -> Option<bool> {
    match (of.class.kind, &of.fields[..]) {
        (ClassKind::Jit, _) => {
            Some(Instance::of(value, &of.class).is_some_and(|it| it.is_usable(value.py())))
        }
        _ if !is_of(value, &of.class) => Some(false),
        (ClassKind::Enum, &[Type::Static(Static::Int(index))]) => {
            Some(member_index(value, of) == Some(index as usize))
        }
        (ClassKind::Enum, _) => Some(true),
        (ClassKind::NamedTuple, types) => Some(value.cast::<PyTuple>().is_ok_and(|items| {
            items.len() == types.len()
                && items.as_slice().iter().zip(types).all(|(item, ty)| has_type(item, ty))
        })),
        (_, types) => {
            let holds = |(name, ty): (&keelback_syntax::Name, &Type)| {
                value.getattr(name.as_str()).is_ok_and(|held| has_type(&held, ty))
            };
            of.class.fields.iter().zip(types).all(holds).then_some(true)
        }
    }
}
