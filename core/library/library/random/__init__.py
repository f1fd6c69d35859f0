"""`numpy.random` and `random`."""
