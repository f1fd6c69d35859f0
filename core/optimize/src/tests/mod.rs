//! Snapshots of single passes, and random programs run before and after all of them.

mod differential;
mod interpreter;
mod snapshots;
mod source;
