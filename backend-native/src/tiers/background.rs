//! The one thread on which LLVM compiles while programs run. It lives only while it has work.
//!
//! `fork` waits for the current job and for the thread's end, so a child inherits no lock of LLVM's
//! and the process is not seen as threaded. Both processes keep the queue, and [`resume`] it.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, JoinHandle};

/// LLVM recurses along chains of values.
const STACK_BYTES: usize = 64 << 20;

static STATE: Mutex<State> = Mutex::new(State {
    queue: VecDeque::new(),
    thread: None,
    is_running: false,
    is_storing: false,
    forks: 0,
});
static STOPPED: Condvar = Condvar::new();
/// Whether a `fork` has left jobs with no thread.
static IS_STALLED: AtomicBool = AtomicBool::new(false);

thread_local!(static DURING_FORK: Cell<Option<Guard>> = const { Cell::new(None) });

pub(super) struct Job {
    pub work: Box<dyn FnOnce() + Send>,
    /// Whether it writes to the cache.
    pub outlasts_process: bool,
}

struct State {
    queue: VecDeque<Job>,
    thread: Option<JoinHandle<()>>,
    is_running: bool,
    /// Whether the current job outlasts the process.
    is_storing: bool,
    /// How many threads are waiting to fork.
    forks: usize,
}

type Guard = MutexGuard<'static, State>;

/// Waits until every job is done.
pub fn settle() {
    let mut state = lock();
    start(&mut state);
    drop(until_stopped(state));
}

/// Drops the jobs that only this process would gain from, and waits for any others.
pub fn finish() {
    let mut state = lock();
    state.queue.retain(|job| job.outlasts_process);
    if state.is_storing || !state.queue.is_empty() {
        drop(state);
        settle();
    }
}

pub(super) fn submit(job: Job) {
    static REGISTER: Once = Once::new();
    // SAFETY: the handlers take and give back our own lock, and the child's does nothing more.
    REGISTER.call_once(|| unsafe {
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork));
    });
    let mut state = lock();
    state.queue.push_back(job);
    start(&mut state);
}

#[inline]
pub(super) fn resume() {
    if IS_STALLED.load(Relaxed) {
        start(&mut lock());
    }
}

/// If no thread can be started, the jobs wait for the next attempt.
fn start(state: &mut State) {
    if state.is_running || state.forks > 0 || state.queue.is_empty() {
        return;
    }
    IS_STALLED.store(false, Relaxed);
    join(state);
    let builder = thread::Builder::new().name("keelback-llvm".into()).stack_size(STACK_BYTES);
    state.thread = builder.spawn(serve).ok();
    state.is_running = state.thread.is_some();
}

fn serve() {
    let mut state = lock();
    while state.forks == 0
        && let Some(job) = state.queue.pop_front()
    {
        state.is_storing = job.outlasts_process;
        drop(state);
        _ = catch_unwind(AssertUnwindSafe(job.work));
        state = lock();
    }
    (state.is_running, state.is_storing) = (false, false);
    STOPPED.notify_all();
}

extern "C" fn before_fork() {
    let mut state = lock();
    state.forks += 1;
    DURING_FORK.set(Some(until_stopped(state)));
}

extern "C" fn after_fork() {
    if let Some(mut state) = DURING_FORK.take() {
        state.forks -= 1;
        IS_STALLED.store(!state.queue.is_empty(), Relaxed);
    }
}

fn until_stopped(state: Guard) -> Guard {
    let waited = STOPPED.wait_while(state, |state| state.is_running);
    let mut state = waited.unwrap_or_else(PoisonError::into_inner);
    join(&mut state);
    state
}

/// The thread must have stopped serving.
fn join(state: &mut State) {
    _ = state.thread.take().map(JoinHandle::join);
}

fn lock() -> Guard {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}
