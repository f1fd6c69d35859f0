"""NumPy and Python's own functions, written in the subset that Keelback compiles."""
