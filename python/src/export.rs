//! Stand-alone Wasm modules, for `keelback.export`.

use keelback_backend_wasm::{self as wasm, Export, Passed};
use keelback_compiler::{Compiled, Failure, Settings};
use keelback_runtime::Scalar;
use keelback_types::{ArrayType, DType, Order, Type};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rustc_hash::FxHashSet;

use crate::dispatcher::Dispatcher;
use crate::host::LiveHost;
use crate::objects::Objects;
use crate::package;

/// Each of `functions` is a name to export, a dispatcher and a signature.
#[pyfunction]
pub fn wasm_module<'py>(
    functions: Vec<(String, Bound<'py, Dispatcher>, Bound<'py, PyAny>)>,
) -> PyResult<Vec<u8>> {
    let programs =
        functions.iter().map(|(_, dispatcher, signature)| compile(dispatcher, signature));
    let programs = programs.collect::<PyResult<Vec<_>>>()?;
    let mut exports = Vec::new();
    for ((name, ..), Compiled { module, interface, .. }) in functions.iter().zip(&programs) {
        let refusal =
            |why: String| PyValueError::new_err(format!("`{name}` cannot be exported: {why}"));
        if let Some((_, ty)) = interface.globals.first() {
            return Err(refusal(format!(
                "it reads a global of type {ty}; pass that as an argument"
            )));
        }
        if interface.yields {
            return Err(refusal("it is a generator".into()));
        }
        let passed = |ty: &Type| {
            let mut words = Vec::new();
            describe(ty, &mut words).map(|()| words).ok_or_else(|| {
                refusal(format!("only numbers, arrays and tuples of those can cross, not {ty}"))
            })
        };
        let params = interface.params.iter().map(passed).collect::<PyResult<Vec<_>>>()?.concat();
        let class = |error: &Type| match error {
            Type::Record(exception) => exception.class.short_name().to_owned(),
            _ => String::new(),
        };
        let errors = interface.errors.values().map(class).collect();
        exports.push(Export {
            name,
            program: module,
            params,
            results: passed(&interface.result)?,
            errors,
        });
    }
    wasm::emit_standalone(&exports).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn compile(dispatcher: &Bound<'_, Dispatcher>, signature: &Bound<'_, PyAny>) -> PyResult<Compiled> {
    let (py, restless) = (dispatcher.py(), FxHashSet::default());
    let mut signature = dispatcher.get().complete(signature)?;
    signature.params = signature.params.iter().map(contiguous).collect();
    let host = LiveHost::new(dispatcher, Objects::default(), &restless);
    let verify = dispatcher.get().settings(py).verify;
    let settings = Settings { target: wasm::target(), track_changes: false, verify };
    let compiled =
        keelback_compiler::compile(&host, host.entry(), &signature, settings, &mut |_, _| {});
    host.finish().interruption.map_or(Ok(()), Err)?;
    compiled.map_err(|failure| match failure {
        Failure::Rejected(diagnostic) => package::typing_error(py, &diagnostic),
        Failure::Internal(problem) => package::internal_error(py, &problem),
    })
}

/// Callers pass no strides.
fn contiguous(ty: &Type) -> Type {
    match ty {
        Type::Array(array) if array.order == Order::Any => {
            Type::Array(ArrayType { order: Order::C, ..array.clone() })
        }
        _ => ty.map_inner(&mut contiguous),
    }
}

fn describe(ty: &Type, words: &mut Vec<Passed>) -> Option<()> {
    match ty {
        _ if *ty == Type::NONE => {}
        Type::Number(number) if number.dtype != DType::FLOAT16 => {
            ty.for_each_leaf(&mut |leaf| words.push(Passed::Scalar(leaf.scalar)));
        }
        Type::Tuple(items) => items.iter().try_for_each(|item| describe(item, words))?,
        Type::Array(_) => ty.for_each_leaf(&mut |leaf| {
            words.push(if leaf.is_reference { Passed::Owner } else { Passed::Scalar(Scalar::I32) });
        }),
        _ => return None,
    }
    Some(())
}
