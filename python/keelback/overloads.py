"""The overloads that the program has registered, which the compiler asks about each call."""

from __future__ import annotations

import operator
from itertools import zip_longest
from types import FunctionType

from keelback import types
from keelback.decorators import njit
from keelback.dispatcher import Dispatcher
from keelback.errors import TypingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# By a function's id, by a special method's name, or by a dot and a member's name. A tuple is
# replaced rather than changed, which is how code that was compiled with it finds out.
table: dict[str, tuple[Overload, ...]] = {}
newest: Overload | None = None

_PROTOCOLS = {
    **{
        id(function): name
        for name, function in vars(operator).items()
        if name[:2] == "__" and callable(function)
    },
    **{id(it): f"__{it.__name__}__" for it in (abs, bool, hash, len, repr, str)},
    id(operator.invert): "__invert__",
    id(operator.truth): "__bool__",
}


class Overload:
    """A typing function. Its `target` is a function, or else the type that has the member."""

    def __init__(
        self,
        target: Any,
        name: str,
        typing: Callable[..., Any],
        options: dict[str, Any],
        strict: bool,
        prefer_literal: bool,
        is_attribute: bool = False,
    ) -> None:
        if not callable(typing):
            raise TypeError(f"an overload must be a function of types, not {typing!r}")
        self.target = target
        self.name = name
        self.typing = typing
        self.options = options
        self.strict = strict
        self.prefer_literal = prefer_literal
        self.is_attribute = is_attribute

    def register_for_function(self) -> None:
        self._register(str(id(self.target)))
        if id(self.target) in _PROTOCOLS:
            self._register(_PROTOCOLS[id(self.target)])

    def register_for_member(self) -> None:
        self._register(f".{self.name}")

    def _register(self, key: str) -> None:
        global newest
        table[key] = (*table.get(key, ()), self)
        newest = self

    def applies_to(self, ty: types.Type) -> bool:
        if isinstance(self.target, type):
            return isinstance(ty, self.target) or isinstance(types.unliteral(ty), self.target)
        return self.target in (ty, types.unliteral(ty))

    def implementation(self, given: tuple[types.Type, ...], keywords: list[str]) -> object:
        """The function to compile for a call, if there is one. The last arguments are named."""
        import inspect

        count = len(given) - len(keywords)
        named = dict(zip(keywords, given[count:], strict=True))
        try:
            inspect.signature(self.typing).bind(*given[:count], **named)
        except TypeError as error:
            raise TypingError(f"an overload does not fit the call: {error}") from None
        found = self.typing(*given[:count], **named)
        if found is None:
            return None
        signature, function = found if isinstance(found, tuple) else (None, found)
        if not isinstance(function, (FunctionType, Dispatcher)):
            raise TypeError(
                f"an overload of `{self.name}` must return a Python function or None, "
                f"not {function!r}"
            )
        if self.strict:
            self._require_same_parameters(function)
        # A plain function takes its caller's options.
        return njit(signature, **self.options)(function) if signature or self.options else function

    def _require_same_parameters(self, function: Callable[..., Any]) -> None:
        import inspect

        ours, theirs = inspect.signature(self.typing), inspect.signature(function)
        for own, other in zip_longest(ours.parameters.values(), theirs.parameters.values()):
            if other and other.kind == other.VAR_POSITIONAL:
                return
            if not (own and other and _is_alike(own, other)):
                raise TypingError(
                    f"an overload takes {ours}, but its implementation takes {theirs}; "
                    "make them alike, or pass strict=False"
                )


def _is_alike(own: Any, other: Any) -> bool:
    has_same_default = own.default is other.default or repr(own.default) == repr(other.default)
    return bool(own.name == other.name and has_same_default)
