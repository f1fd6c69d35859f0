"""Short ways to build syntax."""

import ast
import math

from keelback.rebuild.instructions import Unsupported

# Rebuilt code imports the builtins that it needs under this prefix, as the user may rebind them.
BUILTIN = "__builtin_"
# A comprehension's parameter, whose own name source cannot spell.
ITEMS = "__items"
BLOCK = "__block__"
LEAVE = "__leave__"

OPERATORS: dict[str, type[ast.operator]] = {
    "+": ast.Add,
    "-": ast.Sub,
    "*": ast.Mult,
    "/": ast.Div,
    "//": ast.FloorDiv,
    "%": ast.Mod,
    "**": ast.Pow,
    "@": ast.MatMult,
    "<<": ast.LShift,
    ">>": ast.RShift,
    "&": ast.BitAnd,
    "|": ast.BitOr,
    "^": ast.BitXor,
}
COMPARISONS: dict[str, type[ast.cmpop]] = {
    "==": ast.Eq,
    "!=": ast.NotEq,
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
}


def builtin(name: str) -> ast.Name:
    return ast.Name(BUILTIN + name)


def call(function: ast.expr, *arguments: ast.expr) -> ast.Call:
    return ast.Call(function, list(arguments), [])


def assign(target: ast.expr, value: ast.expr) -> ast.Assign:
    return ast.Assign([target], value)


def compare(left: ast.expr, op: type[ast.cmpop], right: ast.expr) -> ast.Compare:
    return ast.Compare(left, [op()], [right])


def negate(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
    return ast.UnaryOp(ast.Not(), test)


def constant(value: object) -> ast.expr:
    match value:
        case tuple():
            return ast.Tuple([constant(item) for item in value])
        case frozenset():
            return ast.Set([constant(item) for item in value])
        case slice():
            return call(builtin("slice"), *map(constant, (value.start, value.stop, value.step)))
        case complex():
            return call(builtin("complex"), constant(value.real), constant(value.imag))
        case int() | float() if value < 0 or (value == 0 and math.copysign(1, value) < 0):
            return ast.UnaryOp(ast.USub(), ast.Constant(-value))
        case int() | float() | str() | bytes() | None:
            return ast.Constant(value)
    if value is ...:
        return ast.Constant(...)
    raise Unsupported(f"a constant of type {type(value).__name__}")


def subscript(container: ast.expr, index: ast.expr) -> ast.Subscript:
    return ast.Subscript(container, _with_colons(index))


def _with_colons(index: ast.expr) -> ast.expr:
    match index:
        case ast.Tuple(items):
            return ast.Tuple([_with_colons(item) for item in items])
        case ast.Call(ast.Name(name), parts) if name == BUILTIN + "slice":
            return ast.Slice(*[None if is_constant(part, None) else part for part in parts])
    return index


def is_constant(node: object, value: object) -> bool:
    return isinstance(node, ast.Constant) and node.value is value


def is_literal(node: ast.expr) -> bool:
    """Whether it has the same value wherever it is evaluated."""
    match node:
        case ast.Tuple(items):
            return all(map(is_literal, items))
        case ast.UnaryOp(ast.USub(), operand):
            return is_literal(operand)
        case ast.Name(name):
            return name.removeprefix("__").isdigit() or name.startswith(BUILTIN) or name == ITEMS
    return isinstance(node, ast.Constant)
