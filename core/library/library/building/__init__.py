"""Arrays built from other arrays, and from formulas."""
