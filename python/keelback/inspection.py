"""Inferred types, shown beside the source."""

from __future__ import annotations

from keelback import source, types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FunctionType

    from keelback.dispatcher import Dispatcher

    Variables = list[tuple[int, str, types.Type]]


def annotate(
    function: FunctionType,
    arguments: tuple[types.Type, ...],
    result: types.Type,
    variables: Variables,
) -> str:
    """The function's source, with a comment under each line for each variable that it binds."""
    found = source.find(function)
    path, text, first_line = found or (function.__code__.co_filename, "", 1)
    comments: dict[int, dict[str, None]] = {}
    for number, name, ty in variables:
        comments.setdefault(number, {})[f"# {name}: {ty}"] = None
    lines = [f"# {function.__qualname__}{types.Signature(result, arguments)}"]
    lines.append(f"# {path}, line {first_line}")
    for number, line in enumerate(text.rstrip("\n").split("\n"), first_line):
        indent = line[: len(line) - len(line.lstrip())]
        lines += [line, *(f"{indent}    {comment}" for comment in comments.get(number, ()))]
    return "\n".join(lines) + "\n"


def show_inference(
    dispatcher: Dispatcher,
    arguments: tuple[types.Type, ...],
    result: types.Type,
    variables: Variables,
) -> None:
    print(annotate(dispatcher.py_func, arguments, result, variables))
