//! The C function of a cfunc, which puts its arguments in words and hands them to [`enter`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use keelback_backend_native::{Error, Executable, Generator};
use keelback_ir::low::{Access, Arithmetic, Body, Builder, Function, Module, Op, Scalar, Ty};
use keelback_ir::{Kind, Site};
use keelback_runtime::{Heap, Word};
use keelback_types::{Prototype, Type};
use pyo3::prelude::*;

use super::closure::Callable;
use crate::environment::Gil;

const WORD: u32 = size_of::<Word>() as u32;
/// A pointer result has an owner before its address.
const RESULT_WORDS: u32 = 2;

/// Each type is `None`, a real number or a pointer. The code must not outlive `callable`.
pub fn generate(callable: &Callable, prototype: &Prototype) -> Result<Executable, Error> {
    let c_type = |ty: &Type| ty.leaves().last().map(|leaf| Ty::of(leaf.scalar));
    let result = c_type(&prototype.result);
    let mut body = Body::new(prototype.params.iter().filter_map(c_type), Vec::from_iter(result));
    let (region, mut params) = (body.entry, body.params().to_vec().into_iter());
    let mut code = Builder::new(&mut body, region, Site::CALLER);

    let bytes = (RESULT_WORDS + callable.argument_words as u32) * WORD;
    let words = code.value(Op::Slot { bytes }, &[], Ty::PTR);
    for (index, leaf) in (RESULT_WORDS..).zip(prototype.params.iter().flat_map(Type::leaves)) {
        let mut value =
            if leaf.is_reference { code.int(0) } else { params.next().expect("a leaf") };
        let mut change = |how, to| value = code.value(Op::Arithmetic(how), &[value], Ty::of(to));
        if leaf.scalar == Scalar::F32 {
            change(Arithmetic::Reinterpret, Scalar::U32);
        }
        if leaf.scalar.bytes() < WORD {
            change(Arithmetic::Convert, Scalar::I64);
        }
        let place = code.offset(words, index * WORD);
        code.push(Kind::Op(Op::Store(Access::Context)), &[place, value], []);
    }
    let [enter, callable] = [enter as *const (), ptr::from_ref(callable).cast()].map(|pointer| {
        let address = code.int(pointer.expose_provenance() as i64);
        code.value(Op::Arithmetic(Arithmetic::Convert), &[address], Ty::PTR)
    });
    let is_pointer = code.int((result == Some(Ty::PTR)).into());
    code.push(Kind::Op(Op::CallForeign), &[enter, callable, words, is_pointer], []);
    let place = code.offset(words, if result == Some(Ty::PTR) { WORD } else { 0 });
    let result = result.map(|ty| code.value(Op::Load(Access::Context), &[place], ty));
    code.push(Kind::Exit(region), result.as_slice(), []);

    let functions = [Function { name: "cfunc".into(), body }].into_iter().collect();
    let module =
        Module { functions, data: Default::default(), entry: keelback_ir::FuncId::from_u32(0) };
    Executable::compile(&module, Generator::Cranelift)
}

/// # Safety
/// `words` has room for a result, and then holds the arguments.
unsafe extern "C" fn enter(callable: &Callable, words: *mut Word, gives_pointer: Word) {
    let mut results = [0; RESULT_WORDS as usize];
    // SAFETY: the caller's promise. We own the result's reference.
    unsafe {
        let arguments = slice::from_raw_parts(words.add(results.len()), callable.argument_words);
        let call = AssertUnwindSafe(|| callable.call(arguments, &mut results, Gil::Unknown));
        match catch_unwind(call) {
            Ok(Ok(())) if gives_pointer != 0 => {
                keelback_backend_native::NativeHeap.release(results[0])
            }
            Ok(Ok(())) => {}
            failure => {
                results.fill(0);
                if let Ok(Err(error)) = failure {
                    Python::try_attach(|py| {
                        error.write_unraisable(py, Some(callable.source.bind(py)))
                    });
                }
            }
        }
        words.cast::<[Word; 2]>().write(results);
    }
}
