"""Runs straight-line instructions on a stack of expressions that are yet to be evaluated.

Before a statement is emitted, what waits on the stack is *spilled* to temporaries, oldest first,
which keeps the order of evaluation.
"""

from __future__ import annotations

import ast
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType

from keelback.rebuild import syntax
from keelback.rebuild.instructions import Instruction, Unsupported
from keelback.rebuild.syntax import assign, builtin, call, compare


@dataclass
class Guarded:
    """Something that only the interpreter needs, such as the null beside a callable."""


@dataclass(eq=False)
class Iterating:
    iterable: ast.expr


@dataclass(eq=False)
class Handling:
    exception: ast.Name


@dataclass(eq=False)
class Manager:
    """A context manager's `__exit__`."""

    item: ast.withitem


@dataclass(eq=False)
class Saved:
    """The outer value of a variable that an inlined comprehension uses."""

    name: str


@dataclass(eq=False)
class Updated:
    """The result of `target op= operand`."""

    target: ast.expr
    op: ast.operator
    operand: ast.expr


@dataclass(eq=False)
class Function:
    code: CodeType
    defaults: list[ast.expr] = field(default_factory=list)
    keyword_defaults: dict[str, ast.expr] = field(default_factory=dict)


@dataclass(eq=False)
class Imported:
    module: str


Entry = ast.expr | Guarded | Iterating | Handling | Manager | Saved | Updated | Function | Imported


@dataclass
class Names:
    """What one function's blocks share."""

    # Turns an inner function into an expression, given the argument if it is a comprehension's.
    inner: Callable[[Function, ast.expr | None], ast.expr | ast.FunctionDef]
    numbers: itertools.count[int]
    # What stands in place of temporaries that turned out to be the user's own targets.
    targets: dict[str, ast.expr] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)

    def temporary(self) -> ast.Name:
        return ast.Name(f"__{next(self.numbers)}")


_UNARY: dict[str, type[ast.unaryop]] = {
    "UNARY_NEGATIVE": ast.USub,
    "UNARY_POSITIVE": ast.UAdd,
    "UNARY_INVERT": ast.Invert,
    "UNARY_NOT": ast.Not,
}
_ADDING = {
    "LIST_APPEND": "append",
    "SET_ADD": "add",
    "LIST_EXTEND": "extend",
    "SET_UPDATE": "update",
    "DICT_UPDATE": "update",
    "DICT_MERGE": "update",
}
_SHAPE_PATTERNS: dict[str, ast.pattern] = {
    "MATCH_SEQUENCE": ast.MatchSequence([ast.MatchStar()]),
    "MATCH_MAPPING": ast.MatchMapping([], []),
}


