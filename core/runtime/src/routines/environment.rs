//! Routines that reach the embedder. Each returns false if the call must stop.

use crate::routine::routines;
use crate::{Environment, Text, format};

routines! {
    fn poll(environment: &mut dyn Environment) -> bool {
        environment.poll().is_ok()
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
