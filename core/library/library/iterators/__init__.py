"""Iterators, and the standard functions that make or consume them."""
