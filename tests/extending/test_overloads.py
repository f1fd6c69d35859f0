"""Overloads of functions, operators, methods and attributes."""

import math
import operator

import numpy as np
import pytest

import keelback
from keelback import TypingError, literally, overloads, types
from keelback.errors import FallbackWarning, RequireLiteralValue
from keelback.extending import (
    is_jitted,
    overload,
    overload_attribute,
    overload_method,
    register_jitable,
)


@pytest.fixture(autouse=True)
def own_overloads():
    before = dict(overloads.table)
    yield
    overloads.table.clear()
    overloads.table.update(before)


def stub():
    def function(*arguments, **keywords):
        raise NotImplementedError

    return function


def test_each_overload_serves_the_types_that_it_accepts(njit):
    size = stub()

    @overload(size)
    def of_arrays(x, scale=1):
        if isinstance(x, types.Array):
            rank, dtype = x.ndim, x.dtype
            return lambda x, scale=1: np.full(rank, x.size * scale, dtype)

    @overload(size)
    def of_numbers(x, scale=1):
        if not isinstance(x, types.Number):
            raise TypingError("only numbers have a size")
        return lambda x, scale=1: scale

    f = njit(lambda x: (size(x), size(x, scale=3)))
    assert f(2.5) == (1, 3)
    found = f(np.zeros((2, 2), np.int8))[1]
    assert found.tolist() == [12, 12] and found.dtype == np.int8
    with pytest.raises(TypingError, match=r"(?s)no overload of `function` .*str.*only numbers"):
        f("text")


def test_an_overload_comes_before_the_library_and_falls_through_to_it(njit):
    @overload(np.sum)
    def total(a):
        if a == types.boolean:
            return lambda a: -1

    @overload(len)
    def digits(x):
        if isinstance(x, types.Integer):
            return lambda x: len(str(x))

    f = njit(lambda a, n: (np.sum(True), np.sum(a), np.sum(a, axis=0), len(n), len(a), a.mean()))
    assert f(np.arange(3), 12345) == (-1, 3, 3, 5, 3, 1.0)


def test_a_function_that_the_library_lacks_is_seen_once_it_is_overloaded(njit, backend):
    import zlib

    def use(x):
        return zlib.adler32(x)

    strict, lenient = njit(use), keelback.jit(use, backend=backend)
    with pytest.raises(TypingError, match="adler32"):
        strict(b"")
    with pytest.warns(FallbackWarning):
        assert lenient(b"") == 1
    overload(zlib.adler32)(lambda x: (lambda x: 7) if x == types.bytes_type else None)
    assert strict(b"") == lenient(b"") == 7
    with pytest.raises(TypingError, match="no overload of `adler32`"):
        strict(1.5)


def test_literals_are_offered_last_unless_they_are_preferred(njit):
    late, early, seen = stub(), stub(), []

    def typing(n, flag, mode):
        seen.append((n, flag, mode))
        if isinstance(n, types.IntegerLiteral):
            assert isinstance(flag, types.BooleanLiteral) and isinstance(mode, types.StringLiteral)
            values = n.literal_value, flag.literal_value, mode.literal_value
            return lambda n, flag, mode: values

    overload(late)(typing)
    overload(early, prefer_literal=True)(typing)
    assert njit(lambda: (late(1, True, "a"), early(2, False, "b")))() == (
        (1, True, "a"),
        (2, False, "b"),
    )
    assert seen[0] == (types.int64, types.boolean, types.unicode_type)
    assert [n for n, _, _ in seen[1:]] == [types.literal(1), types.literal(2)]


@pytest.mark.parametrize("raises", [False, True])
def test_an_overload_can_ask_for_an_argument_as_a_constant(njit, raises):
    repeat = stub()

    @overload(repeat)
    def typing(n):
        if isinstance(n, types.Literal):
            items = (0.5,) * n.literal_value
            return lambda n: items
        if raises:
            raise RequireLiteralValue("the count must be a constant")
        return lambda n: literally(n)

    f = njit(lambda n: repeat(n))
    assert f(2) == (0.5, 0.5) and f(1) == (0.5,)


