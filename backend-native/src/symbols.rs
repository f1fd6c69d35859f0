//! The names by which machine code refers to things outside its image.

use std::ffi::CString;
use std::sync::LazyLock;

use keelback_runtime::Routine;
use rustc_hash::FxHashMap;

use crate::call::{self, Callee};
use crate::heap;

/// `(bytes: i64, zeroed: i32, references: i32, stride: i32) -> ptr`
pub const ALLOCATE: &str = "keelback.allocate";
/// `(block: ptr)`
pub const RETAIN: &str = "keelback.retain";
/// `(block: ptr)`
pub const RELEASE: &str = "keelback.release";
/// `(routine: ptr, context: ptr, words: ptr) -> i64`, where `routine` is the address of a
/// [`routine`] symbol.
pub const INVOKE: &str = "keelback.invoke";

pub fn routine(routine: Routine) -> String {
    format!("routine.{}", routine.name)
}

/// Any name that is not ours is the C library's: generators introduce calls such as `memset`.
pub fn address(name: &str) -> Option<usize> {
    static ROUTINES: LazyLock<FxHashMap<String, Callee>> =
        LazyLock::new(|| Routine::all().map(|each| (routine(each), Callee::new(each))).collect());

    let address = match name {
        ALLOCATE => heap::allocate as *const (),
        RETAIN => heap::retain as *const (),
        RELEASE => heap::release as *const (),
        INVOKE => call::invoke as *const (),
        _ => match ROUTINES.get(name) {
            Some(callee) => std::ptr::from_ref(callee).cast(),
            None => {
                let name = CString::new(name).ok()?;
                // SAFETY: `name` ends with a NUL, and looking a symbol up has no other condition.
                unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.cast_const().cast()
            }
        },
    };
    (!address.is_null()).then(|| address.expose_provenance())
}
