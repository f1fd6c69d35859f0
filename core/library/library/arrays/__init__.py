"""NumPy arrays: the foundations, indexing, ufuncs and reductions."""
