//! Low IR to machine code.
