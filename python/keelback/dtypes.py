"""Times, structures and buffers, in the forms that the extension takes and gives."""

import array
from typing import Any

import numpy as np

_TIMES = {"M": "numpy.datetime64", "m": "numpy.timedelta64"}
_STRUCTURE = "keelback.Structure"


def describe(dtype: np.dtype[Any]) -> tuple[str, tuple[Any, ...]] | None:
    """The class of a time's or a structure's element type, and its constants."""
    if dtype.hasobject or not dtype.isnative:
        return None
    if dtype.kind in _TIMES:
        unit, count = np.datetime_data(dtype)
        return (_TIMES[dtype.kind], (unit.replace("generic", ""),)) if count == 1 else None
    if not dtype.names or not dtype.fields or not dtype.itemsize:
        return None
    fields = []
    for name in dtype.names:
        field, offset, *title = dtype.fields[name]
        is_opaque = field.base.kind in "SU" or field.base.char in "gG"
        if title or not (is_opaque or field.base.kind in "biufc" or describe(field.base)):
            return None
        element = field.base.str if is_opaque else field.base
        fields.append((name, element, field.shape, offset, field.itemsize))
    return _STRUCTURE, (dtype.itemsize, tuple(fields), dtype.isalignedstruct)


def build(kind: str, constants: tuple[Any, ...]) -> np.dtype[Any]:
    """Undoes `describe`."""
    if kind != _STRUCTURE:
        (unit,) = constants
        return np.dtype(f"{kind.removeprefix('numpy.')}[{unit or 'generic'}]")
    size, fields, aligned = constants
    layout: Any = {
        "names": [name for name, *_ in fields],
        "formats": [(element, shape) for _, element, shape, *_ in fields],
        "offsets": [offset for *_, offset, _ in fields],
        "itemsize": size,
    }
    return np.dtype(layout, align=aligned)  # type: ignore[no-any-return]


def array_over(value: Any) -> np.ndarray:
    """A structured scalar or a buffer shares its memory with the result."""
    return np.asarray(value if isinstance(value, np.generic) else memoryview(value))


def restore(kind: str, elements: np.ndarray) -> Any:
    """The structured scalar or the buffer that has these elements."""
    if kind == "numpy.void":
        return elements[()]
    if kind == "builtins.memoryview":
        return elements.data
    # A whole buffer that came from Python goes back as itself.
    if isinstance(elements.base, memoryview) and elements.base.nbytes == elements.nbytes:
        owner = elements.base.obj
        if isinstance(owner, bytearray if kind == "builtins.bytearray" else array.array):
            return owner
    if kind == "builtins.bytearray":
        return bytearray(elements.data)
    return array.array(elements.dtype.char, elements.tobytes())
