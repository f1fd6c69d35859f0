//! A forked process, confined to its limits and to one pipe.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs, thread};

use crate::Limits;
use crate::wire::Message;

/// The compiler's stack, whatever the calling thread's is. Only touched pages cost memory.
const STACK_BYTES: usize = 64 << 20;

/// It is killed when this is dropped.
pub struct Child(libc::pid_t);

impl Child {
    /// Runs `work` in a new process, and then sends the message that it gives.
    pub fn spawn(
        limits: Limits,
        work: impl FnOnce(&mut PipeWriter) -> Message + Send,
    ) -> io::Result<(Self, PipeReader)> {
        let (reader, mut writer) = io::pipe()?;
        // SAFETY: the child never returns to the caller's code. It allocates and starts a thread,
        // both of which the C library makes ready after a fork.
        match unsafe { libc::fork() } {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            id => return Ok((Self(id), reader)),
        }
        _ = catch_unwind(AssertUnwindSafe(|| {
            let failed = |class: &str, reason: &dyn std::fmt::Display| Message::Failed {
                class: class.into(),
                report: format!("{class}: {reason}"),
            };
            let outcome = confine(limits, &writer).and_then(|()| {
                thread::scope(|scope| {
                    let builder = thread::Builder::new().stack_size(STACK_BYTES);
                    Ok(builder.spawn_scoped(scope, || work(&mut writer))?.join())
                })
            });
            let message = match outcome {
                Ok(Ok(message)) => message,
                Ok(Err(_)) => failed("InternalError", &"the sandbox panicked"),
                Err(error) => failed("OSError", &error),
            };
            writer.write_all(&message.encode())
        }));
        // SAFETY: it runs none of the parent's exit handlers.
        unsafe { libc::_exit(0) }
    }

    /// Waits for a child that has closed its pipe. Gives the signal that ended it, if one did.
    pub fn end(self) -> Option<i32> {
        let status = std::mem::ManuallyDrop::new(self).wait();
        libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status))
    }

    fn wait(&self) -> i32 {
        let mut status = 0;
        // SAFETY: it only writes to `status`.
        while unsafe { libc::waitpid(self.0, &raw mut status, 0) } == -1
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
        status
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // SAFETY: the process has not been waited for, so the id is still its own.
        unsafe { libc::kill(self.0, libc::SIGKILL) };
        self.wait();
    }
}

fn confine(limits: Limits, pipe: &PipeWriter) -> io::Result<()> {
    // What was inherited is not the script's, and nor are stacks, which have limits of their own.
    let exempt = writable_bytes()? + (STACK_BYTES + keelback_backend_wasm::STACK_BYTES) as u64;
    for (resource, most) in [
        (libc::RLIMIT_DATA, exempt.saturating_add(limits.memory_bytes)),
        (libc::RLIMIT_CORE, 0),
        (libc::RLIMIT_FSIZE, 0),
    ] {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls only use `limit`.
        check(unsafe {
            libc::getrlimit(resource, &raw mut limit);
            let most = most.min(limit.rlim_cur);
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most })
        })?;
    }
    let own = pipe.as_raw_fd() as u32;
    // SAFETY: nothing in this process will use the parent's handlers or descriptors again.
    unsafe {
        (1..libc::SIGSYS).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&raw mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const none, std::ptr::null_mut());
        // In case the parent is gone, or stuck, by the deadline.
        libc::alarm(limits.time.as_secs().saturating_add(1).try_into().unwrap_or(u32::MAX));
        for (first, end) in [(0, own), (own + 1, u32::MAX)] {
            if first < end {
                check(libc::syscall(libc::SYS_close_range, first, end - 1, 0) as i32)?;
            }
        }
    }
    Ok(())
}

/// What the kernel counts against `RLIMIT_DATA` so far.
fn writable_bytes() -> io::Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmData:"));
    let kib = line.and_then(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    Ok(kib.ok_or(io::ErrorKind::InvalidData)? << 10)
}

fn check(status: i32) -> io::Result<()> {
    if status == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
