"""`datetime64` and `timedelta64`. A time is a constant unit and a count of it, its ticks."""
