"""Sorting, searching and the set routines of NumPy."""
