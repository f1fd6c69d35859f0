"""`objmode` blocks, which the interpreter runs in the middle of compiled code."""

from __future__ import annotations

from keelback import signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FunctionType
    from typing import Self

    from keelback import types


class _ObjectMode:
    """Runs a `with` block in the interpreter. Keywords give the types of what it hands back."""

    __name__ = "objmode"

    def __call__(self, **types: object) -> Self:
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


objmode = _ObjectMode()


def prepare(
    function: FunctionType,
    text: str,
    line: int,
    inputs: list[str],
    outputs: list[tuple[str, object]],
) -> tuple[Callable[..., object], list[types.Type]]:
    """The body of the `with` statement in `text` as a function, and the types of its results."""
    import ast

    own = function.__code__
    statement = ast.parse(f"if True:\n {text}" if text[0] not in " \t" else f"if True:\n{text}")
    ast.increment_lineno(statement, line - 2)
    free = [name for name in own.co_freevars if name not in inputs]
    results = "".join(f"{name}, " for name, _ in outputs)
    module = ast.parse(
        f"def _({', '.join(free)}):\n def _({', '.join(inputs)}): return ({results})"
    )
    for node in ast.walk(module):
        node.lineno = node.end_lineno = line  # type: ignore[attr-defined]
        node.col_offset = node.end_col_offset = 0  # type: ignore[attr-defined]
    module.body[0].body[0].body[:0] = statement.body[0].body[0].body  # type: ignore[attr-defined]

    code = compile(module, own.co_filename, "exec")
    for _ in range(2):
        code = next(constant for constant in code.co_consts if isinstance(constant, type(own)))
    cells = dict(zip(own.co_freevars, function.__closure__ or (), strict=True))
    closure = tuple(cells[name] for name in code.co_freevars)
    block = type(function)(code.replace(co_name=own.co_name), function.__globals__, closure=closure)

    def run(*values: object) -> object:
        before = [_contents(value) for value in values]
        found = block(*values)
        for name, value, was in zip(inputs, values, before, strict=True):
            is_output = any(name == output for output, _ in outputs)
            if not is_output and [*map(id, _contents(value))] != [*map(id, was)]:
                raise TypeError(
                    f"an objmode block changed `{name}`, which is a copy; declare its type"
                )
        return found

    return run, [signatures.as_type(declared) for _, declared in outputs]


def _contents(value: object) -> list[object]:
    """All that a value holds in Python's own containers, in order."""
    from collections import deque

    if isinstance(value, dict):
        value = [*value, *value.values()]
    if not isinstance(value, (list, tuple, set, deque)):
        return []
    return [part for item in value for part in (item, *_contents(item))]
