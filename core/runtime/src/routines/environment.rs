//! Routines that reach the embedder. Each returns false if the call must stop.

use crate::routine::routines;
use crate::{Clock, Environment, Text, format};

routines! {
    fn poll(environment: &mut dyn Environment) -> bool {
        environment.poll().is_ok()
    }

    /// Gives -1, rather than false, if the environment has no such clock.
    fn read_clock(environment: &mut dyn Environment, clock: u8) -> i64 {
        let clocks = [Clock::Wall, Clock::Monotonic, Clock::Process];
        clocks.get(usize::from(clock)).and_then(|&clock| environment.now(clock)).unwrap_or(-1)
    }

    fn write(environment: &mut dyn Environment, utf8: &[u8]) -> bool {
        environment.write(&String::from_utf8_lossy(utf8)).is_ok()
    }

    fn write_text(environment: &mut dyn Environment, text: Text<'_>, as_repr: bool) -> bool {
        let text = text.to_string_lossy();
        environment.write(&if as_repr { format::quoted(&text) } else { text }).is_ok()
    }

    fn flush(environment: &mut dyn Environment) -> bool {
        environment.flush().is_ok()
    }

    fn write_quoted(environment: &mut dyn Environment, utf8: &[u8]) -> bool {
        environment.write(&format::quoted(&String::from_utf8_lossy(utf8))).is_ok()
    }

    fn write_integer(environment: &mut dyn Environment, high: i64, low: u64) -> bool {
        environment.write(&super::integers::wide(high, low).to_string()).is_ok()
    }

    fn write_float(environment: &mut dyn Environment, x: f64, bytes: u8) -> bool {
        environment.write(&format::float(x, bytes)).is_ok()
    }

    fn write_complex(
        environment: &mut dyn Environment,
        real: f64,
        imag: f64,
        bytes: u8,
        is_alone: bool,
    ) -> bool {
        environment.write(&format::complex(real, imag, bytes, is_alone)).is_ok()
    }
}