def test_typing_functions_see_dtypes_classes_functions_and_optionals(njit):
    show, seen = stub(), []
    inner = njit(lambda: 1)

    @overload(show)
    def typing(*given):
        seen.append(given)
        if not isinstance(given[0], types.Optional):
            return lambda *given: given[0] is None

    f = njit(lambda a, n: show(None if n else 1.5, a.dtype, np.float32, inner, [n]))
    assert f(np.zeros(1), 1) and not f(np.zeros(1), 0)
    optional, dtype, number, function, items = seen[0]
    assert optional == types.Optional(types.float64) and dtype.dtype == types.float64
    assert isinstance(number, types.NumberClass) and number.instance_type == types.float32
    assert function.dispatcher is inner and items.dtype == types.int64


def test_methods_and_attributes_extend_a_class_of_types(njit):
    @overload_method(types.Array, "scaled")
    def scaled(a, by=2):
        return lambda a, by=2: a * by

    @overload_method(types.Array, "sum")
    def total(a):
        if a.ndim == 2:
            return lambda a: -1.0

    @overload_attribute(types.Array, "last")
    def last(a):
        if a.ndim == 1:
            return lambda a: a[-1]

    @overload_attribute(types.int64, "doubled")
    def doubled(n):
        return lambda n: 2 * n

    @njit
    def f(a, b):
        sums = a.scaled().sum(), a.scaled(by=3).sum(), b.sum(), b.sum(axis=0)[0]
        return sums, a.last, hasattr(b, "last"), (4).doubled

    assert f(np.arange(3.0), np.ones((2, 2))) == ((6, 9, -1, 2), 2, False, 8)
    with pytest.raises(TypingError, match="no attribute `scaled`"):
        njit(lambda x: x.scaled())(1.5)


def test_operators_follow_the_overloads_of_their_functions(njit):
    is_text = lambda ty: ty == types.unicode_type
    overload(operator.sub)(lambda a, b: (lambda a, b: a - len(b)) if is_text(b) else None)
    overload(operator.neg)(lambda a: (lambda a: a[::-1]) if is_text(a) else None)
    overload(operator.getitem)(lambda a, k: (lambda a, k: a >> k & 1) if a == k else None)
    f = njit(lambda n, text: (n - text, -text, n[2], n - 1, operator.sub(n, text)))
    assert f(12, "abc") == (9, "cba", 1, 11, 9)


def test_implementations_take_their_options_or_else_their_callers(njit):
    plain, wrapping = stub(), stub()
    overload(plain)(lambda x: lambda x: x * x)
    overload(wrapping, jit_options={"overflow": "wrap"}, inline="always")(lambda x: lambda x: x * x)

    @register_jitable(error_model="numpy")
    def inverse(x):
        return 1 / x

    @register_jitable
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    assert njit(lambda x: (wrapping(x), inverse(0.0), factorial(5)))(2**32) == (0, math.inf, 120)
    assert njit(overflow="wrap")(lambda x: plain(x))(2**32) == 0
    with pytest.raises(OverflowError):
        njit(lambda x: plain(x))(2**32)
    assert inverse(2) == 0.5 and not is_jitted(inverse) and is_jitted(njit(inverse))


def test_a_typing_function_may_compile_and_recurse(njit):
    depth = stub()

    @overload(depth)
    def typing(x):
        step = njit(lambda: 1)()
        if isinstance(x, types.BaseTuple):
            return lambda x: step + depth(x[0])
        return lambda x: 0

    assert njit(lambda x: list(map(depth, [x])))((((1.5,),), 2)) == [3]


def test_faults_in_an_overload_are_named():
    def use(typing, **settings):
        function = stub()
        overload(function, **settings)(typing)
        return keelback.njit(lambda x: function(x))(1)

    with pytest.raises(ZeroDivisionError):
        use(lambda x: 1 / 0)
    with pytest.raises(TypeError, match="must return a Python function"):
        use(lambda x: 3)
    with pytest.raises(TypingError, match="no attribute `missing`"):
        use(lambda x: lambda x: x.missing)
    with pytest.raises(TypingError, match="does not fit the call"):
        use(lambda: None)
    with pytest.raises(TypingError, match="strict=False"):
        use(lambda x: lambda y: y)
    assert use(lambda x: lambda y: y, strict=False) == 1
    assert repr(use(lambda x: (types.float64(x), lambda x: x))) == "1.0"
    with pytest.raises(TypeError, match="unknown option"):
        overload(len, jit_options={"speed": 1})
    with pytest.raises(TypeError, match="expected a type"):
        overload_method(np.ndarray, "size")
