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
    from keelback import float64, njit
    from keelback.experimental import jitclass
    from keelback.scijitclass import is_scalar, scijitclass

    BONUS = 100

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
    def measure(node, line):
        return node.pushed(3.0).total, Shifted(1.0, 2.0)(3.0) + line(1.0)

    cargo = measure, Node(1.0).pushed(2.0), Shifted(2.0, 0.5), Node
"""
SEND = "import sys, {0}; {0}.dump(cargo, sys.stdout.buffer)"
# Written by format 1 from `DEFINITIONS`, and never to be written again.
STORED = Path(__file__).with_name("classes_v1.pickle")


def require_working(cargo):
    measure, node, line, cls = cargo
    assert type(node) is cls
    assert (node.total, line(2.0), cls(5.0).total) == (103, 4.5, 105)
    assert measure(node, line) == (106, 7.5)


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_classes_from_a_notebook_work_in_another_process(pickler):
    require_working(pickle.loads(notebook.run(DEFINITIONS, SEND.format(pickler))))


PLAIN_CLASSES = """
    import enum, typing
    from keelback import njit

    class Side(enum.Enum):
        LEFT = 1

    class Step(typing.NamedTuple):
        side: Side
        length: int

    cargo = njit(lambda n: Step(Side.LEFT, n + 1))
"""


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_enums_and_named_tuples_travel_with_a_function(pickler):
    step = pickle.loads(notebook.run(PLAIN_CLASSES, SEND.format(pickler)))(1)
    assert repr(step) == "Step(side=<Side.LEFT: 1>, length=2)"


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
