"""Lists, dicts, sets and their kin."""
