"""Python's builtin functions and classes."""
