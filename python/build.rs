fn main() {
    // See `__wrap___cxa_atexit`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=__cxa_atexit");
    println!("cargo::rerun-if-changed=build.rs");
}
