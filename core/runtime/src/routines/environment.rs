//! Routines that reach the embedder. Each returns false if the call must stop.

use crate::Environment;
use crate::routine::routines;

routines! {
    fn poll(environment: &mut dyn Environment) -> bool {
        environment.poll().is_ok()
    }

    fn write(environment: &mut dyn Environment, utf8: &[u8]) -> bool {
        environment.write(&String::from_utf8_lossy(utf8)).is_ok()
    }
}
