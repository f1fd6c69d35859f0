"""`stencil`."""

from __future__ import annotations

import operator

from keelback import source
from keelback.errors import TypingError
from keelback.wrappers import Wrapper, as_kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterable
    from types import FunctionType
    from typing import Any

    from keelback.dispatcher import Dispatcher

    Neighborhood = tuple[tuple[int, int], ...]

_FARTHEST = 2**31


def stencil(
    func_or_mode: Any = "constant",
    *,
    neighborhood: Iterable[Iterable[int]] | None = None,
    cval: Any = None,
    standard_indexing: Iterable[str] = (),
    **options: Any,
) -> Any:
    """Applies a kernel at each place in an array. The kernel's indices are offsets from there.

    The border, where some neighbors do not exist, is `cval`.
    """
    if isinstance(func_or_mode, str) and func_or_mode != "constant":
        raise ValueError(f"the only mode of a stencil is 'constant', not {func_or_mode!r}")
    names = (standard_indexing,) if isinstance(standard_indexing, str) else (*standard_indexing,)

    def decorate(function: object) -> Stencil:
        kernel = as_kernel(function, options)
        return Stencil(kernel, neighborhood=neighborhood, cval=cval, standard_indexing=names)

    return decorate if isinstance(func_or_mode, str) else decorate(func_or_mode)


class Stencil(Wrapper):
    """What `stencil` gives."""

    def __init__(self, kernel: Dispatcher, **recipe: Any) -> None:
        super().__init__(kernel, recipe)
        code, standard = kernel.py_func.__code__, recipe["standard_indexing"]
        names = code.co_varnames[: code.co_argcount]
        if unknown := set(standard) - set(names[1:]):
            raise ValueError(
                f"standard_indexing has {unknown.pop()!r}, which is not an argument after the first"
            )
        given = recipe["neighborhood"]
        if given is None:
            given = _find_neighborhood(kernel.py_func, set(names) - set(standard))
        self.neighborhood = recipe["neighborhood"] = given and _checked(given)
        positions = tuple(map(names.index, standard))
        self._record = "keelback.Stencil", (kernel, self.neighborhood, recipe["cval"], positions)

    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        return self._driver(out, *arguments)


def _checked(given: Any) -> Neighborhood:
    try:
        pairs = tuple((operator.index(least), operator.index(most)) for least, most in given)
    except (TypeError, ValueError):
        pairs = ()
    if not pairs or not all(-_FARTHEST < least <= most < _FARTHEST for least, most in pairs):
        raise ValueError(
            f"a neighborhood has the least and the greatest offset on each axis, not {given!r}"
        )
    return pairs


def _find_neighborhood(function: FunctionType, relative: set[str]) -> Neighborhood | None:
    """Spans the offsets in the function's text. Compiled code still checks each against it."""
    import ast

    found = source.find(function)
    text = found[1] if found else source.rebuild(function)[0]
    if function.__code__.co_name == "<lambda>" and found:
        text = f"({text}\n)"
    tree = ast.parse(f"if 1:\n{text}" if text[0].isspace() else text)
    first = function.__code__.co_varnames[0]
    keys: dict[str, list[ast.expr]] = {name: [] for name in sorted(relative, key=first.__ne__)}
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(name), key) if name in keys:
                keys[name].append(key)
    indices = [_offsets(function, key) for named in keys.values() for key in named]
    # A subscript with another number of axes is that of a tuple, or an error when it is compiled.
    indices = [index for index in indices if len(index) == len(indices[0])]
    spans = [sum(axis, ()) for axis in zip(*indices, strict=True)]
    return tuple((min(span), max(span)) for span in spans) or None


def _offsets(function: FunctionType, key: ast.expr) -> list[tuple[int, ...]]:
    """The offsets that a subscript reaches on each axis."""
    import ast

    def constant(node: ast.expr | None) -> int:
        match node:
            case ast.Constant(int(value)):
                return value
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return -constant(operand) if isinstance(sign, ast.USub) else constant(operand)
        raise TypingError(
            f"the stencil `{function.__name__}` has the offset `{ast.unparse(key)}`, which is not "
            "a literal: give it a `neighborhood`"
        )

    return [
        (constant(item.lower), constant(item.upper) - 1)
        if isinstance(item, ast.Slice)
        else (constant(item),)
        for item in (key.elts if isinstance(key, ast.Tuple) else [key])
    ]
