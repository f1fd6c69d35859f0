//! Low IR to a Wasm module, and running it under wasmtime.
