//! Passes on the low IR.
