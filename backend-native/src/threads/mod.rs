//! Parallel loops. Each thread starts on its own share of the tasks, which keeps its data in its
//! cache from one loop to the next, and then takes from the others' shares.
//!
//! If tasks fail, the caller gets the error of the first in order, as it would on one thread: those
//! before it still run, and those after it are dropped or stopped at their next poll.

mod pool;

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use keelback_runtime::{Context, Environment, Heap, Stopped, Word};
use smallvec::SmallVec;

use crate::NativeHeap;
use crate::call::{self, Embedder};

pub(crate) type Task = unsafe extern "C" fn(*mut Context, *const Word, i64) -> bool;

static LIMIT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// How many threads this thread's loops use, or 0 for the limit.
    static WANTED: Cell<usize> = const { Cell::new(0) };
    static SEAT: Cell<usize> = const { Cell::new(0) };
}

/// The most threads that a loop can use.
pub fn limit() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    match LIMIT.load(Ordering::Relaxed) {
        0 => *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from)),
        limit => limit,
    }
}

pub fn set_limit(threads: usize) {
    LIMIT.store(threads, Ordering::Relaxed);
}

/// How many threads the calling thread's loops use.
pub fn count() -> usize {
    Some(WANTED.get()).filter(|&wanted| wanted > 0).unwrap_or_else(limit)
}

/// Says whether that many can be used.
pub fn set_count(threads: usize) -> bool {
    (1..=limit()).contains(&threads).then(|| WANTED.set(threads)).is_some()
}

/// The calling thread's number within the loop that it is running, or 0.
pub fn id() -> usize {
    SEAT.get()
}

/// What `Context::fork` points to.
///
/// # Safety
/// `context` is a running call's, and `task` can be run on `words` for each index below `tasks`.
pub(crate) unsafe extern "C" fn fork(
    context: *mut Context,
    task: Task,
    words: *const Word,
    tasks: i64,
) -> bool {
    let threads = count().min(tasks.max(0) as usize);
    // A loop within a loop, or beside another thread's, has no idle threads to gain from.
    let Some(pool) = (threads > 1).then(pool::acquire).flatten() else {
        // SAFETY: the caller's promise.
        return (0..tasks).all(|index| unsafe { task(context, words, index) });
    };
    let boundary = |seat: usize| tasks * seat as i64 / threads as i64;
    let shares = (0..threads)
        .map(|seat| Share { next: AtomicI64::new(boundary(seat)), end: boundary(seat + 1) });
    // SAFETY: the context is live, and its embedder is not otherwise used until this returns.
    let (arguments, caller) = unsafe { ((*context).arguments, Embedder::of(context)) };
    let job = Job {
        task,
        words: words.expose_provenance(),
        arguments,
        frame_bytes: caller.frame_bytes,
        threads: count(),
        shares: shares.collect(),
        last_wanted: AtomicI64::new(i64::MAX),
        changed: AtomicU64::new(0),
        spent: AtomicI64::new(0),
        failure: Mutex::new(None),
    };
    let caller = Cell::new(Some(caller));
    let with_caller = |work: &dyn Fn(&mut Embedder<'_>)| {
        let embedder = caller.take().expect("these calls do not nest");
        work(embedder);
        caller.set(Some(embedder));
    };
    pool.run(
        threads,
        &|seat| job.work(seat, None),
        || with_caller(&|caller| job.work(0, Some(caller.environment))),
        || with_caller(&|caller| job.relay_poll(caller.environment)),
    );

    // SAFETY: the context is live.
    unsafe {
        (*context).changed |= job.changed.into_inner();
        (*context).fuel -= job.spent.into_inner();
    }
    let Some(failure) = job.failure.into_inner().unwrap_or_else(PoisonError::into_inner) else {
        return true;
    };
    // SAFETY: the context is live. A failure sets the fields that are copied, as far as they matter.
    unsafe {
        caller.take().expect("it was put back").panic = failure.panic;
        let error = Context::ERROR as usize;
        let (from, to) = (failure.context.as_ptr().byte_add(error), context.byte_add(error));
        std::ptr::copy_nonoverlapping(from.cast::<u8>(), to.cast(), size_of::<Context>() - error);
    }
    false
}

