//! Runs an untrusted script under wasmtime, within limits of time and memory.
//!
//! The script is compiled and run in a child process, which holds nothing but a pipe to its parent.
//! The kernel bounds the child's memory and the parent kills it at the deadline, so the limits hold
//! in the compiler and in the host's routines just as in the guest.

mod child;
mod guest;
mod wire;

use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use child::Child;
use wire::Message;

/// Each covers compiling as well as running.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory_bytes: 512 << 20 }
    }
}

/// Each prints as what Python would write to standard error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It did not compile, raised an exception, or trapped.
    #[error("{report}")]
    Failed { class: String, report: String },
    #[error("TimeoutError: the script ran for more than {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("MemoryError: the script needs more than {} MiB", *.0 as f64 / f64::from(1 << 20))]
    Memory(u64),
    /// The caller's `write` failed, or the child could not be started.
    #[error("OSError: {0}")]
    Io(#[from] io::Error),
}

/// How long `write` may go without being called.
const IDLE: Duration = Duration::from_millis(50);

/// Runs `source`, which `path` only names in messages.
///
/// `write` is given what the script prints, as it comes, and an empty string now and then while it
/// prints nothing. An error from it stops the script.
///
/// This forks. If another thread is compiling at that moment, the child may wait for a lock that
/// it held, until the time runs out.
pub fn run(
    source: &str,
    path: &str,
    limits: Limits,
    write: &mut dyn FnMut(&str) -> io::Result<()>,
) -> Result<(), Error> {
    Running::start(source, path, limits)?.finish(write)
}

/// The two halves of [`run`], for a caller who holds a lock over the fork but not while waiting.
pub struct Running {
    child: Child,
    pipe: PipeReader,
    limits: Limits,
    started: Instant,
}

impl Running {
    pub fn start(source: &str, path: &str, limits: Limits) -> Result<Self, Error> {
        // Its index is then built once, and not in each child.
        keelback_compiler::library();
        let started = Instant::now();
        let (child, pipe) = Child::spawn(limits, |pipe| guest::run(source, path, pipe))?;
        Ok(Self { child, pipe, limits, started })
    }

    pub fn finish(mut self, write: &mut dyn FnMut(&str) -> io::Result<()>) -> Result<(), Error> {
        let mut received = Vec::new();
        loop {
            let has_ended = self.receive(&mut received)?;
            let (mut unread, mut printed) = (&received[..], String::new());
            let mut last = None;
            while let Some(message) = Message::decode(&mut unread) {
                match message {
                    Message::Output(text) => printed.push_str(&text),
                    other => last = Some(other),
                }
            }
            received.drain(..received.len() - unread.len());
            write(&printed)?;
            match last {
                Some(Message::Finished) => return Ok(()),
                Some(Message::Failed { class, report }) => {
                    return Err(Error::Failed { class, report });
                }
                Some(_) => return Err(Error::Memory(self.limits.memory_bytes)),
                None if has_ended => return Err(self.cause_of_death()),
                None => {}
            }
        }
    }

    /// Waits a little for more bytes. Says whether the child has ended.
    fn receive(&mut self, received: &mut Vec<u8>) -> Result<bool, Error> {
        let left = self.limits.time.checked_sub(self.started.elapsed());
        let wait = left.ok_or(Error::Timeout(self.limits.time))?.min(IDLE);
        let mut request =
            libc::pollfd { fd: self.pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: there is one request, and it outlives the call.
        if unsafe { libc::poll(&raw mut request, 1, wait.as_millis() as i32 + 1) } <= 0 {
            return Ok(false);
        }
        let mut buffer = [0; 1 << 16];
        match self.pipe.read(&mut buffer) {
            Ok(count) => {
                received.extend(&buffer[..count]);
                Ok(count == 0)
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    fn cause_of_death(self) -> Error {
        match self.child.end() {
            // How Rust answers an allocation that fails.
            Some(libc::SIGABRT) => Error::Memory(self.limits.memory_bytes),
            Some(libc::SIGALRM) => Error::Timeout(self.limits.time),
            signal => {
                let cause = signal.map_or(String::new(), |signal| format!(" on signal {signal}"));
                let report = format!("RuntimeError: the sandbox's process ended{cause}");
                Error::Failed { class: "RuntimeError".into(), report }
            }
        }
    }
}
