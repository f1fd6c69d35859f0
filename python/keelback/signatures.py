"""Signatures and types, from the forms in which users write them."""

from __future__ import annotations

from keelback import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from typing import Any

_LONGEST_TEXT = 10_000


def as_signature(given: object) -> types.Signature:
    """Takes `float64(int64)`, or the arguments alone as `(int64,)`, or either as a string."""
    value = _parse(given) if isinstance(given, str) else given
    if isinstance(value, types.Signature):
        return value
    if isinstance(value, types.Type) and isinstance(given, str):
        return types.Signature(None, [value])
    if isinstance(value, tuple):
        return types.Signature(None, map(as_type, value))
    raise TypeError(
        f'expected a Python function, or a signature such as "float64(int64)", not {given!r}'
    )


def as_type(given: object) -> types.Type:
    value = _parse(given) if isinstance(given, str) else given
    if not isinstance(value, types.Type):
        raise TypeError(f"expected a type such as keelback.float64, not {given!r}")
    return value


def _parse(text: str) -> object:
    import ast

    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"a signature may be at most {_LONGEST_TEXT} characters long")
    try:
        return _evaluate(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, ValueError, LookupError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise ValueError(f"invalid signature {text!r}: {reason}") from None


def _evaluate(node: ast.expr | None) -> Any:
    """Builds types from an expression, and can do nothing else."""
    import ast

    match node:
        case None:
            return None
        case ast.Constant(constant):
            return constant
        case ast.Name(name) | ast.Attribute(ast.Name("types"), name):
            value = types.boolean if name == "bool" else vars(types).get(name)
            is_class = isinstance(value, type) and issubclass(value, types.Type)
            if not is_class and not isinstance(value, types.Type):
                raise ValueError(f"`{name}` is not a type")
            return value
        case ast.Tuple(items) | ast.List(items):
            return tuple(map(_evaluate, items))
        case ast.Slice(lower, upper, step):
            return slice(*map(_evaluate, (lower, upper, step)))
        case ast.Subscript(element, axes):
            return as_type(_evaluate(element))[_evaluate(axes)]
        case ast.Call(callee, arguments, keywords):
            named = {str(keyword.arg): _evaluate(keyword.value) for keyword in keywords}
            return _evaluate(callee)(*map(_evaluate, arguments), **named)
    raise ValueError(f"`{ast.unparse(node)}` is not a type")