struct Job {
    task: Task,
    words: usize,
    arguments: Word,
    frame_bytes: Word,
    threads: usize,
    shares: SmallVec<[Share; 8]>,
    /// The index of the first task that is known to have failed.
    last_wanted: AtomicI64,
    changed: AtomicU64,
    /// Fuel, which counts as the caller's, so that a loop of short parallel loops polls in time.
    spent: AtomicI64,
    failure: Mutex<Option<Box<Failure>>>,
}

#[repr(align(128))]
struct Share {
    next: AtomicI64,
    end: i64,
}

struct Failure {
    index: i64,
    context: MaybeUninit<Context>,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

/// Comes before every task, because the embedder's own reason to stop outranks theirs.
const INTERRUPTED: i64 = -1;

impl Job {
    fn work(&self, seat: usize, caller: Option<&mut dyn Environment>) {
        SEAT.set(seat);
        if seat > 0 {
            WANTED.set(self.threads);
        }
        let running = Cell::new(0);
        let mut seated = Seated { job: self, running: &running, caller };
        let mut embedder = Embedder::new(&mut seated, self.frame_bytes);
        let mut context = MaybeUninit::uninit();
        let pointer = call::prepare(&mut context, self.arguments, &mut embedder);
        let (later, earlier) = (&self.shares[seat..], &self.shares[..seat]);
        for share in later.iter().chain(earlier) {
            let claim = || Some(share.next.fetch_add(1, Ordering::Relaxed));
            while let Some(index) = claim().filter(|&index| index < share.end && self.wants(index))
            {
                running.set(index);
                // SAFETY: `fork`'s caller vouches for the task and its words, and waits for us.
                unsafe {
                    if !(self.task)(pointer, std::ptr::with_exposed_provenance(self.words), index) {
                        let panic = Embedder::of(pointer).panic.take();
                        self.fail(Failure {
                            index,
                            context: pointer.cast::<MaybeUninit<Context>>().read(),
                            panic,
                        });
                        (*pointer).payload_references = 0;
                    }
                }
            }
        }
        // SAFETY: `prepare` set them.
        let (changed, fuel) = unsafe { ((*pointer).changed, (*pointer).fuel) };
        self.spent.fetch_add(Context::FUEL_PER_POLL - fuel, Ordering::Relaxed);
        if changed != 0 {
            self.changed.store(1, Ordering::Relaxed);
        }
        if let Some(panic) = embedder.panic {
            self.fail(Failure { panic: Some(panic), ..stopped() });
        }
    }

    fn wants(&self, index: i64) -> bool {
        index < self.last_wanted.load(Ordering::Relaxed)
    }

    fn relay_poll(&self, caller: &mut dyn Environment) {
        if self.wants(INTERRUPTED) && caller.poll().is_err() {
            self.fail(stopped());
        }
    }

    #[cold]
    fn fail(&self, failure: Failure) {
        let mut first = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        self.last_wanted.fetch_min(failure.index, Ordering::Relaxed);
        let dropped = match &*first {
            Some(earlier) if earlier.index <= failure.index => Some(Box::new(failure)),
            _ => first.replace(Box::new(failure)),
        };
        let Some(context) = dropped.as_ref().map(|dropped| dropped.context.as_ptr()) else {
            return;
        };
        // SAFETY: the error that is dropped owns the words of its payload that the mask names.
        unsafe {
            let owned = (0..Context::PAYLOAD_WORDS)
                .filter(|word| (*context).payload_references >> word & 1 == 1);
            owned.for_each(|word| NativeHeap.release((*context).payload[word]));
        }
    }
}

/// The failure of a call that its environment has stopped, whose error is number 0.
fn stopped() -> Failure {
    Failure { index: INTERRUPTED, context: MaybeUninit::zeroed(), panic: None }
}

/// The environment of a task. Only the calling thread reaches the embedder's, to poll it.
struct Seated<'a, 'e> {
    job: &'a Job,
    running: &'a Cell<i64>,
    caller: Option<&'e mut dyn Environment>,
}

impl Environment for Seated<'_, '_> {
    fn write(&mut self, _: &str) -> Result<(), Stopped> {
        unreachable!("a loop that prints runs in order")
    }

    fn poll(&mut self) -> Result<(), Stopped> {
        self.caller.iter_mut().for_each(|caller| self.job.relay_poll(*caller));
        self.job.wants(self.running.get()).then_some(()).ok_or(Stopped)
    }

    fn thread_id(&mut self) -> usize {
        id()
    }

    fn thread_count(&mut self) -> usize {
        count()
    }
}
