"""cfuncs, calls of C functions, and functions as run-time values."""

import ctypes
import functools
import gc
import math
import sys
import threading

import cffi
import numpy as np
import pytest
from harness.checking import no_leaks

import keelback
from keelback import TypingError, carray, farray, float64, int32, int64, jitclass, typed, types
from keelback.extending import get_cython_function_address
from keelback.types import CPointer, FunctionType, voidptr

UNARY = FunctionType(float64(float64))
DOUBLES = ctypes.POINTER(ctypes.c_double)

libc = ctypes.CDLL(None)
for name, result, *parameters in [
    ("ldexp", ctypes.c_double, ctypes.c_double, ctypes.c_int),
    ("modf", ctypes.c_double, ctypes.c_double, DOUBLES),
    ("fabsf", ctypes.c_float, ctypes.c_float),
    ("memchr", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t),
    ("memset", None, ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t),
    ("qsort", None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_void_p),
]:
    getattr(libc, name).restype, getattr(libc, name).argtypes = result, parameters


@pytest.fixture(params=["llvm", "cranelift"])
def generator(request):
    with no_leaks():
        yield request.param


@pytest.fixture
def njit(generator):
    return functools.partial(keelback.njit, backend=generator)


@pytest.fixture
def cfunc(generator):
    return functools.partial(keelback.cfunc, backend=generator)


def test_c_passes_every_kind_of_number_in_registers_and_on_the_stack(cfunc):
    @cfunc("float32(int8, uint8, int16, uint32, bool, int32, int64, int8, float32, float64)")
    def total(a, b, c, d, e, f, g, h, x, y):
        return int(a) + int(b) + int(c) + int(d) - 2**32 + e + int(f) + g + int(h) + x + y

    given = (-1, 255, -300, 2**32 - 1, True, -5, 7, -2, 0.5, 0.25)
    assert total.ctypes(*given) == total.cffi(*given) == total(*given) == -45.25
    assert total.address == ctypes.cast(total.ctypes, ctypes.c_void_p).value
    assert total.native_name.endswith("total") and "define" in total.inspect_llvm()
    assert keelback.typeof(total) == FunctionType(total.signature)


def test_names_are_bound_once_but_arrays_and_instances_stay_shared(cfunc):
    @jitclass
    class Counter:
        calls: int = 0

    scale, table, counter = 2.0, np.ones(2), Counter()

    @cfunc(float64(int64))
    def look_up(k):
        counter.calls += 1
        return scale * table[k]

    pointer, scale, table[1] = look_up.ctypes, 100.0, 4.0
    del look_up
    gc.collect()
    assert pointer(1) == 8.0 and counter.calls == 1


def test_an_exception_gives_c_zero_and_reaches_every_other_caller(cfunc, njit, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda it: reported.append(it.exc_type))
    inverse = cfunc("float64(float64)")(lambda x: 1 / x)

    @njit
    def guarded(x):
        try:
            return inverse(x)
        except ZeroDivisionError:
            return -1.0

    assert inverse.ctypes(0.0) == 0.0 and reported == [ZeroDivisionError]
    assert (guarded(4), guarded(0)) == (0.25, -1.0)
    with pytest.raises(ZeroDivisionError):
        inverse(0.0)


def test_threads_that_python_never_saw_can_call_a_cfunc(cfunc):
    @cfunc(voidptr(voidptr))
    def work(data):
        values = carray(data, 100, np.float64)
        values[:] = np.cumsum(values)
        return data

    rows, threads = np.ones((4, 100)), (ctypes.c_ulong * 4)()
    # These hold the GIL, so the threads must do without it.
    held, given = ctypes.PyDLL(None), ctypes.c_void_p()
    for k, row in enumerate(rows):
        place = ctypes.byref(threads, k * ctypes.sizeof(ctypes.c_ulong))
        assert held.pthread_create(place, None, work.ctypes, ctypes.c_void_p(row.ctypes.data)) == 0
    for thread, row in zip(threads, rows):
        assert held.pthread_join(ctypes.c_ulong(thread), ctypes.byref(given)) == 0
        assert given.value == row.ctypes.data and row[-1] == 100


def test_a_cfunc_can_print_draw_and_recurse(cfunc, capsys):
    @cfunc("float64(int64)")
    def noisy(n):
        print(n)
        return noisy(n - 1) if n else np.random.random()

    results, state = [], np.random.get_state()
    thread = threading.Thread(target=lambda: results.append(noisy.ctypes(1)))
    thread.start()
    thread.join()
    np.random.set_state(state)
    assert results == [np.random.random()] and capsys.readouterr().out == "1\n0\n"


