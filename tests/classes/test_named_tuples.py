import collections
import typing

import numpy as np
import pytest

import keelback
from keelback import types
from keelback.errors import TypingError

Point = collections.namedtuple("Point", "x y z", defaults=[7])


class Span(typing.NamedTuple):
    start: int
    stop: float = 1.5

    def width(self):
        return self.stop - self.start

    @property
    def middle(self):
        return (self.start + self.stop) / 2

    @classmethod
    def unit(cls):
        return cls(0, 1.0)


class Loud(Point):
    def __str__(self):
        return f"{self.x}!"

    def __add__(self, other):
        return Loud(self.x + other.x, self.y + other.y)


def test_construction_takes_keywords_and_defaults(check):
    def make(n):
        made = Point(n, 2.5), Point(z="last", y=n, x=None), Span(stop=2.0, start=n), Span(n)
        return made, Point._make((1, n, 3)), Point._make([n, n, n]), Span.unit(), Point._fields

    check(make, 3)


def test_it_is_a_tuple(check):
    def use(p, k):
        x, y, _ = p
        total = 0
        for item in p:
            total += item
        sliced = p[0], p[-1], p[k], p[1:], len(p), p + (1,), (*p, 0), tuple(p)
        compared = p == (x, y, 7), p < Point(1, 5), y in p, p.index(7), p.count(x), bool(p)
        return sliced, compared, total, max(p), hash(p), np.zeros(p).shape, np.array(p)

    for k in (1, -3, 3):
        check(use, Point(1, 2), k)


def test_fields_methods_and_text(check):
    def use(span, loud):
        print(span, loud, repr(loud), [span], f"{span.stop:.2f}")
        changed = span._replace(stop=9.0)
        kinds = isinstance(span, Span), isinstance(loud, Point), isinstance(span, (Point, list))
        return changed, span.width(), span.middle, span._fields, loud._asdict(), loud + loud, kinds

    check(use, Span(1, 4.0), Loud(1, 2))


def test_it_can_be_matched(check):
    def describe(p):
        match p:
            case Span(0, stop):
                return stop
            case Span(start=1):
                return -1.0
            case (start, stop):
                return start * stop

    for start in range(3):
        check(describe, Span(start, 4.0))


ORIGIN = Point(0, 0.5, np.arange(3))


def test_it_is_kept_in_containers_variables_and_globals(check):
    def use(spans):
        best, names = Span(0, 0), {}
        for span in spans:
            best = span if span.width() > best.width() else best
            names[span] = len(names)
        spans.append(best)
        return sorted(spans), names, ORIGIN.z * ORIGIN.y

    check(use, [Span(1, 2.0), Span(0, 3.0), Span(1, 2.0)])


def test_it_can_be_declared():
    declared = keelback.typeof(Span(1, 2.0))
    assert declared == types.NamedTuple([types.int64, types.float64], Span)
    width = keelback.njit(types.float64(declared), backend="cranelift")(lambda it: it.width())
    assert width(Span(1, 4)) == 3.0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: Point(1), "`Point` is missing its argument `y`"),
        (lambda: Point(1, 2, w=3), "`Point` has no field `w`"),
        (lambda: Point(1, 2, x=3), "`Point` got two values for `x`"),
        (lambda: Point(1, 2, 3, 4), "`Point` takes 3 arguments, but got 4"),
        (lambda: Point(1, 2).w, "has no attribute `w`"),
    ],
)
def test_misuse_names_the_class(function, message):
    with pytest.raises(TypingError, match=message):
        keelback.njit(function)()


def test_patching_a_method_takes_effect(njit, monkeypatch):
    width = njit(lambda span: span.width())
    assert width(Span(1, 4.0)) == 3.0
    monkeypatch.setattr(Span, "width", lambda self: -1.0)
    assert width(Span(1, 4.0)) == -1.0
