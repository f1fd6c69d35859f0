"""Finds the text of a function: only its own lines, and only if they are what was imported."""

from __future__ import annotations

import functools
import warnings
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterator
    from types import FunctionType

_VERSIONS_KEPT = 4
_FUTURE_ANNOTATIONS = 0x1000000

# The lines of each file as they were when functions in it were decorated, newest first.
_versions: dict[str, list[list[str]]] = {}
# The text of each function that came in a pickle, by the name that stands for its file.
_adopted: dict[str, str] = {}


def remember(function: FunctionType) -> None:
    """Keeps the lines of the function's file, which may be edited before the first call."""
    import linecache

    path = function.__code__.co_filename
    linecache.checkcache(path)
    lines = linecache.getlines(path, function.__globals__)
    versions = _versions.setdefault(path, [])
    if lines and not (versions and versions[0] is lines):
        others = [version for version in versions if version != lines]
        versions[:] = [lines, *others][:_VERSIONS_KEPT]


def find(function: FunctionType) -> tuple[str, str, int] | None:
    """The function's file, its text, and the line at which that starts."""
    code = function.__code__
    remember(function)
    try:
        return code.co_filename, _text(code, code.co_filename), code.co_firstlineno
    except LookupError:
        return None


def rebuild(function: FunctionType) -> tuple[str, list[int]]:
    """Text that means what the function's code does, and the line that each line came from."""
    from keelback import rebuild

    return rebuild.source(function)


def adopt(
    path: str, text: str, line: int, name: str, defers: bool, *, free: tuple[str, ...]
) -> CodeType:
    """The code for what `find` gave in another process. Tracebacks and `find` get its text."""
    import hashlib
    import linecache

    from keelback import bytecode

    code = _code_of(text, name, free, defers)
    if code is None:
        raise SyntaxError(f"this version of Python cannot compile `{name}`, from {path}")
    # The file may be missing here, or differ.
    suffix = f", pickled as {hashlib.sha256(f'{line} {text}'.encode()).hexdigest()[:8]}>"
    path = path if path.endswith(suffix) else f"<{path}{suffix}"
    lines = ["\n"] * (line - 1) + [f"{it}\n" for it in text.split("\n")]
    linecache.cache[path], _adopted[path] = (len(text), None, lines, path), text
    return bytecode.moved(code, path, line - code.co_firstlineno)


def defers_annotations(code: CodeType) -> bool:
    return bool(code.co_flags & _FUTURE_ANNOTATIONS)


@functools.lru_cache(maxsize=1024)
def _text(code: CodeType, path: str) -> str:
    if path in _adopted and _compiles_to(_adopted[path], code):
        return _adopted[path]
    for lines in _versions[path]:
        for text in _candidates(code, lines):
            if _compiles_to(text, code):
                return text
    raise LookupError


def _candidates(code: CodeType, lines: list[str]) -> Iterator[str]:
    """Texts that start on the code's first line and may be its source, cheapest first."""
    start = code.co_firstlineno - 1
    if start >= len(lines):
        return
    if code.co_name != "<lambda>":
        yield "".join(lines[start : _end_of_block(code, lines)])
    for node in _functions_by_line("".join(lines)).get(code.co_firstlineno, ()):
        own = [line.encode() for line in lines[start : node.end_lineno]]
        if not hasattr(node, "name"):
            own[-1] = own[-1][: node.end_col_offset]
            own[0] = b" " * len(own[0][: node.col_offset].decode()) + own[0][node.col_offset :]
        yield b"".join(own).decode()


def _end_of_block(code: CodeType, lines: list[str]) -> int:
    """Where a `def` ends, going by indentation from its last line that has code."""
    depth = len(_indentation(lines[code.co_firstlineno - 1]))
    end = max(line or 0 for _, _, line in code.co_lines())
    for index in range(end, len(lines)):
        if lines[index].strip()[:1] not in ("", "#"):
            if len(_indentation(lines[index])) <= depth:
                break
            end = index + 1
    return end


@functools.lru_cache(maxsize=2)
def _functions_by_line(text: str) -> dict[int, list[ast.FunctionDef | ast.Lambda]]:
    import ast

    found: dict[int, list[ast.FunctionDef | ast.Lambda]] = {}
    tree = _compile(text, ast.PyCF_ONLY_AST)
    for node in ast.walk(tree) if isinstance(tree, ast.AST) else ():
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            first = next(iter(getattr(node, "decorator_list", ())), node)
            found.setdefault(first.lineno, []).append(node)
    return found


def _compiles_to(text: str, code: CodeType) -> bool:
    from keelback import bytecode

    found = _code_of(text, code.co_name, code.co_freevars, defers_annotations(code))
    return found is not None and bytecode.does_the_same(found, code)


def _code_of(text: str, name: str, free: tuple[str, ...], defers: bool) -> CodeType | None:
    """Compiles a function's text, and runs none of it."""
    from keelback import bytecode

    # An enclosing function supplies the closure's variables.
    header = f"def _({', '.join(free)}):"
    depth = 2
    if name == "<lambda>":
        text = f"{header} return (\n{text}\n)"
    elif indentation := _indentation(text):
        own_name = "pass" if name in free else f"global {name}"
        text = f"{header}\n{indentation}{own_name}\n{text}"
    else:
        depth = 1
    module = _compile(text, _FUTURE_ANNOTATIONS * defers)
    return bytecode.defined(module, depth) if isinstance(module, CodeType) else None


def _compile(text: str, flags: int) -> object:
    # Python has given any warnings about this text once already.
    with warnings.catch_warnings(action="ignore"):
        try:
            return compile(text, "<source>", "exec", flags, dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            return None


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
