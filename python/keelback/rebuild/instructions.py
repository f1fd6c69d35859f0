"""A code object's instructions, with the differences between Python versions smoothed over."""

import dis
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any


class Unsupported(Exception):
    """Code that cannot be rebuilt. The argument names what it uses."""


@dataclass(frozen=True)
class Instruction:
    name: str
    arg: int
    value: Any
    text: str
    offset: int
    line: int
    handler: "Handler | None"


@dataclass(frozen=True)
class Handler:
    """The code of an `except`, a `finally` or a `with`."""

    offset: int
    depth: int
    pushes_offset: bool


_IGNORED = {
    "COPY_FREE_VARS",
    "EXTENDED_ARG",
    "GET_YIELD_FROM_ITER",
    "MAKE_CELL",
    "NOP",
    "NOT_TAKEN",
    "PRECALL",
    "RESUME",
    "TO_BOOL",
}
_VARIABLE_KINDS = ("_FAST_BORROW", "_FAST_CHECK", "_DEREF", "_CLOSURE")
_RENAMED = {
    "JUMP_BACKWARD": "JUMP",
    "JUMP_BACKWARD_NO_INTERRUPT": "JUMP",
    "JUMP_FORWARD": "JUMP",
    "LOAD_SMALL_INT": "LOAD_CONST",
    "POP_EXCEPT": "POP_TOP",
    "POP_ITER": "POP_TOP",
}


def decode(code: CodeType) -> list[Instruction]:
    """Several instructions may share an offset, and one that does nothing is a `NOP`."""
    bytecode = dis.Bytecode(code)
    raw = list(bytecode)
    handlers = _handlers(bytecode, {step.offset: step.opname for step in raw})
    decoded: list[Instruction] = []
    line, skip_until = code.co_firstlineno, 0
    for index, step in enumerate(raw):
        if step.offset < skip_until:
            continue
        line = (step.positions and step.positions.lineno) or line
        name = "NOP" if step.opname in _IGNORED else step.opname
        for kind in _VARIABLE_KINDS:
            name = name.replace(kind, "_FAST")
        name = name.replace("_FORWARD_IF", "_IF").replace("_BACKWARD_IF", "_IF")
        one = Instruction(
            _RENAMED.get(name, name),
            step.arg or 0,
            step.argval,
            step.argrepr,
            step.offset,
            line,
            handlers.get(step.offset),
        )
        if "JUMP_IF" in name:
            # Python may leave the jump out of the `try` that its test is in.
            one = replace(one, handler=decoded[-1].handler)
        elif name.count("_FAST") == 2:
            first, second = name.split("_FAST_")
            decoded.append(replace(one, name=f"{first}_FAST", value=one.value[0]))
            one = replace(one, name=second, value=one.value[1])
        elif name == "LOAD_SPECIAL":
            # From Python 3.14: COPY, LOAD_SPECIAL, SWAP, SWAP, LOAD_SPECIAL, CALL.
            decoded[-1] = replace(decoded[-1], name="NOP")
            one, skip_until = replace(one, name="BEFORE_WITH_PAIR"), raw[index + 5].offset
        elif name == "KW_NAMES":
            one = replace(one, value=code.co_consts[one.arg])
        elif name == "SEND":
            skip_until = one.value
        decoded.append(one)
    return decoded


def _handlers(bytecode: dis.Bytecode, names: dict[int, str]) -> dict[int, Handler]:
    """The handler of each offset, past those that only tidy up and raise again."""
    entries = {
        offset: entry
        for entry in bytecode.exception_entries  # type: ignore[attr-defined]
        for offset in range(entry.start, entry.end, 2)
    }
    found = {}
    for offset, entry in entries.items():
        while entry and names[entry.target] != "PUSH_EXC_INFO":
            entry = entries.get(entry.target)
        if entry:
            found[offset] = Handler(entry.target, entry.depth, entry.lasti)
    return found
