//! Name resolution and type inference: syntax trees to typed IR.

mod host;

pub use host::{Binding, Host, HostFunction, Signature};
