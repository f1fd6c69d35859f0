"""The errors and warnings that Keelback itself gives."""


class KeelbackError(Exception):
    """A function could not be compiled."""


class TypingError(KeelbackError):
    """The function, or an argument, uses something that compiled code does not have."""


class AmbiguousDispatch(TypingError):
    """More than one method in a `scijitclass`'s table accepts a call."""


class RequireLiteralValue(TypingError):
    """For an overload to raise when it needs an argument to be known at compile time."""


class InternalError(KeelbackError):
    """A fault in Keelback."""


class KeelbackWarning(UserWarning):
    """The base of Keelback's warnings."""


class FallbackWarning(KeelbackWarning):
    """A function under `@jit` could not be compiled, and runs in the interpreter."""
