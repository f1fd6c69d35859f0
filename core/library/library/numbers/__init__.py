"""Scalars: their operators, conversions and attributes."""
