"""Structured arrays. An element is never a value, only a view of the memory that holds it."""
