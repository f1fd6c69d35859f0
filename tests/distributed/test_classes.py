"""Classes travel with the functions and instances that need them."""

import abc
import pickle
from pathlib import Path

import cloudpickle
import pytest
from harness import notebook

from keelback import int64
from keelback.experimental import jitclass

DEFINITIONS = """
    import enum, typing
    from keelback import float64, njit, optional, types
    from keelback.experimental import jitclass
    from keelback.scijitclass import is_scalar, scijitclass

    BONUS = 100

    class Side(enum.Enum):
        LEFT = 1
        RIGHT = 2

    class Pair(typing.NamedTuple):
        low: float
        high: float

    @jitclass
    class Node:
        value: float
        rest: "Node | None"

        def __init__(self, value, rest=None):
            self.value, self.rest = value, rest

        def pushed(self, value):
            return Node(value, self)

        @property
        def total(self):
            rest = self.rest
            return self.value + (BONUS if rest is None else rest.total)

    @jitclass
    class Line:
        slope: float

        def __init__(self, slope):
            self.slope = slope

        def at(self, x):
            return self.slope * x

    @scijitclass([("shift", float64)], dispatch=[("at", is_scalar)])
    class Shifted(Line):
        def __init__(self, slope, shift):
            super().__init__(slope)
            self.shift = shift

        def at(self, x):
            return super().at(x) + self.shift

    @njit
    def measure(node, line, side):
        ends = Pair(node.pushed(3.0).total, Shifted(1.0, 2.0)(3.0) + line(1.0))
        return ends.low if side is Side.LEFT else ends.high

    cargo = measure, Node(1.0).pushed(2.0), Shifted(2.0, 0.5), Node
"""
SEND = "import sys, {0}; {0}.dump(cargo, sys.stdout.buffer)"
# Written by format 1 from `DEFINITIONS`, and never to be written again.
STORED = Path(__file__).with_name("classes_v1.pickle")


def require_working(cargo):
    measure, node, line, cls = cargo
    left, right = measure.py_func.__globals__["Side"]
    assert type(node) is cls
    assert (node.total, line(2.0), cls(5.0).total) == (103, 4.5, 105)
    assert [measure(node, line, left), measure(node, line, right)] == [106, 7.5]


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_classes_from_a_notebook_work_in_another_process(pickler):
    require_working(pickle.loads(notebook.run(DEFINITIONS, SEND.format(pickler))))


def test_a_stored_pickle_still_opens():
    require_working(pickle.loads(STORED.read_bytes()))


RELAY = """
    import cloudpickle, pickle, sys
    first, second, third = map(pickle.loads, pickle.load(sys.stdin.buffer))
    assert type(first) is type(second) is type(third)
    cloudpickle.dump((third, third.scaled()), sys.stdout.buffer)
"""


@pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps])
def test_a_class_is_made_once_follows_its_globals_and_comes_home(dumps):
    factor = 2

    @jitclass([("n", int64)])
    class Count(abc.ABC):
        def __init__(self, n):
            self.n = n

        def scaled(self):
            return self.n * factor

    pickles = [dumps(Count(1)), dumps(Count(2))]
    factor = 10
    pickles.append(dumps(Count(3)))
    factor = 5
    count, scaled = pickle.loads(notebook.run(RELAY, given=pickle.dumps(pickles)))
    assert (type(count), scaled, count.scaled()) == (Count, 30, 15)
