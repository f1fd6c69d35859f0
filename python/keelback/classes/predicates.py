"""The built-in guards and tests of call tables. Each is only data, which the compiler evaluates."""

from __future__ import annotations

from keelback import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Rule:
    def __init__(self, name: str, *operands: object) -> None:
        self.name = name
        self.operands = operands

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.operands))})".removesuffix("()")


class Test(Rule):
    def __call__(self, ty: object, /) -> bool:
        return _native.accepts(self, [ty], False)


class Guard(Rule):
    def __call__(self, types: Iterable[object], /) -> bool:
        return _native.accepts(self, list(types), True)
