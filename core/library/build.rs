//! Release builds embed the library, so they must notice files that are added to it.
#![expect(clippy::disallowed_methods, clippy::disallowed_macros, reason = "it runs at build time")]

fn main() {
    let embedded = std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none();
    println!("cargo::rerun-if-changed={}", if embedded { "library" } else { "build.rs" });
}
