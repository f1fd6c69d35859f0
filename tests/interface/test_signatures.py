"""Type objects, and signatures given in advance."""

import pickle

import numpy as np
import pytest

from keelback import TypingError, float32, float64, int32, int64, njit, typeof, types, uint8
from keelback.signatures import as_signature


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (3, "int64"),
        (2**63, "uint64"),
        (2.5, "float64"),
        (True, "bool"),
        (1j, "complex128"),
        (np.float16(1), "float16"),
        (np.longlong(1), "int64"),
        (None, "none"),
        ("text", "unicode_type"),
        ((1, np.int64(2)), "UniTuple(int64 x 2)"),
        ((1, (2.5,), ()), "Tuple(int64, UniTuple(float64 x 1), Tuple())"),
        (np.zeros((2, 3)), "array(float64, 2d, C)"),
        (np.zeros((2, 3), np.uint8).T, "array(uint8, 2d, F)"),
        (np.zeros(4)[::2], "array(float64, 1d, A)"),
        (read_only(np.zeros((), bool)), "readonly array(bool, 0d, C)"),
    ],
)
def test_types_print_as_numbas_do(value, text):
    assert str(typeof(value)) == text
    assert pickle.loads(pickle.dumps(typeof(value))) == typeof(value)


def test_type_objects_have_numbas_attributes():
    matrix = float64[:, ::1]
    assert matrix == types.Array(float64, 2, "C") == typeof(np.zeros((2, 2)))
    assert (matrix.dtype, matrix.ndim, matrix.layout, matrix.mutable) == (float64, 2, "C", True)
    assert repr(matrix) == "Array(float64, 2, 'C', False, aligned=True)"
    assert (float64[::1, :].layout, float64[:].layout) == ("F", "A")
    assert (uint8.bitwidth, uint8.signed, uint8.maxval, int32.minval) == (8, False, 255, -(2**31))
    assert isinstance(int32, types.Integer) and isinstance(float32, types.Float)
    assert types.Tuple([int64, int64]) == types.UniTuple(int64, 2)
    assert list(types.Tuple(iter([int64, float32]))) == [int64, float32]
    assert types.from_dtype(np.dtype("i4")) == int32
    assert (uint8(257), type(float32(1))) == (1, np.float32)


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        ("float64(float64[:], int32)", float64(float64[:], int32)),
        (" void(f4[:, ::1]) ", types.void(float32[:, ::1])),
        ("i8()", int64()),
        ("(int64, bool)", types.Signature(None, [int64, types.boolean])),
        ("int64", types.Signature(None, [int64])),
        ("UniTuple(f8, 2)(optional(i8))", types.UniTuple(float64, 2)(types.Optional(int64))),
        (
            "Tuple((i8, f8))(types.Array(f8, 1, 'C', readonly=True))",
            types.Tuple((int64, float64))(float64[::1].copy(readonly=True)),
        ),
    ],
)
def test_signatures_are_parsed_from_text(text, signature):
    assert as_signature(text) == signature


@pytest.mark.parametrize(
    "text",
    ["float65(i8)", "f8(i8", "f8(f8[1:])", "print('hi')", "f8.name", "f8(i8) + 1", "(" * 5000, ""]
    + ["UniTuple(UniTuple(f8, 9999), 9999)", "UniTuple(f8, 10000000000000)"],
    ids=lambda text: text[:12],
)
def test_text_that_is_no_signature_is_refused(text):
    with pytest.raises(ValueError, match="invalid signature"):
        njit(text)


def test_a_signature_compiles_at_once_and_rejects_other_types():
    first = njit(float64(float64[::1], float64))(lambda a, k: a[0] * k)
    assert repr(first.signatures) == "[(Array(float64, 1, 'C', False, aligned=True), float64)]"
    assert first(np.ones(3), 2) == 2.0
    for wrong in (np.ones(3, int), np.ones(4)[::2], read_only(np.ones(3)), [1.0]):
        with pytest.raises(TypeError, match=r"^No matching definition for argument type\(s\) "):
            first(wrong, 2.0)
    assert len(first.signatures) == 1


def test_arguments_and_results_are_converted(njit):
    @njit("Tuple((u1, f4, c16, f2, f8))(u1, f4, c16, f2, f8[:, :])")
    def convert(byte, single, z, half, matrix):
        return byte, single, z, half, matrix[0, 1]

    matrix = np.arange(4.0).reshape(2, 2)
    single, half = float(np.float32(0.1)), float(np.float16(0.1))
    assert convert(257, 0.1, 2, 0.1, matrix) == (1, single, 2 + 0j, half, 1.0)
    assert convert(np.int8(-1), True, np.float32(2), 1e6, matrix.T) == (255, 1, 2, np.inf, 2.0)


def test_the_closest_of_several_signatures_is_used():
    half = njit(["float32(float32)", "int64(int64)", float64(float64)])(lambda x: x / 2)
    results = half(3), half(np.int8(3)), half(0.1), half(np.float32(0.1))
    assert results == (1, 1, 0.05, float(np.float32(0.05)))
    assert njit(lambda x: half(x))(np.int16(5)) == 2


def test_an_optional_parameter_takes_none_or_a_value(njit):
    @njit("f8(optional(f8), optional(f8[:]))")
    def either(x, a=None):
        if x is not None:
            return x
        return -1.0 if a is None else a[0]

    assert [either(2), either(None), either(None, np.full(1, 7.0))] == [2.0, -1.0, 7.0]


def test_a_signature_may_leave_out_parameters_with_defaults():
    assert njit("f8(f8)")(lambda x, by=2: x * by)(3) == 6.0
    with pytest.raises(TypeError, match="has 1 argument types, but .* takes 2"):
        njit("f8(f8)")(lambda x, by: x * by)


def test_compile_adds_a_signature_without_closing_the_set():
    double = njit(lambda x: x + x)
    double.compile("(float64,)")
    assert double.signatures == [(float64,)]
    assert (double(1.5), double(2)) == (3.0, 4)
    assert double.signatures == [(float64,), (int64,)]


def test_compile_extends_the_declared_signatures():
    echo = njit("(float64,)")(lambda x: x)
    assert repr(echo(np.int8(1))) == "1.0"
    echo.compile((int64,))
    assert repr(echo(np.int8(1))) == "1"


@pytest.mark.parametrize("freeze_globals", [False, True])
def test_a_function_with_a_signature_may_call_itself(freeze_globals):
    for step in (1, 2):

        @njit("int64(int64)", freeze_globals=freeze_globals)
        def climb(n):
            return 0 if n == 0 else climb(n - 1) + step

        assert climb.signatures == [(int64,)]
        assert climb(3) == 3 * step
        assert len(climb._specializations) == 1


def test_a_signature_that_cannot_be_typed_fails_at_decoration():
    with pytest.raises(TypingError) as caught:
        njit("f8(f8)")(lambda x: x[0])
    assert [entry.path.name for entry in caught.traceback] == ["test_signatures.py"]
