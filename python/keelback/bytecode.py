"""Questions about code objects."""

import bisect
import marshal
import opcode
from collections.abc import Iterator
from types import CodeType

# Python compiles `a.b()` differently if `a` was imported in the text around it. These are the
# differences, and instructions that do nothing.
_SKIPPED = {"NOP", "PUSH_NULL", "EXTENDED_ARG"}
_RENAMED = {"LOAD_METHOD": "LOAD_ATTR"}
_HAVE_FLAG_BIT = {"LOAD_GLOBAL"} | ({"LOAD_ATTR"} if "PRECALL" not in opcode.opmap else set())
_JUMPS = frozenset(opcode.hasjrel)
_CONSTANTS = frozenset(opcode.hasconst)


def defined(module: CodeType, depth: int) -> CodeType | None:
    """The function that `module` defines, `depth` levels down."""
    found = module
    while depth or found.co_name.startswith("<generic parameters"):
        # A function comes after any lambdas in its decorators and defaults.
        inner = [constant for constant in found.co_consts if isinstance(constant, CodeType)]
        if not inner:
            return None
        found, depth = inner[-1], max(depth - 1, 0)
    return found


def does_the_same(found: CodeType, code: CodeType) -> bool:
    if any(
        name[0] == "@" for inner in _nested(code) for name in inner.co_names + inner.co_varnames
    ):
        # pytest has rewritten its assertions, so no source compiles to it.
        return found.co_name == code.co_name
    # Comparing whole code objects is exact, and much quicker, where only their places differ.
    moved = found.replace(co_firstlineno=code.co_firstlineno, co_linetable=code.co_linetable)
    return moved == code or _meaning(found) == _meaning(code)


def reads(code: CodeType, name: str) -> bool:
    """Whether the code mentions its parameter `name`."""
    import dis

    return name in code.co_cellvars or any(
        name in (step.argval if isinstance(step.argval, tuple) else [step.argval])
        for step in dis.get_instructions(code)
        if step.opcode in opcode.haslocal
    )


def names(code: CodeType) -> set[str]:
    """The globals and attributes that the code and its inner functions mention."""
    return {name for inner in _nested(code) for name in inner.co_names}


def global_names(code: CodeType) -> set[str]:
    import dis

    steps = (step for inner in _nested(code) for step in dis.get_instructions(inner))
    return {step.argval for step in steps if "GLOBAL" in step.opname or step.opname == "LOAD_NAME"}


def moved(code: CodeType, path: str, lines: int) -> CodeType:
    """The code as if it stood in another file, that many lines further down."""
    constants = (
        moved(it, path, lines) if isinstance(it, CodeType) else it for it in code.co_consts
    )
    first = code.co_firstlineno + lines
    return code.replace(co_filename=path, co_firstlineno=first, co_consts=tuple(constants))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _meaning(code: CodeType) -> object:
    """A value that is equal for two compilations of the same text, wherever it stood."""
    raw = code.co_code
    offsets = [offset for offset in range(0, len(raw), 2) if raw[offset]]
    kept = [offset for offset in offsets if opcode.opname[raw[offset]] not in _SKIPPED]
    steps: list[tuple[str, object]] = []
    argument = 0
    for offset, following in zip(offsets, [*offsets[1:], len(raw)], strict=True):
        operation = raw[offset]
        name = opcode.opname[operation]
        argument |= raw[offset + 1]
        if operation in _JUMPS:
            target = following + argument * (-2 if "BACKWARD" in name else 2)
            steps.append((name, bisect.bisect_left(kept, target)))
        elif operation in _CONSTANTS:
            steps.append((name, _constant(code.co_consts[argument])))
        elif name not in _SKIPPED:
            steps.append((_RENAMED.get(name, name), argument >> (name in _HAVE_FLAG_BIT)))
        argument = argument << 8 if operation == opcode.EXTENDED_ARG else 0
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    return steps, counts, code.co_names, code.co_varnames, code.co_freevars


def _constant(value: object) -> object:
    # Marshalled, 1 differs from 1.0 and 0.0 from -0.0. Version 2 records nothing about identity.
    return _meaning(value) if isinstance(value, CodeType) else marshal.dumps(value, 2)  # type: ignore[arg-type]
