//! Routines that reach the embedder. Each returns false if the call must stop.

use crate::routine::routines;
use crate::{Clock, Environment, Text};

routines! {
    fn call_back(environment: &mut dyn Environment, guest: Option<&mut dyn crate::Heap>, index: i64, block: &mut [u8]) -> bool {
        environment.call_back(index as usize, block, guest).is_ok()
    }

    fn thread_id(environment: &mut dyn Environment) -> i64 {
        environment.thread_id() as i64
    }

    fn thread_count(environment: &mut dyn Environment) -> i64 {
        environment.thread_count() as i64
    }

    fn set_thread_count(environment: &mut dyn Environment, count: i64) -> bool {
        usize::try_from(count).is_ok_and(|count| environment.set_thread_count(count))
    }

    fn poll(environment: &mut dyn Environment) -> bool {
        environment.poll().is_ok()
    }

    /// Gives -1, rather than false, if the environment has no such clock.
    fn read_clock(environment: &mut dyn Environment, clock: u8) -> i64 {
        let clocks = [Clock::Wall, Clock::Monotonic, Clock::Process];
        clocks.get(usize::from(clock)).and_then(|&clock| environment.now(clock)).unwrap_or(-1)
    }

    fn write(environment: &mut dyn Environment, text: Text<'_>) -> bool {
        environment.write_any(text).is_ok()
    }

    fn show(environment: &mut dyn Environment, shape: &[u64], values: &[f64]) -> bool {
        let size = shape.iter().try_fold(1_u64, |size, &length| size.checked_mul(length));
        matches!(shape, [_] | [_, _] | [_, _, 3])
            && size == Some(values.len() as u64)
            && environment.show(shape, values).is_ok()
    }

    fn entropy(environment: &mut dyn Environment, words: &mut [u32]) -> bool {
        environment.entropy(words)
    }

    fn flush(environment: &mut dyn Environment) -> bool {
        environment.flush().is_ok()
    }
}
