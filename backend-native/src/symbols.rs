//! The names by which machine code refers to things outside its image.

use std::ffi::CString;
use std::sync::{LazyLock, Mutex, PoisonError};

use keelback_ir::low::{DataId, Module};
use keelback_runtime::Routine;
use rustc_hash::{FxHashMap, FxHashSet};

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

const DATA: &str = "data.";

pub fn data(id: DataId) -> String {
    format!("{DATA}{}", id.as_u32())
}

/// Any name that is not ours is the C library's: generators introduce calls such as `memset`.
pub fn address(name: &str, module: &Module) -> Option<usize> {
    static ROUTINES: LazyLock<FxHashMap<String, Callee>> =
        LazyLock::new(|| Routine::all().map(|each| (routine(each), Callee::new(each))).collect());

    let address = match name {
        ALLOCATE => heap::allocate as *const (),
        RETAIN => heap::retain as *const (),
        RELEASE => heap::release as *const (),
        INVOKE => call::invoke as *const (),
        _ if let Some(id) = name.strip_prefix(DATA) => {
            lasting(module.data.get(DataId::from_u32(id.parse().ok()?))?).as_ptr().cast()
        }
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

/// The process's one copy of some data, aligned to 16 bytes. It is never freed, because nothing
/// counts pointers to it: a constant string in a container may outlive the code that stored it.
fn lasting(bytes: &[u8]) -> &'static [u8] {
    static KNOWN: LazyLock<Mutex<FxHashSet<&[u8]>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.get(bytes).copied().unwrap_or_else(|| {
        let room = vec![0; bytes.len() + 16].leak();
        let start = room.as_ptr().align_offset(16);
        let copy = &mut room[start..start + bytes.len()];
        copy.copy_from_slice(bytes);
        known.insert(copy);
        copy
    })
}
