"""Matrix products and `numpy.linalg`."""