class Machine:
    def __init__(self, names: Names, stack: list[Entry], statements: list[ast.stmt]) -> None:
        self.names = names
        self.stack = stack
        self.statements = statements
        self.line = 0
        self.keywords: tuple[str, ...] = ()
        # The temporaries that the last statement bound, and that nothing else has seen.
        self.fresh: set[str] = set()
        self.has_entered_manager = self.has_yielded = False

    def step(self, one: Instruction) -> None:
        self.line = one.line
        name = one.name
        if name == "CALL_INTRINSIC_1":
            name = one.text.removeprefix("INTRINSIC_")
        if name in _UNARY:
            self.push(ast.UnaryOp(_UNARY[name](), self.pop()))
        elif name in _ADDING:
            self.add(name, one.arg)
        elif name in _SHAPE_PATTERNS:
            self.match(_SHAPE_PATTERNS[name], ast.Constant(True), ast.Constant(False), self.peek())
        elif handle := getattr(self, f"do_{name.lower()}", None):
            handle(one)
        else:
            raise Unsupported(f"the instruction {name}")

    # The stack

    def push(self, *entries: Entry) -> None:
        self.stack.extend(entries)

    def pop(self) -> ast.expr:
        return self.pop_many(1)[0]

    def pop_many(self, count: int) -> list[ast.expr]:
        if any(isinstance(entry, Updated) for entry in self.stack[len(self.stack) - count :]):
            self.spill()
        return [self.expression(entry) for entry in self.take(count)]

    def take(self, count: int) -> list[Entry]:
        taken = self.stack[len(self.stack) - count :]
        del self.stack[len(self.stack) - count :]
        return taken

    def peek(self, depth: int = 1) -> ast.expr:
        """An entry that is about to be used more than once."""
        if not isinstance(self.stack[-depth], ast.Name):
            self.spill()
        value = self.expression(self.stack[-depth])
        self.fresh.discard(getattr(value, "id", ""))
        return value

    def expression(self, entry: Entry) -> ast.expr:
        match entry:
            case ast.expr():
                return entry
            case Handling(exception) | Iterating(exception):
                return exception
            case Function():
                return self.inner(entry, None)
            case Imported(module):
                top = self.names.temporary()
                self.append(ast.Import([ast.alias(module.partition(".")[0], top.id)]))
                return top
        raise Unsupported("an unusual use of the stack")

    def inner(self, function: Function, argument: ast.expr | None) -> ast.expr:
        rebuilt = self.names.inner(function, argument)
        if isinstance(rebuilt, ast.expr):
            return rebuilt
        name = self.names.temporary()
        rebuilt.name = name.id
        self.append(rebuilt)
        return name if argument is None else call(name, argument)

    def spill(self) -> None:
        spilled: dict[Entry, ast.Name] = {}
        for index, entry in enumerate(self.stack):
            is_waiting = isinstance(entry, ast.expr) and not syntax.is_literal(entry)
            if not (is_waiting or isinstance(entry, Updated)):
                continue
            if entry not in spilled:
                spilled[entry] = self.evaluate(entry)
            self.stack[index] = spilled[entry]

    def evaluate(self, entry: Entry) -> ast.Name:
        temporary = self.names.temporary()
        if isinstance(entry, Updated):
            self.append(assign(temporary, entry.target))
            self.append(ast.AugAssign(temporary, entry.op, entry.operand))
        else:
            self.append(assign(temporary, self.expression(entry)))
        return temporary

    def emit(self, statement: ast.stmt) -> None:
        self.spill()
        self.append(statement)

    def append(self, statement: ast.stmt) -> None:
        statement.lineno = self.line
        self.statements.append(statement)
        self.fresh = set()

    def bind(self, target: ast.expr) -> None:
        """Assigns the top entry."""
        value = self.stack[-1]
        if isinstance(value, ast.Name) and value.id in self.fresh:
            self.names.targets[value.id] = target
            self.stack.pop()
        elif isinstance(value, Updated) and ast.dump(value.target) == ast.dump(target):
            self.stack.pop()
            self.emit(ast.AugAssign(target, value.op, value.operand))  # type: ignore[arg-type]
        else:
            self.emit(assign(target, self.pop()))

    def do_nop(self, one: Instruction) -> None:
        pass

    def do_push_null(self, one: Instruction) -> None:
        self.push(Guarded())

    do_return_generator = do_push_null

    def do_pop_top(self, one: Instruction) -> None:
        top = self.stack.pop()
        if isinstance(top, ast.expr) and not syntax.is_literal(top):
            self.emit(ast.Expr(top))

    def do_end_for(self, one: Instruction) -> None:
        self.take(2 if sys.version_info < (3, 13) else 1)

    def do_copy(self, one: Instruction) -> None:
        entry = self.stack[-one.arg]
        self.push(entry if isinstance(entry, (Guarded, Handling)) else self.peek(one.arg))

    def do_swap(self, one: Instruction) -> None:
        moved = self.stack[-one.arg :]
        if (
            sum(not isinstance(entry, (ast.Name, ast.Constant, Guarded, Saved)) for entry in moved)
            > 1
        ):
            if not any(isinstance(entry, Iterating) for entry in moved):
                self.spill()
        self.stack[-1], self.stack[-one.arg] = self.stack[-one.arg], self.stack[-1]

    # Names

    def variable(self, name: str) -> ast.Name:
        shadows = sum(isinstance(entry, Saved) and entry.name == name for entry in self.stack)
        return ast.Name(parameter_name(name) + "_inner" * shadows)

    def do_load_const(self, one: Instruction) -> None:
        is_code = isinstance(one.value, CodeType)
        self.push(Function(one.value) if is_code else syntax.constant(one.value))

    def do_load_fast(self, one: Instruction) -> None:
        self.push(self.variable(one.value))

    def do_load_fast_and_clear(self, one: Instruction) -> None:
        self.push(Saved(one.value))

    def do_store_fast(self, one: Instruction) -> None:
        top = self.stack[-1]
        if isinstance(top, Saved):
            self.stack.pop()
            return
        target = self.variable(one.value)
        if isinstance(top, Function) and top.code.co_name == target.id:
            self.stack.pop()
            definition = self.names.inner(top, None)
            assert isinstance(definition, ast.FunctionDef)
            self.emit(definition)
            return
        self.bind(target)
        if self.stack and self.stack[-1] is top:
            self.stack[-1] = self.variable(one.value)

    def do_delete_fast(self, one: Instruction) -> None:
        self.emit(ast.Delete([self.variable(one.value)]))

    def do_load_global(self, one: Instruction) -> None:
        self.names.globals.add(one.value)
        self.push(*[Guarded()] * (one.arg & 1), ast.Name(one.value))

    def do_store_global(self, one: Instruction) -> None:
        self.names.globals.add(one.value)
        self.bind(ast.Name(one.value))

    def do_load_assertion_error(self, one: Instruction) -> None:
        self.push(builtin("AssertionError"))

    def do_load_common_constant(self, one: Instruction) -> None:
        self.push(builtin("AssertionError") if one.arg == 0 else Guarded())

    def do_import_name(self, one: Instruction) -> None:
        self.take(2)
        self.push(Imported(one.value))

    def do_import_from(self, one: Instruction) -> None:
        source, name = self.stack[-1], self.names.temporary()
        if isinstance(source, Imported):
            self.emit(ast.ImportFrom(source.module, [ast.alias(one.value, name.id)], 0))
            self.push(name)
        else:
            self.push(ast.Attribute(self.peek(), one.value))

    # Operators, attributes and items

    def do_binary_op(self, one: Instruction) -> None:
        if one.text == "[]":
            return self.do_binary_subscr(one)
        left, right = self.pop_many(2)
        op = syntax.OPERATORS[one.text.removesuffix("=")]()
        self.push(Updated(left, op, right) if one.text[-1] == "=" else ast.BinOp(left, op, right))

    def do_compare_op(self, one: Instruction) -> None:
        self.comparison(syntax.COMPARISONS[one.value])

    def do_contains_op(self, one: Instruction) -> None:
        self.comparison(ast.NotIn if one.arg else ast.In)

    def do_is_op(self, one: Instruction) -> None:
        if isinstance(self.stack[-1], Guarded):
            # Python 3.14 asks whether it may inline a builtin. The other branch calls it.
            self.take(2)
            self.push(ast.Constant(NotImplemented))
        else:
            self.comparison(ast.IsNot if one.arg else ast.Is)

    def comparison(self, op: type[ast.cmpop]) -> None:
        left, right = self.pop_many(2)
        self.push(compare(left, op, right))

    def do_load_attr(self, one: Instruction) -> None:
        is_method = one.name == "LOAD_METHOD" or (sys.version_info >= (3, 12) and one.arg & 1)
        attribute = ast.Attribute(self.pop(), one.value)
        self.push(*[Guarded()] * is_method, attribute)

    do_load_method = do_load_attr

    def do_load_super_attr(self, one: Instruction) -> None:
        function, *arguments = self.pop_many(3)
        parent = call(function, *arguments) if one.arg & 2 else call(function)
        self.push(*[Guarded()] * (one.arg & 1), ast.Attribute(parent, one.value))

    def do_store_attr(self, one: Instruction) -> None:
        self.bind(ast.Attribute(self.pop(), one.value))

    def do_binary_subscr(self, one: Instruction) -> None:
        self.push(syntax.subscript(*self.pop_many(2)))

    def do_store_subscr(self, one: Instruction) -> None:
        self.bind(syntax.subscript(*self.pop_many(2)))

    def do_delete_subscr(self, one: Instruction) -> None:
        self.emit(ast.Delete([syntax.subscript(*self.pop_many(2))]))

    def do_build_slice(self, one: Instruction) -> None:
        self.push(call(builtin("slice"), *self.pop_many(one.arg or 2)))

    def do_binary_slice(self, one: Instruction) -> None:
        self.do_build_slice(one)
        self.do_binary_subscr(one)

    def do_store_slice(self, one: Instruction) -> None:
        self.do_build_slice(one)
        self.do_store_subscr(one)

    def do_unpack_sequence(self, one: Instruction) -> None:
        self.unpack(one.arg, None)

    def do_unpack_ex(self, one: Instruction) -> None:
        after, before = divmod(one.arg, 256)
        self.unpack(before + 1 + after, before)

    def unpack(self, count: int, star: int | None) -> None:
        parts = [self.names.temporary() for _ in range(count)]
        self.bind(ast.Tuple([ast.Starred(p) if i == star else p for i, p in enumerate(parts)]))
        self.fresh |= {part.id for part in parts}
        self.push(*parts[::-1])

    # Displays

    def do_build_tuple(self, one: Instruction) -> None:
        self.push(ast.Tuple(self.pop_many(one.arg)))

    def do_build_list(self, one: Instruction) -> None:
        self.push(ast.List(self.pop_many(one.arg)))

    def do_build_set(self, one: Instruction) -> None:
        self.push(ast.Set(self.pop_many(one.arg)))

    def do_build_map(self, one: Instruction) -> None:
        flat = self.pop_many(2 * one.arg)
        self.push(ast.Dict([*flat[::2]], flat[1::2]))

    def do_build_const_key_map(self, one: Instruction) -> None:
        *values, keys = self.pop_many(one.arg + 1)
        self.push(ast.Dict([*_items(keys)], values))

    def do_list_to_tuple(self, one: Instruction) -> None:
        items = self.pop()
        self.push(ast.Tuple(items.elts) if isinstance(items, ast.List) else _spread(items))

    def add(self, name: str, depth: int) -> None:
        """Adds to a display that is still waiting, or else to the container that it made."""
        value = self.pop()
        match self.stack[-depth]:
            case ast.List(items) | ast.Set(items) if name in ("LIST_APPEND", "SET_ADD"):
                items.append(value)
            case ast.List(items) | ast.Set(items):
                is_display = isinstance(value, (ast.Tuple, ast.Set))
                items.extend(_items(value) if is_display else [ast.Starred(value)])
            case ast.Dict(keys, values):
                keys.extend(value.keys if isinstance(value, ast.Dict) else [None])
                values.extend(value.values if isinstance(value, ast.Dict) else [value])
            case container:
                self.emit(
                    ast.Expr(call(ast.Attribute(self.expression(container), _ADDING[name]), value))
                )

    def do_map_add(self, one: Instruction) -> None:
        if isinstance(self.stack[-2 - one.arg], ast.Dict):
            self.do_build_map(Instruction("BUILD_MAP", 1, None, "", 0, self.line, None))
            return self.add("DICT_UPDATE", one.arg)
        self.spill()
        key, value = self.pop_many(2)
        self.emit(assign(ast.Subscript(self.peek(one.arg), key), value))

    # F-strings

    def do_format_value(self, one: Instruction) -> None:
        self.field(" sra"[one.arg & 3], has_spec=bool(one.arg & 4))

    def do_convert_value(self, one: Instruction) -> None:
        self.push(ast.FormattedValue(self.quoteless(), ord(" sra"[one.arg])))

    def do_format_simple(self, one: Instruction) -> None:
        self.field(" ", has_spec=False)

    def do_format_with_spec(self, one: Instruction) -> None:
        self.field(" ", has_spec=True)

    def field(self, conversion: str, *, has_spec: bool) -> None:
        spec = ast.JoinedStr(_parts(self.pop())) if has_spec else None
        value = self.stack[-1]
        if isinstance(value, ast.FormattedValue):
            self.stack.pop()
        else:
            value = ast.FormattedValue(
                self.quoteless(), -1 if conversion == " " else ord(conversion)
            )
        value.format_spec = spec
        self.push(ast.JoinedStr([value]))

    def quoteless(self) -> ast.expr:
        """An operand for an f-string, inside which the parser takes no other string."""
        top = self.pop()
        if any(isinstance(getattr(node, "value", None), (str, bytes)) for node in ast.walk(top)):
            name = self.names.temporary()
            self.emit(assign(name, top))
            return name
        return top

    def do_build_string(self, one: Instruction) -> None:
        self.push(
            ast.JoinedStr([part for piece in self.pop_many(one.arg) for part in _parts(piece)])
        )

    # Calls and functions

    def do_kw_names(self, one: Instruction) -> None:
        self.keywords = one.value

    def do_call_kw(self, one: Instruction) -> None:
        self.keywords = tuple(ast.literal_eval(self.pop()))
        self.do_call(one)

    def do_call(self, one: Instruction) -> None:
        keywords, self.keywords = self.keywords, ()
        if any(isinstance(entry, Updated) for entry in self.stack):
            self.spill()
        function, *entries = (e for e in self.take(one.arg + 2) if not isinstance(e, Guarded))
        if isinstance(function, Manager):
            return self.push(Guarded())
        arguments = [self.expression(entry) for entry in entries]
        if isinstance(function, Function) and function.code.co_varnames[:1] == (".0",):
            return self.push(self.inner(function, arguments[0]))
        positional = len(arguments) - len(keywords)
        named = [ast.keyword(*pair) for pair in zip(keywords, arguments[positional:], strict=True)]
        self.push(ast.Call(self.expression(function), arguments[:positional], named))

    def do_call_function_ex(self, one: Instruction) -> None:
        entries = self.take(4 if sys.version_info >= (3, 14) else 3 + (one.arg & 1))
        function, spread, *mapping = (
            self.expression(e) for e in entries if not isinstance(e, Guarded)
        )
        positional = _items(spread if isinstance(spread, ast.Tuple) else _spread(spread))
        named = []
        for one_mapping in mapping:
            pairs = (
                _entries(one_mapping)
                if isinstance(one_mapping, ast.Dict)
                else [(None, one_mapping)]
            )
            named = [ast.keyword(*pair) for pair in pairs]
        self.push(ast.Call(function, positional, named))

    def do_make_function(self, one: Instruction) -> None:
        for flag in (8, 4, 2, 1):
            if one.arg & flag:
                self.describe_function(flag)

    def do_set_function_attribute(self, one: Instruction) -> None:
        self.describe_function(one.arg)

    def describe_function(self, flag: int) -> None:
        value, function = self.take(2)
        assert isinstance(function, Function)
        if flag == 1:
            function.defaults = _items(self.expression(value))
        elif flag == 2:
            function.keyword_defaults = {str(name): default for name, default in _entries(value)}
        self.push(function)

    def do_get_iter(self, one: Instruction) -> None:
        self.push(Iterating(self.pop()))

    def do_yield_value(self, one: Instruction) -> None:
        self.emit(ast.Expr(ast.Yield(self.pop())))
        self.push(ast.Constant(None))
        self.has_yielded = True

    def do_send(self, one: Instruction) -> None:
        self.push(ast.YieldFrom(self.pop_many(2)[0]))
        self.has_yielded = True

    do_end_send = do_nop

    def do_return_value(self, one: Instruction) -> None:
        self.append(ast.Return(self.pop()))

    def do_return_const(self, one: Instruction) -> None:
        self.append(ast.Return(syntax.constant(one.value)))

    # Exceptions, context managers and patterns

    def do_raise_varargs(self, one: Instruction) -> None:
        handled = [entry.exception for entry in self.stack if isinstance(entry, Handling)]
        self.append(ast.Raise(*self.pop_many(one.arg) if one.arg else handled[-1:]))

    def do_reraise(self, one: Instruction) -> None:
        self.append(ast.Raise(self.pop()))

    def do_push_exc_info(self, one: Instruction) -> None:
        self.push(self.expression(self.stack[-1]))

    def do_check_exc_match(self, one: Instruction) -> None:
        classes = self.pop()
        self.push(call(builtin("isinstance"), self.peek(), classes))

    def do_before_with(self, one: Instruction) -> None:
        manager, entered = self.pop(), self.names.temporary()
        self.spill()
        self.push(Manager(ast.withitem(manager, entered)), entered)
        self.fresh, self.has_entered_manager = {entered.id}, True

    def do_before_with_pair(self, one: Instruction) -> None:
        self.do_before_with(one)
        self.stack.insert(-1, Guarded())

    def do_get_len(self, one: Instruction) -> None:
        self.push(call(builtin("len"), self.peek()))

    def do_match_keys(self, one: Instruction) -> None:
        keys = _items(self.pop())
        subject = self.peek()
        self.push(ast.Tuple(keys))
        found = ast.BoolOp(
            ast.And(), [ast.Constant(True), *(compare(key, ast.In, subject) for key in keys)]
        )
        values = ast.Tuple([ast.Subscript(subject, key) for key in keys])
        self.push(ast.IfExp(found, values, ast.Constant(None)))

    def do_match_class(self, one: Instruction) -> None:
        self.spill()
        subject, class_name, names = self.pop_many(3)
        keywords = list(ast.literal_eval(names))
        parts = [self.names.temporary() for _ in range(one.arg + len(keywords))]
        captures: list[ast.pattern] = [ast.MatchAs(None, part.id) for part in parts]
        pattern = ast.MatchClass(class_name, captures[: one.arg], keywords, captures[one.arg :])
        self.match(pattern, ast.Tuple([*parts]), ast.Constant(None), subject)

    def match(
        self, pattern: ast.pattern, matched: ast.expr, missed: ast.expr, subject: ast.expr
    ) -> None:
        result = self.names.temporary()
        arms = [(pattern, matched), (ast.MatchAs(), missed)]
        self.emit(
            ast.Match(subject, [ast.match_case(p, None, [assign(result, v)]) for p, v in arms])
        )
        self.push(result)


def parameter_name(name: str) -> str:
    return syntax.ITEMS if name == ".0" else name


def _spread(items: ast.expr) -> ast.Tuple:
    return ast.Tuple([ast.Starred(items)])


def _items(display: ast.expr) -> list[ast.expr]:
    if not isinstance(display, (ast.Tuple, ast.Set)):
        raise Unsupported("a tuple that is built in an unusual way")
    return display.elts


def _entries(display: Entry) -> list[tuple[str | None, ast.expr]]:
    if not isinstance(display, ast.Dict):
        raise Unsupported("keywords that are built in an unusual way")
    return [
        (ast.literal_eval(key) if key else None, value)
        for key, value in zip(display.keys, display.values, strict=True)
    ]


def _parts(text: ast.expr) -> list[ast.expr]:
    match text:
        case ast.JoinedStr(parts):
            return parts
        case ast.Constant():
            return [text]
    return [ast.FormattedValue(text, -1)]
