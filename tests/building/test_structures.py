"""Structured arrays and their elements."""

import numpy as np
import pytest

import keelback
from keelback import types
from keelback.errors import TypingError

FIELDS = [
    ("flag", "u1"),
    ("mass", "f8"),
    ("at", "f4", (2, 3)),
    ("inner", [("n", "i2"), ("when", "M8[s]")]),
    ("name", "S3"),
]
PACKED, ALIGNED = np.dtype(FIELDS), np.dtype(FIELDS, align=True)
PAIR = np.dtype([("x", "f8"), ("n", "i4")])


def bodies(rng, dtype, shape=5):
    a = np.zeros(shape, dtype)
    for field in (a["flag"], a["mass"], a["at"], a["inner"]["n"], a["inner"]["when"], a["name"]):
        field[...] = rng.integers(0, 100, field.shape)
    return a


@pytest.mark.parametrize("dtype", [PACKED, ALIGNED], ids=["packed", "aligned"])
def test_fields_are_views(check, rng, dtype):
    def update(a):
        for body in a:
            body["mass"] += body["at"][1, 2] * body["flag"]
            body["inner"]["n"] = 7
        a["at"][:, 0] *= 2
        a["flag"] = 1
        a[1]["at"] = 0
        return a["mass"].sum(), a["inner"]["when"], a[0]["at"], a[2], a[-1][1], a.dtype.names

    check(update, bodies(rng, dtype)[::-1])


def test_fields_as_attributes(njit, rng):
    @njit
    def update(a):
        a[0].mass = a[1].mass + a[1].inner.n
        a.flag[1:] = 9
        a.at = 1
        return a.mass

    for a in (bodies(rng, PACKED), bodies(rng, PACKED).view(np.recarray)):
        expected = a["mass"][1] + a["inner"]["n"][1]
        assert update(a)[0] == a["mass"][0] == expected
        assert (a["flag"][1:] == 9).all() and (a["at"] == 1).all()


def test_whole_elements_are_copied(check, rng):
    def moved(a):
        b = a.copy()
        b[0, 0]["mass"] = -1
        kept = a[0, 1].copy()
        a[0, 1] = a[1, 1]
        a[1:] = a[:-1]
        return b, kept, a[a["flag"] > 50], np.concatenate((a, b), 1), a.T.ravel(), np.zeros_like(a)

    check(moved, bodies(rng, ALIGNED, (3, 2)))


def test_shuffling_loses_no_element(check, rng):
    def shuffled(a):
        np.random.seed(1)
        np.random.shuffle(a)

    check(shuffled, bodies(rng, PACKED, 9))


def test_a_view_of_some_fields_leaves_the_others(njit):
    a = np.array([(1.0, 2), (3.0, 4)], PAIR)

    @njit
    def shift(view):
        view[0] = view[1]

    shift(a[["n"]])
    assert a.tolist() == [(1.0, 4), (3.0, 4)]


def test_creation_from_tuples(check):
    def made(n):
        a = np.ones(n, PAIR)
        a[0] = 2.5, n
        a[2:] = (0.5, 7)
        spelled = np.zeros(2, [("p", np.int8), ("q", "f4", 2)])
        listed = np.array([(1.5, 2), (n, 4)], PAIR), np.array([(k, k) for k in range(n)], PAIR)
        x, count = a[0]
        return (
            a,
            spelled,
            listed,
            x + count,
            a == a[1],
            a[0] != a[1],
            a.astype([("a", "f4"), ("b", "f4")]),
        )

    check(made, 4)


def test_an_element_passes_both_ways_as_a_view(njit):
    a = np.zeros(3, PAIR)

    @njit
    def bump(record):
        record["n"] += 1
        return record

    bump(bump(a[1]))["x"] = 2.5
    assert a.tolist() == [(0, 0), (2.5, 2), (0, 0)]
    a.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        bump(a[0])


def test_elements_in_a_list_keep_their_array_alive(check):
    def collected(n):
        records = [np.ones(2, PAIR)[1] for _ in range(n)]
        records[0]["x"] = 5
        return records

    check(collected, 3)


def test_record_types(njit, rng):
    body = keelback.from_dtype(ALIGNED)
    a = bodies(rng, ALIGNED)
    assert (body.dtype, body.offset("mass"), body.typeof("mass")) == (ALIGNED, 8, types.float64)
    assert keelback.typeof(a) == body[::1] and keelback.typeof(a[0]) == body
    total = njit(types.float64(body[:], body))(lambda a, one: a[0]["mass"] + one["mass"])
    assert total(a, a[1]) == a["mass"][:2].sum()
    pair = types.Record.make_c_struct([("n", types.int8), ("x", types.float64)])
    assert njit(lambda: np.zeros(1, pair))().dtype == np.dtype(
        [("n", "i1"), ("x", "f8")], align=True
    )


def test_renamed_fields_are_seen(njit):
    a = np.array([(1.0, 2.0)], [("p", "f8"), ("q", "f8")])
    first, copy = njit(lambda a: a[0]["p"]), njit(lambda a: a.copy())
    assert first(a) == 1
    copy(a).dtype.names = "r", "s"
    assert copy(a).dtype.names == ("p", "q")
    a.dtype.names = "q", "p"
    assert first(a) == 2


def test_what_cannot_be_read_is_refused_by_name(njit, rng):
    for function, message in [
        (lambda a: a["name"], r"\|S3"),
        (lambda a: a["size"], "no field size"),
    ]:
        with pytest.raises(TypingError, match=message):
            njit(function)(bodies(rng, PACKED))
    for a, message in [
        (np.zeros(2, [("x", ">f8")]), "byte-swapped"),
        (np.zeros(2, ">M8[s]"), "byte-swapped"),
        (np.zeros(2, ">i4"), "byte-swapped"),
        (np.zeros(2, [("x", "O")]), "'O'"),
        (np.ma.zeros(2, PAIR), "MaskedArray"),
        (np.ma.zeros(2), "MaskedArray"),
    ]:
        with pytest.raises(TypingError, match=message):
            njit(lambda a: a[0])(a)
