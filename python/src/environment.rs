//! What running code asks of the interpreter.

use std::time::{Duration, Instant};

use keelback_backend_native::Spared;
use keelback_backend_native::threads;
use keelback_runtime::random::Stream;
use keelback_runtime::{Clock, Environment, Heap, Stopped, Text, Word};
use keelback_types::typed::{Action, Callback};
use pyo3::prelude::*;

use crate::callbacks::Request;
use crate::foreign::closure::Callable;
use crate::objects::Objects;
use crate::streams::Streams;
use crate::{marshal, package};

/// How a call treats the GIL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gil {
    /// Held throughout, because other threads could see or change what the call works on.
    Held,
    /// Offered to other threads now and then.
    Shared,
    Released,
    /// C made the call. It cannot be told of a signal, and may be what the GIL's holder waits for.
    Unknown,
}

/// Taking the GIL from a busy thread costs a switch interval of 5 ms, so it must be rare.
const BETWEEN_TURNS: Duration = Duration::from_millis(50);

pub struct Interpreter<'a> {
    callbacks: &'a [Callback],
    objects: &'a Objects,
    pub gil: Gil,
    last_turn: Option<Instant>,
    /// Only the main thread handles signals.
    is_main_thread: Option<bool>,
    streams: Streams,
    /// If the call has objects that Python can change, what signal handlers have taken out of them.
    pub spared: Option<Spared>,
    /// Why the call was stopped.
    pub error: Option<Box<PyErr>>,
}

impl<'a> Interpreter<'a> {
    #[inline]
    pub fn new(
        gil: Gil,
        streams: Streams,
        callbacks: &'a [Callback],
        objects: &'a Objects,
    ) -> Self {
        Self {
            callbacks,
            objects,
            gil,
            last_turn: None,
            is_main_thread: None,
            streams,
            spared: None,
            error: None,
        }
    }

    fn attempt(
        &mut self,
        action: impl FnOnce(&mut Self, Python<'_>) -> PyResult<()>,
    ) -> Result<(), Stopped> {
        // A daemon thread may outlive the interpreter.
        let outcome = Python::try_attach(|py| {
            self.streams.settle(py);
            action(self, py)
        })
        .ok_or(Stopped)?;
        outcome.map_err(|error| {
            self.error = Some(Box::new(error));
            Stopped
        })
    }

    /// As in `print`, nothing happens if `sys.stdout` is `None`.
    fn with_stdout(
        &mut self,
        action: impl FnOnce(Bound<'_, PyAny>) -> PyResult<()>,
    ) -> Result<(), Stopped> {
        self.attempt(|_, py| match package::find(py, "sys.stdout")? {
            stdout if stdout.is_none() => Ok(()),
            stdout => action(stdout),
        })
    }

    fn is_turn_due(&mut self) -> bool {
        self.last_turn.get_or_insert_with(Instant::now);
        self.last_turn.take_if(|last| last.elapsed() >= BETWEEN_TURNS).is_some()
    }
}

impl Environment for Interpreter<'_> {
    fn call_back(
        &mut self,
        index: usize,
        block: &mut [u8],
        guest: Option<&mut dyn Heap>,
    ) -> Result<(), Stopped> {
        if let Action::Invoke { function } = self.callbacks[index].action {
            // SAFETY: compiled code passes the block that the callback describes.
            return unsafe { Callable::invoke(block, function, self.gil) }.map_err(|error| {
                self.error = Some(error);
                Stopped
            });
        }
        self.attempt(|this, py| {
            let (callback, error) = (&this.callbacks[index], this.error.as_deref());
            // SAFETY: compiled code passes the block that the callback describes.
            unsafe { Request { py, callback, objects: this.objects, error }.serve(block, guest) }
                .map_err(|error| *error)
        })
    }

    fn write(&mut self, text: &str) -> Result<(), Stopped> {
        self.with_stdout(|stdout| stdout.call_method1("write", (text,)).map(drop))
    }

    fn write_any(&mut self, text: Text<'_>) -> Result<(), Stopped> {
        self.with_stdout(|stdout| {
            stdout.call_method1("write", (marshal::text::string(stdout.py(), text)?,)).map(drop)
        })
    }

    fn flush(&mut self) -> Result<(), Stopped> {
        self.with_stdout(|stdout| stdout.call_method0("flush").map(drop))
    }

    fn show(&mut self, shape: &[u64], values: &[f64]) -> Result<(), Stopped> {
        self.attempt(|_, py| {
            let array = py.import("numpy")?.call_method1("reshape", (values, shape))?;
            py.import("keelback.drawing")?.call_method1("show", (array,)).map(drop)
        })
    }

    fn now(&mut self, clock: Clock) -> Option<i64> {
        let id = match clock {
            Clock::Wall => libc::CLOCK_REALTIME,
            Clock::Monotonic => libc::CLOCK_MONOTONIC,
            Clock::Process => libc::CLOCK_PROCESS_CPUTIME_ID,
        };
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only writes to `time`.
        let status = unsafe { libc::clock_gettime(id, &raw mut time) };
        (status == 0).then(|| time.tv_sec * 1_000_000_000 + time.tv_nsec)
    }

    fn thread_id(&mut self) -> usize {
        threads::id()
    }

    fn thread_count(&mut self) -> usize {
        threads::count()
    }

    fn set_thread_count(&mut self, count: usize) -> bool {
        threads::set_count(count)
    }

    fn stream(&mut self, handle: Word) -> Option<Stream<'_>> {
        self.streams.get(handle)
    }

    fn entropy(&mut self, words: &mut [u32]) -> bool {
        // SAFETY: it writes no more than the size that it is given.
        unsafe { libc::getentropy(words.as_mut_ptr().cast(), size_of_val(words)) == 0 }
    }

    fn poll(&mut self) -> Result<(), Stopped> {
        if self.gil == Gil::Unknown
            || self.gil == Gil::Released
                && (self.is_main_thread == Some(false) || !self.is_turn_due())
        {
            return Ok(());
        }
        self.attempt(|this, py| {
            // First, so that the Python code below is not what a signal interrupts.
            match &mut this.spared {
                Some(spared) => spared.during(|| py.check_signals())?,
                None => py.check_signals()?,
            }
            let gil = this.gil;
            match gil {
                Gil::Shared if this.is_turn_due() => py.detach(|| ()),
                Gil::Released if this.is_main_thread.is_none() => {
                    let main = package::find(py, "threading.main_thread")?.call0()?;
                    let this_thread = package::find(py, "threading.get_ident")?.call0()?;
                    this.is_main_thread = Some(main.getattr("ident")?.eq(this_thread)?);
                }
                _ => {}
            }
            Ok(())
        })
    }
}
