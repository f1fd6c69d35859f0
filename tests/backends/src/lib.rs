//! Checks that every back end gives the low IR one meaning.
#![cfg(test)]

mod arithmetic;
mod build;
mod calls;
mod control;
mod heap;
mod machine;
mod memory;
mod native;
mod samples;
mod wasm;
