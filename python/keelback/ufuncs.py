"""`vectorize` and `guvectorize`. NumPy runs the outer loops, and the library the inner ones."""

from __future__ import annotations

import functools
from types import FunctionType

from keelback import _native, signatures, types
from keelback.dispatcher import Dispatcher
from keelback.errors import KeelbackError
from keelback.wrappers import Wrapper, as_kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

_MOST_OPERANDS = 64
_TAKES_STARRED = 0x04


def vectorize(signatures_or_function: Any = None, *, identity: Any = None, **options: Any) -> Any:
    """Makes a NumPy ufunc of a function of numbers.

    Given signatures, it has those loops alone. Otherwise it has one for any operands' types.
    """
    if isinstance(signatures_or_function, (FunctionType, Dispatcher)):
        return vectorize(identity=identity, **options)(signatures_or_function)
    return _Decorator(DUFunc, signatures_or_function, options, identity=identity)


def guvectorize(
    *arguments: Any, identity: Any = None, writable_args: Iterable[int | str] = (), **options: Any
) -> Any:
    """Makes a generalized ufunc of a function that takes its inputs, then fills its outputs.

    The arguments are a list of signatures, which may be left out, and a layout such as "(n)->()".
    """
    if len(arguments) not in (1, 2) or not isinstance(arguments[-1], str):
        raise TypeError('guvectorize takes any signatures, and then a layout such as "(n)->(n)"')
    *declared, layout = arguments
    recipe = {"layout": layout, "identity": identity, "writable": tuple(writable_args)}
    return _Decorator(GUFunc, declared[0] if declared else None, options, **recipe)


class _Decorator:
    def __init__(self, cls: Any, declared: Any, options: dict[str, Any], **recipe: Any) -> None:
        target = options.pop("target", "cpu")
        if target not in ("cpu", "parallel"):
            raise ValueError(f"target must be 'cpu' or 'parallel', not {target!r}")
        if not isinstance(declared, list) and not _is_tuple_of_signatures(declared):
            declared = [] if declared is None else [declared]
        declared = [signatures.as_signature(signature) for signature in declared]
        self._options = options
        if declared and options.get("dialect") == "numba":
            self._options["freeze_globals"] = True
        self._build = functools.partial(cls, declared=declared, target=target, **recipe)

    def __call__(self, function: object) -> Any:
        try:
            return self._build(as_kernel(function, self._options))
        except KeelbackError as error:
            error.__traceback__ = None
            raise


def _is_tuple_of_signatures(given: object) -> bool:
    def is_signature(item: object) -> bool:
        return "(" in item if isinstance(item, str) else not isinstance(item, types.Type)

    return isinstance(given, tuple) and all(map(is_signature, given))


class _LoopAdded(TypeError):
    """NumPy only looks for a new loop if promotion changed a dtype, so the call must start over."""


