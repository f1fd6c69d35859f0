//! What only native code has: C functions, threads, foreign blocks and LLVM's vectorizer.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use keelback_backend_native::{
    Error, Executable, Generator, NativeHeap, assembly, llvm_ir, target,
};
use keelback_ir::low::{Arithmetic, Atomic, Binary, Kind, Op, Routine, Scalar, Ty, Word};
use keelback_runtime::{Environment, Heap, Stopped, header};

use crate::build::{Shorthand, module};
use crate::calls::descent;
use crate::machine::{Log, native_heap_turn, on_native_backends};

const GENERATORS: [Generator; 2] = [Generator::Llvm, Generator::Cranelift];

fn call(code: &Executable, arguments: &[Word], environment: &mut dyn Environment) -> Word {
    let mut result = 0;
    // SAFETY: each test passes what its module expects, and has at most one result.
    assert!(unsafe {
        code.call(&mut MaybeUninit::uninit(), arguments.as_ptr(), &mut result, environment)
    });
    result
}

#[test]
fn c_functions_get_narrow_integers_extended() {
    extern "C" fn sum(signed: i32, unsigned: i32, flag: i32, float: f64) -> f64 {
        f64::from(signed + unsigned + flag) + float
    }
    let params = [Scalar::Ptr, Scalar::I8, Scalar::U16, Scalar::Bool, Scalar::F64].map(Ty::of);
    let module = module([], &params, |b, _, args| vec![b.value(Op::CallForeign, args, Ty::F64)]);
    on_native_backends(&module, |machine| {
        let arguments = [sum as *const () as Word, -5i64 as Word, 60_000, 1, 0.5f64.to_bits()];
        assert_eq!(machine.call(&arguments), [59_996.5f64.to_bits()]);
    });
}

#[test]
fn recursion_fits_the_stack_of_any_thread() {
    for generator in GENERATORS {
        let code = Executable::compile(&descent(5000), generator).unwrap();
        let depths = [64 << 10, 16 << 20].map(|size| {
            thread::scope(|scope| {
                let descend = || call(&code, &[1 << 40], &mut Log::default());
                thread::Builder::new()
                    .stack_size(size)
                    .spawn_scoped(scope, descend)
                    .unwrap()
                    .join()
                    .unwrap()
            })
        });
        assert!(depths[0] > 0 && depths[1] > 3000, "{depths:?}");
    }
}

#[test]
fn threads_share_blocks_and_lose_no_update() {
    let module = module([], &[Ty::PTR], |b, _, args| {
        let (start, stop, one) = (b.int(0), b.int(20_000), b.constant(Ty::F64, 1f64.to_bits()));
        let body = b.nested(&[Ty::I64], |b, _| {
            b.effect(Op::Retain, args);
            let total = b.offset(args[0], header::PAYLOAD);
            b.value(Op::Atomic(Atomic::Add), &[total, one], Ty::F64);
            b.effect(Op::Release, args);
            b.repeat(&[]);
        });
        b.push(Kind::For(body), &[start, stop], []);
        vec![]
    });
    for generator in GENERATORS {
        let code = Executable::compile(&module, generator).unwrap();
        let (_turn, mut heap) = (native_heap_turn(), NativeHeap);
        let before = NativeHeap::live_blocks();
        let block = thread::spawn(move || heap.allocate(8, 0, 0).unwrap()).join().unwrap();
        let total = (block + Word::from(header::PAYLOAD)) as *mut f64;
        // SAFETY: the block is live until it is released here, and the threads have ended by then.
        unsafe {
            *total = 0.0;
            thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| call(&code, &[block], &mut Log::default()));
                }
            });
            assert_eq!((*total, NativeHeap::live_blocks()), (80_000.0, before + 1));
            heap.release(block);
        }
        assert_eq!(NativeHeap::live_blocks(), before);
    }
}

