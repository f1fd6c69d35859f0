"""Whole functions: their parameters and declarations, lambdas and comprehensions."""

import ast
import inspect
import itertools
from collections.abc import Mapping
from types import CodeType

from keelback.rebuild import graph, structure, syntax
from keelback.rebuild.instructions import decode
from keelback.rebuild.machine import Function, Names, parameter_name


def definition(
    code: CodeType, defaults: list[ast.expr], keyword_defaults: Mapping[str, ast.expr]
) -> ast.FunctionDef:
    tree = _definition(Function(code, defaults, dict(keyword_defaults)), itertools.count(), set())
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    builtins = [name for name in sorted(used) if name.startswith(syntax.BUILTIN)]
    aliases = [ast.alias(name.removeprefix(syntax.BUILTIN), name) for name in builtins]
    if aliases:
        tree.body.insert(0, ast.ImportFrom("builtins", aliases, 0))
    return tree


def _definition(
    function: Function, numbers: "itertools.count[int]", outer: set[str]
) -> ast.FunctionDef:
    code = function.code
    visible = outer | {*code.co_varnames, *code.co_cellvars}

    def inner(inner: Function, argument: ast.expr | None) -> ast.expr | ast.FunctionDef:
        tree = _definition(inner, numbers, visible)
        match tree.body:
            case [ast.Return(ast.expr() as value)] if inner.code.co_name == "<lambda>":
                return ast.Lambda(tree.args, value)
        return (argument and _comprehension(inner.code.co_name, tree.body, argument)) or tree

    names = Names(inner, numbers)
    instructions = decode(code)
    body = structure.statements(graph.build(instructions, names))
    if code.co_flags & inspect.CO_GENERATOR and not any(
        i.name in ("YIELD_VALUE", "SEND") for i in instructions
    ):
        body.insert(0, ast.If(ast.Constant(False), [ast.Expr(ast.Yield())], []))

    def written(*operations: str) -> set[str]:
        return {one.value for one in instructions if one.name in operations}

    # Only an inner function may assign some variables, which does not show that they are local.
    for name in set(code.co_cellvars) - written("STORE_FAST") - set(code.co_varnames):
        body.insert(0, ast.AnnAssign(ast.Name(name), ast.Constant(...), None, 1))
    if shared := written("STORE_FAST", "DELETE_FAST").intersection(code.co_freevars):
        body.insert(0, ast.Nonlocal(sorted(shared)))
    if hidden := written("STORE_GLOBAL") | (names.globals & outer):
        body.insert(0, ast.Global(sorted(hidden)))
    name = code.co_name if code.co_name.isidentifier() else "anonymous"
    tree = ast.FunctionDef(name, _parameters(function), body, [], lineno=code.co_firstlineno)
    _Targets(names.targets).visit(tree)
    return tree


class _Targets(ast.NodeTransformer):
    def __init__(self, targets: dict[str, ast.expr]) -> None:
        self.targets = targets

    def visit_Name(self, node: ast.Name) -> ast.AST:
        found: ast.AST = self.visit(self.targets[node.id]) if node.id in self.targets else node
        return found


def _parameters(function: Function) -> ast.arguments:
    code = function.code
    names = (ast.arg(parameter_name(name)) for name in code.co_varnames)
    positional = list(itertools.islice(names, code.co_argcount))
    keyword_only = list(itertools.islice(names, code.co_kwonlyargcount))
    return ast.arguments(
        posonlyargs=positional[: code.co_posonlyargcount],
        args=positional[code.co_posonlyargcount :],
        vararg=next(names) if code.co_flags & inspect.CO_VARARGS else None,
        kwonlyargs=keyword_only,
        kw_defaults=[function.keyword_defaults.get(param.arg) for param in keyword_only],
        kwarg=next(names) if code.co_flags & inspect.CO_VARKEYWORDS else None,
        defaults=function.defaults,
    )


def _comprehension(name: str, body: list[ast.stmt], iterable: ast.expr) -> ast.expr | None:
    """The generator expression with this body, if each part of it is an expression."""
    if name != "<genexpr>" or len(body) != 2:
        return None
    clauses: list[ast.comprehension] = []
    body = body[:1]
    while True:
        match body:
            case [ast.For(target, items, body, [])]:
                clauses.append(ast.comprehension(target, items if clauses else iterable, [], 0))
            case [ast.If(test, body, [])] if clauses:
                clauses[-1].ifs.append(test)
            case [ast.Expr(ast.Yield(ast.expr() as element))]:
                return ast.GeneratorExp(element, clauses)
            case [
                ast.If(test, [ast.Assign([first], then)], [ast.Assign([second], otherwise)]),
                ast.Expr(ast.Yield(result)),
            ] if first is second is result:
                return ast.GeneratorExp(ast.IfExp(test, then, otherwise), clauses)
            case _:
                return None
