"""Rebuilds source from a code object, for functions whose own text is missing or cannot be parsed.

The text means what the code does, but is not what was written. Values that cross a statement or a
branch get temporary names, and jumps that Python cannot spell become `with __block__(n):` and
`__leave__(n)`, which the parser knows in rebuilt source.
"""

import ast
from types import FunctionType

from keelback.rebuild.functions import definition
from keelback.rebuild.instructions import Unsupported


def source(function: FunctionType) -> tuple[str, list[int]]:
    """The text of a `def`, and the line of the original that each of its lines came from."""
    # The compiler asks the function itself for the values of its defaults.
    stand_in = ast.Constant(...)
    defaults: list[ast.expr] = [stand_in] * len(function.__defaults__ or ())
    keyword_defaults = dict.fromkeys(function.__kwdefaults__ or (), stand_in)
    try:
        tree = definition(function.__code__, defaults, keyword_defaults)
        text = ast.unparse(ast.fix_missing_locations(tree)) + "\n"
        reparsed = ast.parse(text).body[0]
    except (RecursionError, SyntaxError):
        raise _refusal(function, "deep nesting or odd keywords") from None
    except Unsupported as error:
        raise _refusal(function, str(error)) from None

    lines = [function.__code__.co_firstlineno] * text.count("\n")
    for ours, theirs in zip(_statements(tree), _statements(reparsed), strict=True):
        lines[theirs.lineno - 1] = ours.lineno
    return text, lines


def _refusal(function: FunctionType, use: str) -> Unsupported:
    return Unsupported(f"`{function.__qualname__}` has no source, and its code uses {use}")


def _statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