def test_scipy_takes_a_cfunc_as_a_low_level_callable():
    from scipy import LowLevelCallable, integrate, ndimage

    bell = keelback.cfunc("float64(float64)")(lambda x: math.exp(-x * x))
    for pointer in (bell.ctypes, bell.cffi):
        area, _ = integrate.quad(LowLevelCallable(pointer), -np.inf, np.inf)
        assert area == pytest.approx(math.sqrt(math.pi))

    @keelback.cfunc("intc(CPointer(float64), intp, CPointer(float64), voidptr)")
    def spread(window, size, result, data):
        result[0] = np.ptp(carray(window, size))
        return 1

    image = np.random.default_rng(1).random((20, 20))
    found = ndimage.generic_filter(image, LowLevelCallable(spread.ctypes), size=3)
    assert np.array_equal(found, ndimage.generic_filter(image, np.ptp, size=3))


def test_cython_functions_are_found_by_name():
    from scipy import special

    address = get_cython_function_address("scipy.special.cython_special", "j0")
    j0 = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int)(address)
    assert keelback.njit(lambda x: j0(x, 0))(1.5) == special.j0(1.5)
    with pytest.raises(ValueError, match="exports no C function `j00`"):
        get_cython_function_address("scipy.special.cython_special", "j00")


def test_python_calls_a_cfunc_with_keywords_and_defaults(cfunc):
    power = cfunc("float64(float64, int64)")(lambda x, n=2: x**n)
    assert (power(3), power(n=3, x=2)) == (9, 8)


def test_arrays_over_pointers_share_their_memory_as_they_do_in_python(njit):
    def views(p, address):
        return carray(p, (2, 3)), farray(p, (2, 3)), carray(address, 2, np.int64), p[4]

    a = np.arange(6.0)
    given = a.ctypes.data_as(DOUBLES), ctypes.c_void_p(a.ctypes.data)
    for found, expected in zip(njit(views)(*given), views(*given)):
        assert np.array_equal(found, expected) and type(found) is type(expected)
        assert np.isscalar(found) or np.shares_memory(found, a)
    with pytest.raises(ValueError, match="NULL"):
        njit(views)(DOUBLES(), given[1])
    with pytest.raises(ValueError, match="shape"):
        njit(lambda a: carray(a.ctypes, -1))(a)
    assert njit(lambda: np.arange(3.0).ctypes)()[2] == 2.0


def test_pointers_lead_to_pointers_and_to_structures(cfunc):
    point = np.dtype([("x", np.int32), ("y", np.float64)], align=True)

    @cfunc(float64(CPointer(CPointer(float64)), CPointer(keelback.from_dtype(point))))
    def f(rows, points):
        rows[0] = rows[1] + 1
        points[0].y = 9.0
        return rows[0][0] + carray(points, 2)[1].x

    a, points = np.array([1.0, 2.5]), np.array([(1, 0), (3, 0)], point)
    rows = (DOUBLES * 2)(None, a.ctypes.data_as(DOUBLES))
    assert f(rows, points) == 5.5 and rows[0][0] == 2.5 and points["y"][0] == 9


def test_ctypes_functions_are_called_as_globals_and_as_arguments(njit):
    def f(function, x):
        whole = np.zeros(1)
        part = libc.modf(x, whole.ctypes)
        return function(x, 3), part, whole[0], libc.fabsf(-x)

    assert repr(njit(f)(libc.ldexp, 2.5)) == repr((20.0, 0.5, 2.0, 2.5))
    callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int)(lambda x, n: x + n)
    assert njit(f)(callback, 2.5)[0] == 5.5


def test_an_address_keeps_its_array_alive_and_sees_its_latest_values(njit):
    def f(n):
        a = np.arange(n).astype(np.uint8)
        before = a + 1
        libc.memset(a.ctypes.data + 1, 7, 2)
        start = a.ctypes.data
        found, missing = libc.memchr(start, 7, n), libc.memchr(start, 99, n)
        return before.tolist(), a.tolist(), found - start, missing is None, start % 1

    assert njit(f)(5) == f(5)
    a = np.zeros(1)

    @njit("UniTuple(intp, 5)(float64[::1])")
    def addresses(a):
        p, held = a.ctypes.data, np.zeros(1, np.uintp)
        held[0] = p
        return p, int(p), np.intp(p), held[0], p + 8 - 8

    assert {*addresses(a), njit(lambda a: a.ctypes.data)(a)} == {a.ctypes.data}


def test_c_calls_back_into_a_cfunc(cfunc, njit):
    descending = cfunc(int32(CPointer(int64), CPointer(int64)))(lambda a, b: b[0] - a[0])
    a = np.array([2, 3, 1])
    njit(lambda a: libc.qsort(a, a.size, a.itemsize, descending))(a)
    assert a.tolist() == [3, 2, 1]


