//! Specializing on the values of arguments, for a function that needs some to be constants.

use keelback_compiler::{Failure, Signature};
use keelback_syntax::Diagnostic;
use keelback_types::Type;
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use crate::dispatcher::Dispatcher;
use crate::host::LiveHost;
use crate::objects::Objects;
use crate::typing;

/// A signature that types, with as few of `values` as constants as it needs, where `variable` gave
/// `failure`.
///
/// Strings are tried after any failure, since one often picks between branches whose types
/// conflict. Ints take too many values for that, so they are only tried if a constant was asked for.
pub fn signature(
    dispatcher: &Bound<'_, Dispatcher>,
    variable: &Signature,
    values: &[Bound<'_, PyAny>],
    objects: &Objects,
    failure: &Diagnostic,
) -> Option<Signature> {
    let (py, restless) = (dispatcher.py(), FxHashSet::default());
    let target = dispatcher.get().settings(py).backend.target();
    let check = |signature: &Signature| {
        let host = LiveHost::new(dispatcher, objects.clone_ref(py), &restless);
        keelback_compiler::check(&host, host.entry(), signature, target)
    };
    let constant = |(value, ty): (&Bound<'_, PyAny>, &Type)| {
        let constant = typing::constant_type(value, &mut Objects::default()).ok();
        constant.filter(|constant| constant.stored() == *ty).unwrap_or_else(|| ty.clone())
    };
    let constants: Vec<Type> = values.iter().zip(&variable.params).map(constant).collect();
    let mut found =
        Signature { params: constants.iter().map(Type::widened).collect(), result: None };
    let refusal = match found == *variable {
        true => Some(Failure::Rejected(failure.clone())),
        false => check(&found).err(),
    };
    if let Some(refusal) = refusal {
        let wants_constant = matches!(refusal, Failure::Rejected(it) if it.wants_constant);
        (wants_constant && found.params != constants).then_some(())?;
        found.params = constants;
        check(&found).ok()?;
    }
    for (index, ty) in variable.params.iter().enumerate() {
        let constant = std::mem::replace(&mut found.params[index], ty.clone());
        if constant != *ty && (found == *variable || check(&found).is_err()) {
            found.params[index] = constant;
        }
    }
    Some(found)
}
