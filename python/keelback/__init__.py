"""A JIT compiler for numerical Python that gives Python's answer, or raises."""

from keelback import config, errors, experimental, extending, sandbox, types
from keelback._native import VERSION, typeof
from keelback.classes.jitclass import jitclass
from keelback.decorators import jit, njit
from keelback.dispatcher import Dispatcher
from keelback.drawing import show
from keelback.errors import KeelbackError, KeelbackWarning, TypingError
from keelback.foreign.functions import carray, cfunc, farray
from keelback.interpreted import objmode
from keelback.stencils import stencil
from keelback.threads import get_num_threads, get_thread_id, prange, set_num_threads
from keelback.types import (
    b1,
    bool_,
    boolean,
    byte,
    c8,
    c16,
    complex64,
    complex128,
    deferred_type,
    double,
    f4,
    f8,
    float16,
    float32,
    float64,
    from_dtype,
    i1,
    i2,
    i4,
    i8,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    intp,
    none,
    optional,
    u1,
    u2,
    u4,
    u8,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    void,
)
from keelback.ufuncs import guvectorize, vectorize

__version__ = VERSION

__all__ = [
    "Dispatcher",
    "KeelbackError",
    "KeelbackWarning",
    "TypingError",
    "b1",
    "bool_",
    "boolean",
    "byte",
    "c8",
    "c16",
    "carray",
    "cfunc",
    "complex64",
    "complex128",
    "config",
    "deferred_type", "double",
    "errors", "experimental",
    "extending",
    "f4",
    "f8",
    "farray",
    "float16",
    "float32",
    "float64",
    "from_dtype",
    "get_num_threads",
    "get_thread_id",
    "guvectorize",
    "i1",
    "i2",
    "i4",
    "i8",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "intp",
    "jit", "jitclass",
    "literal_unroll",
    "literally",
    "njit",
    "none",
    "objmode",
    "optional",
    "prange",
    "sandbox",
    "set_num_threads",
    "show",
    "stencil",
    "typeof",
    "types",
    "u1",
    "u2",
    "u4",
    "u8",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "vectorize",
    "void",
]  # fmt: skip


def literally(value: object) -> object:
    """`value`. In compiled code it must be a constant, so arguments may be made constants."""
    return value


def literal_unroll(container: object) -> object:
    """The container itself: a loop over a tuple of mixed types compiles without this."""
    return container
