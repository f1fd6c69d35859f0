"""Elementary functions, `math` and `cmath`."""
