"""The loops around users' kernels: `vectorize`, `guvectorize` and `stencil`."""