#[test]
fn a_foreign_block_is_finalized_once_by_its_last_holder() {
    static FINALIZED: AtomicU64 = AtomicU64::new(0);
    let (_turn, mut heap) = (native_heap_turn(), NativeHeap);
    let before = NativeHeap::live_blocks();
    // SAFETY: each block is used while it has an owner, and the finalizer is safe.
    unsafe {
        let foreign =
            NativeHeap::foreign(|data| _ = FINALIZED.fetch_add(data, Ordering::Relaxed), 7)
                .unwrap();
        let holder = heap.allocate(8, 1, 8).unwrap();
        *((holder + Word::from(header::PAYLOAD)) as *mut Word) = foreign;
        assert_eq!(
            [foreign, holder, 0].map(|block| NativeHeap::foreign_data(block)),
            [Some(7), None, None]
        );
        heap.retain(foreign);
        heap.release(foreign);
        assert_eq!(FINALIZED.load(Ordering::Relaxed), 0);
        heap.release(holder);

        let reused = heap.allocate(8, 0, 0).unwrap();
        assert_eq!(NativeHeap::foreign_data(reused), None);
        heap.release(reused);
    }
    assert_eq!((FINALIZED.load(Ordering::Relaxed), NativeHeap::live_blocks()), (7, before));
}

#[test]
fn larger_payloads_start_on_a_cache_line() {
    let (_turn, mut heap) = (native_heap_turn(), NativeHeap);
    for block in [256, 272, 1000, 5000, 1 << 20].map(|size| heap.allocate(size, 0, 0).unwrap()) {
        assert_eq!((block + Word::from(header::PAYLOAD)) % 64, 0);
        // SAFETY: the block is ours.
        unsafe { heap.release(block) };
    }
}

#[test]
fn a_panic_in_a_routine_reaches_the_caller() {
    struct Broken;
    impl Environment for Broken {
        fn write(&mut self, _: &str) -> Result<(), Stopped> {
            Ok(())
        }

        fn poll(&mut self) -> Result<(), Stopped> {
            panic!("broken")
        }
    }
    let module = module([], &[], |b, context, _| {
        let poll = Op::Invoke(Routine::named("poll").unwrap());
        vec![b.value(poll, &[context, context], Ty::of(Scalar::U64))]
    });
    for generator in GENERATORS {
        let code = Executable::compile(&module, generator).unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| call(&code, &[], &mut Broken))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"broken"));
    }
}

#[test]
fn an_illegal_module_is_refused() {
    let module = module([], &[], |b, _, _| vec![b.value(Op::Context, &[], Ty::PTR)]);
    for generator in GENERATORS {
        assert!(matches!(Executable::compile(&module, generator), Err(Error::Illegal(_))));
    }
}

#[test]
fn llvm_vectorizes_at_full_width_despite_assumptions() {
    let module = module([], &[Ty::PTR, Ty::PTR, Ty::I64], |b, _, args| {
        let (zero, size) = (b.int(0), b.int(8));
        let body = b.nested(&[Ty::I64], |b, index| {
            let assume = Op::Arithmetic(Arithmetic::Assume { min: 0, max: 1 << 40 });
            let index = b.value(assume, index, Ty::I64);
            let bytes = b.binary(Binary::MulExact, index, size);
            let [to, from] =
                [0, 1].map(|array| b.value(Op::Offset, &[args[array], bytes], Ty::PTR));
            let neighbours = [0, 16].map(|offset| b.load(from, offset, Ty::F64));
            let sum = b.binary(Binary::Add, neighbours[0], neighbours[1]);
            b.store(to, 0, sum);
            b.repeat(&[]);
        });
        b.push(Kind::For(body), &[zero, args[2]], []);
        vec![]
    });
    let text = llvm_ir(&module).unwrap();
    assert!(text.contains(&format!("fadd <{} x double>", target().vector_bytes / 8)), "{text}");
    assert!(assembly(&module).unwrap().contains("addpd"));
}
