//! The whole core behind one call: a function and argument types to low IR.
