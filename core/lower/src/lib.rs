//! Passes on the typed IR, and its lowering to low IR.
