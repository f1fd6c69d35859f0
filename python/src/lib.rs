//! The CPython extension behind the keelback package.