def test_cffi_functions_take_buffers_and_pointers(njit):
    ffi = cffi.FFI()
    ffi.cdef("double frexp(double, int *); long labs(long); char *strchr(const char *, int);")
    library = ffi.dlopen(None)

    @njit
    def f(function, exponent, text):
        own = np.zeros(1, np.int32)
        library.frexp(1024.0, ffi.from_buffer(own))
        is_missing = library.strchr(text, 120) == ffi.NULL
        return library.frexp(8.0, exponent), exponent[0], own[0], function(-3), is_missing

    assert f(library.labs, ffi.new("int *"), ffi.new("char[]", b"abc")) == (0.5, 4, 11, 3, True)
    with pytest.raises(ValueError, match="contiguous"):
        njit(lambda a: ffi.from_buffer(a))(np.zeros(4)[::2])


def test_one_compilation_serves_every_function_of_a_type(cfunc, njit):
    offset = 1.0
    half, shifted = cfunc(UNARY.signature)(lambda x: x / 2), njit(lambda x: x + offset)
    twice = njit(float64(UNARY, float64))(lambda f, x: f(f(x)))
    outer = njit(lambda x: twice(shifted, x) + twice(half, x))
    assert (twice(half, 8), twice(shifted, 8), outer(8)) == (2, 10, 12)
    offset = 2.0
    assert (twice(shifted, 8), outer(8)) == (12, 14) and len(twice.signatures) == 1
    with pytest.raises(TypingError):
        twice(njit(lambda x, y: x), 1)


def test_typed_containers_hold_functions(cfunc, njit):
    half, square = cfunc(UNARY.signature)(lambda x: x / 2), njit(lambda x: x * x)
    steps = typed.List.empty_list(UNARY)
    steps.extend([half])
    steps.append(square)

    @njit
    def run(steps, x):
        steps.append(half)
        for step in steps:
            x = step(x)
        return x

    assert run(steps, 8.0) == 8.0 and list(steps) == [half, square, half]
    assert njit(lambda fs: [f(2.0) for f in fs])((half, half)) == [1, 1]
    assert njit(lambda f, k: ((f if k else square)(4.0), f is half))(half, 0) == (16, True)


def test_function_values_take_and_give_arrays(njit):
    vector = FunctionType(float64[::1](float64[::1], types.unicode_type))
    apply = njit((vector, float64[::1]))(lambda f, a: f(f(a, "ab"), "c")[1:])
    assert apply(njit(lambda a, text: a * len(text)), np.arange(3.0)).tolist() == [2, 4]


def test_endless_recursion_through_function_values_raises():
    njit = keelback.njit
    call = njit(float64(UNARY, float64))(lambda f, x: f(x))

    @njit
    def down(x):
        return call(down, x - 1) + 1 if x else 0.0

    assert down(5.0) == 5
    with pytest.raises(RecursionError):
        down(0.5)


def test_misuse_is_named():
    njit, cfunc, items = keelback.njit, keelback.cfunc, [1.0]
    for message, misuse in [
        ("argtypes", lambda: njit(lambda: libc.getpid())()),
        (r"does not accept \(float64, float64\)", lambda: njit(lambda: libc.ldexp(1.0, 2.0))()),
        ("does not accept", lambda: njit(lambda a: libc.modf(1.0, a.ctypes))(np.zeros(1, int))),
        ("needs a `dtype`", lambda: njit(lambda a: carray(a.ctypes.data, 1))(np.zeros(1))),
        ("only real numbers and pointers", lambda: cfunc("void(float64[:])")(lambda a: None)),
        ("cannot share a list", lambda: cfunc("float64()")(lambda: items[0])),
    ]:
        with pytest.raises(TypingError, match=message):
            misuse()
    with pytest.raises(TypeError, match="needs a signature"):
        cfunc(lambda x: x)


def test_wasm_has_no_c_interface():
    njit = functools.partial(keelback.njit, backend="wasm")
    half = keelback.cfunc(UNARY.signature)(lambda x: x / 2)
    for use in [
        lambda: keelback.cfunc("int64()", backend="wasm")(lambda: 1),
        lambda: njit(lambda: libc.ldexp(1.0, 2))(),
        lambda: njit(lambda: half(1.0))(),
        lambda: njit(lambda a: a.ctypes.data)(np.zeros(1)),
        lambda: njit(lambda p: p)(DOUBLES()),
    ]:
        with pytest.raises(TypingError, match="not available on Wasm"):
            use()
