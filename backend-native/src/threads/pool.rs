//! The one pool of worker threads. They spin briefly between jobs, and then sleep.
//!
//! The caller never waits for a worker to start: it does the work itself if none turns up. A forked
//! child has none of the threads, so it starts a new pool.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, Once, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Long enough to bridge the Python between one parallel call and the next.
const SPIN: Duration = Duration::from_micros(100);
const BETWEEN_POLLS: Duration = Duration::from_millis(5);
const STACK_BYTES: usize = 8 << 20;

static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());

#[derive(Default)]
struct Pool {
    is_taken: AtomicBool,
    workers: Mutex<Vec<Thread>>,
    offer: Offer,
    /// The caller, while it sleeps until the workers have finished.
    waiting: Mutex<Option<Thread>>,
}

/// What spinning threads read. It has a cache line to itself, so that other writes stay cheap.
#[derive(Default)]
#[repr(align(128))]
struct Offer {
    /// Counts jobs, so that workers notice a new one.
    jobs: AtomicUsize,
    /// Null once the job takes no more workers.
    job: AtomicPtr<Job<'static>>,
    /// The workers that may be using `job`.
    busy: AtomicUsize,
    has_waiter: AtomicBool,
}

struct Job<'a> {
    threads: usize,
    work: &'a (dyn Fn(usize) + Sync),
}

/// The sole use of the pool.
pub(super) struct Lease(&'static Pool);

/// `None` if the pool is in use.
pub(super) fn acquire() -> Option<Lease> {
    if POOL.load(SeqCst).is_null() {
        extern "C" fn forget_pool() {
            POOL.store(std::ptr::null_mut(), SeqCst);
        }
        static REGISTER: Once = Once::new();
        // SAFETY: the handler only stores to an atomic.
        REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(forget_pool)) });
        _ = POOL.compare_exchange(std::ptr::null_mut(), Box::leak(Box::default()), SeqCst, SeqCst);
    }
    // SAFETY: pools are never freed, and only a fork, which this thread is not in, clears it.
    let pool = unsafe { &*POOL.load(SeqCst) };
    (!pool.is_taken.swap(true, SeqCst)).then(|| Lease(pool))
}

impl Lease {
    /// Offers `work` to the workers numbered from 1 to below `threads` while `own` runs, and calls
    /// `meanwhile` now and then until those that took it have finished.
    pub fn run(
        self,
        threads: usize,
        work: &(dyn Fn(usize) + Sync),
        own: impl FnOnce(),
        meanwhile: impl Fn(),
    ) {
        let (pool, job) = (self.0, Job { threads, work });
        pool.offer.job.store((&raw const job).cast_mut().cast(), SeqCst);
        pool.offer.jobs.fetch_add(1, SeqCst);
        pool.wake(threads - 1);
        own();
        pool.offer.job.store(std::ptr::null_mut(), SeqCst);
        let is_done = || pool.offer.busy.load(SeqCst) == 0;
        if !spin_until(is_done) {
            *pool.waiting.lock().unwrap_or_else(PoisonError::into_inner) = Some(thread::current());
            pool.offer.has_waiter.store(true, SeqCst);
            while !is_done() {
                thread::park_timeout(BETWEEN_POLLS);
                meanwhile();
            }
            pool.offer.has_waiter.store(false, SeqCst);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.is_taken.store(false, SeqCst);
    }
}

impl Pool {
    /// If a thread cannot be started, the others do its share.
    fn wake(&'static self, count: usize) {
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        workers.iter().take(count).for_each(Thread::unpark);
        for seat in workers.len() + 1..=count {
            let builder =
                thread::Builder::new().name(format!("keelback-{seat}")).stack_size(STACK_BYTES);
            let Ok(worker) = builder.spawn(move || self.serve(seat)) else { return };
            workers.push(worker.thread().clone());
        }
    }

    fn serve(&self, seat: usize) {
        let mut seen = 0;
        loop {
            let is_new = || self.offer.jobs.load(SeqCst) != seen;
            if !spin_until(is_new) {
                thread::park();
            }
            seen = self.offer.jobs.load(SeqCst);
            self.offer.busy.fetch_add(1, SeqCst);
            // SAFETY: the caller clears `job` and then waits for `busy` to be 0 before it drops it.
            let job = unsafe { self.offer.job.load(SeqCst).as_ref() };
            if let Some(job) = job.filter(|job| seat < job.threads) {
                (job.work)(seat);
            }
            if self.offer.busy.fetch_sub(1, SeqCst) == 1 && self.offer.has_waiter.load(SeqCst) {
                self.waiting
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .iter()
                    .for_each(Thread::unpark);
            }
        }
    }
}

fn spin_until(condition: impl Fn() -> bool) -> bool {
    let mut started = None;
    loop {
        for _ in 0..64 {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        if started.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return false;
        }
    }
}