class Ufunc(Wrapper):
    """Acts as its `ufunc`, a real `numpy.ufunc`."""

    def __init__(
        self,
        kernel: Dispatcher,
        recipe: dict[str, Any],
        nin: int,
        writable: Sequence[bool],
        layout: str | None = None,
    ) -> None:
        import numpy as np

        super().__init__(kernel, recipe, parallel=recipe["target"] == "parallel")
        identity = recipe["identity"]
        self._is_reorderable = identity is not None
        if isinstance(identity, str) and identity == "reorderable":
            identity = None
        elif identity is not None and not isinstance(identity, (int, float, complex, np.number)):
            raise ValueError(f"identity must be a number, None or 'reorderable', not {identity!r}")
        self.identity, self.nin, self.nargs = identity, nin, len(writable)
        self.nout = self.nargs - nin
        if nin == 0 or self.nargs > _MOST_OPERANDS:
            raise TypeError(f"a ufunc has at least one input and {_MOST_OPERANDS} operands at most")
        self.ufunc = _native.new_ufunc(self, self.__name__, nin, writable, layout, identity)
        self.signature = self.ufunc.signature
        self._loops: list[tuple[Any, ...]] = []
        _pickle_real_ufuncs()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._run(self.ufunc, arguments, keywords)

    def reduce(self, *arguments: Any, **keywords: Any) -> Any:
        return self._run(self.ufunc.reduce, arguments, keywords)

    def accumulate(self, *arguments: Any, **keywords: Any) -> Any:
        return self._run(self.ufunc.accumulate, arguments, self._in_one_type(arguments, keywords))

    def reduceat(self, *arguments: Any, **keywords: Any) -> Any:
        return self._run(self.ufunc.reduceat, arguments, self._in_one_type(arguments, keywords))

    def outer(self, *arguments: Any, **keywords: Any) -> Any:
        return self._run(self.ufunc.outer, arguments, keywords)

    def at(self, *arguments: Any) -> Any:
        return self._run(self.ufunc.at, arguments, {})

    @property
    def types(self) -> list[str]:
        """The loops so far, in NumPy's notation."""
        codes = ("".join(dtype.char for dtype in loop) for loop in self._loops)
        return [f"{code[: self.nin]}->{code[self.nin :]}" for code in codes]

    @property
    def ntypes(self) -> int:
        return len(self._loops)

    def _run(self, method: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except _LoopAdded:
            pass
        return self._run(method, arguments, keywords)

    def _in_one_type(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        """Some methods need a loop of one type, which promotion cannot tell from their operands."""
        import numpy as np

        out, is_open = keywords.get("out"), not self._recipe["declared"]
        if not is_open or not isinstance(out, np.ndarray) or keywords.get("dtype") is not None:
            return keywords
        own = (array.dtype for array in arguments[:1] if hasattr(array, "dtype"))
        return {**keywords, "dtype": np.result_type(out, *own)}

    def _declare(self, loops: Iterable[tuple[Any, ...]]) -> None:
        """Types the kernel for each loop. Code is only generated when one first runs."""
        for loop in loops:
            self._add(self._driver(loop[: self.nin], loop))

    def _add(self, loop: tuple[Any, ...]) -> bool:
        if loop in self._loops:
            return False
        self._loops.append(loop)
        _native.add_loop(self.ufunc, loop, self._is_reorderable)
        return True

    def _promote(self, operands: tuple[Any, ...], fixed: tuple[Any, ...]) -> tuple[Any, ...]:
        """The loop for these DType classes. A reduction has none for its first operand."""
        inputs = tuple(map(self._as_type, operands[: self.nin]))
        wanted = tuple(map(self._as_type, fixed))
        if self.nin == 2 and self.signature is None and fixed[0] and not fixed[1]:
            inputs = None, wanted[0]
        loop: tuple[Any, ...] | None = self._driver(inputs, wanted)
        if loop is None:
            names = ", ".join(getattr(ty, "__name__", str(ty)) for ty in inputs if ty is not None)
            known = f"; it has {', '.join(self.types)}" if self._recipe["declared"] else ""
            raise TypeError(f"ufunc '{self.__name__}' has no loop for ({names}){known}")
        if self._add(loop) and tuple(map(type, loop)) == operands:
            raise _LoopAdded(f"ufunc '{self.__name__}' had no loop for these types until now")
        return loop

    def _as_type(self, cls: Any) -> Any:
        """The dtype of a DType class, or the class of a Python number."""
        import numpy as np

        if cls is None or cls.type in (int, float, complex):
            return cls and cls.type
        dtype = np.dtype(cls.type)
        if dtype.kind not in "biufc" or dtype.char in "gG":
            raise TypeError(f"ufunc '{self.__name__}' takes numbers, not `{dtype}`")
        return np.dtype(dtype.name)


class DUFunc(Ufunc):
    """What `vectorize` gives."""

    def __init__(self, kernel: Dispatcher, **recipe: Any) -> None:
        code, declared = kernel.py_func.__code__, recipe["declared"]
        nin = code.co_argcount
        if declared and (code.co_flags & _TAKES_STARRED or kernel.__defaults__):
            nin = len(declared[0].args)
        super().__init__(kernel, recipe, nin, [False] * nin + [True])
        loops = tuple(
            (
                *_dtypes(it, nin, takes_arrays=False),
                None if it.return_type is None else _dtype(it.return_type),
            )
            for it in declared
        )
        # The library gives some names, such as "add", a meaning.
        name = f"{self.__module__}.{self.__name__}"
        fields = name, kernel, nin, loops, self.identity, self._is_reorderable
        self._record = "keelback.Vectorized", fields
        self._declare(loops)


class GUFunc(Ufunc):
    """What `guvectorize` gives."""

    def __init__(self, kernel: Dispatcher, **recipe: Any) -> None:
        layout, declared = "".join(recipe["layout"].split()), recipe["declared"]
        inputs, outputs = _parse_layout(layout)
        axes, nin, code = inputs + outputs, len(inputs), kernel.py_func.__code__
        names = code.co_varnames[: code.co_argcount]
        if not len(names) - len(kernel.__defaults__ or ()) <= len(axes) <= len(names):
            raise TypeError(
                f"the layout {layout} has {len(axes)} operands, but `{kernel.__name__}` takes "
                f"{len(names)}: its inputs, and then its outputs"
            )
        if unknown := set(recipe["writable"]) - {*names[:nin], *range(nin)}:
            raise ValueError(f"writable_args has {unknown.pop()!r}, which is not an input")
        writable = [
            k >= nin or not {k, names[k]}.isdisjoint(recipe["writable"]) for k in range(len(axes))
        ]
        super().__init__(kernel, recipe, nin, writable, layout)
        loops = tuple(_dtypes(it, len(axes), takes_arrays=True) for it in declared)
        ranks = {tuple(getattr(ty, "ndim", 0) for ty in it.args) for it in declared}
        usual = tuple(len(axes[k]) or int(writable[k]) for k in range(len(axes)))
        passed = ranks.pop() if ranks else usual
        if ranks or any(r not in (u, u or 1) for r, u in zip(passed, usual, strict=True)):
            raise TypeError(
                f"the signatures' axes do not fit the layout {layout}, or differ. For `()`, an "
                "output is declared as a vector, and an input as a number or a vector"
            )
        fields = self.__name__, kernel, nin, loops, axes, passed, tuple(writable)
        self._record = "keelback.Generalized", fields
        self._declare(loops)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not self._recipe["declared"] and not keywords.keys() & {"dtype", "signature"}:
            out = keywords.get("out", arguments[self.nin :])
            outputs = out if isinstance(out, tuple) else (out,)
            if len(outputs) < self.nout or any(output is None for output in outputs):
                raise TypeError(f"`{self.__name__}` has no signatures, so pass it its outputs")
            dtypes = (getattr(output, "dtype", None) for output in outputs)
            keywords["signature"] = (
                *[None] * self.nin,
                *(it if it is None else type(it) for it in dtypes),
            )
        return super().__call__(*arguments, **keywords)


def _parse_layout(layout: str) -> list[tuple[tuple[str | int, ...], ...]]:
    """The names or fixed lengths of each input's axes, and of each output's."""
    import re

    operand = r"\((\w+\??(,\w+\??)*)?\)"
    if not re.fullmatch(rf"{operand}(,{operand})*->{operand}(,{operand})*", layout):
        raise ValueError(f'invalid layout {layout!r}: expected one such as "(m,n),(n)->(m)"')
    return [
        tuple(
            tuple(int(name) if name.isdigit() else name for name in names.split(",") if name)
            for names in re.findall(r"\((.*?)\)", side)
        )
        for side in layout.split("->")
    ]


def _dtypes(signature: types.Signature, count: int, takes_arrays: bool) -> tuple[Any, ...]:
    if len(signature.args) != count:
        raise TypeError(f"the signature {signature} should have {count} argument types")
    return tuple(
        _dtype(ty.dtype if takes_arrays and isinstance(ty, types.Array) else ty)
        for ty in signature.args
    )


def _dtype(ty: types.Type) -> Any:
    if not isinstance(ty, (types.Number, types.Boolean)):
        raise TypeError(f"a ufunc's elements must be numbers, not {ty}")
    return types.as_dtype(ty)


@functools.cache
def _pickle_real_ufuncs() -> None:
    """`__array_ufunc__` is handed the real ufunc, which NumPy would pickle by its bare name."""
    import copyreg

    import numpy as np

    reduce_others = copyreg.dispatch_table.get(np.ufunc, np.ufunc.__reduce__)

    def reduce(ufunc: Any) -> Any:
        owner = _native.ufunc_owner(ufunc)
        return reduce_others(ufunc) if owner is None else (getattr, (owner, "ufunc"))

    copyreg.pickle(np.ufunc, reduce)
