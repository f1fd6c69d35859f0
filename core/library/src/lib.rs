//! The compiled library's Python source, and its index.
