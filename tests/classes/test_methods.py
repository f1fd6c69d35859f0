"""Jitclasses in compiled code, against the same classes undecorated."""

import dataclasses

import numpy as np

from keelback import float64, int32, jitclass


@jitclass
class Vector:
    x: float
    y: float
    DIMENSIONS = 2

    def __init__(self, x=0.0, y=0.0):
        self.x, self.y = x, y

    @property
    def norm(self):
        return abs(self)

    @norm.setter
    def norm(self, wanted):
        self *= wanted / abs(self)

    @staticmethod
    def area(a, b):
        return a.x * b.y - a.y * b.x

    @classmethod
    def diagonal(cls, size):
        return cls(size, y=size)

    def __add__(self, other):
        if not isinstance(other, Vector):
            return NotImplemented
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)

    def __imul__(self, factor):
        self.x *= factor
        self.y *= factor
        return self

    def __neg__(self):
        return -1.0 * self

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __abs__(self):
        return (self @ self) ** 0.5

    def __eq__(self, other):
        return self.x == other.x and self.y == other.y

    def __lt__(self, other):
        return abs(self) < abs(other)

    def __hash__(self):
        return hash((self.x, self.y))

    def __bool__(self):
        return self.x != 0 or self.y != 0

    def __call__(self, t, shift=0.0):
        return self.x * t + self.y + shift

    def __float__(self):
        return self.x

    def __index__(self):
        return int(self.y)

    def __complex__(self):
        return complex(self.x, self.y)

    def __repr__(self):
        return f"Vector({self.x}, {self.y})"


def arithmetic(x):
    a, b = Vector(x, 4.0), Vector.diagonal(1.0)
    alias = a
    a *= 2.0
    a += b
    b.norm = 8**0.5
    print(a, alias, [-b], f"{Vector()}", sorted([a, b, alias]))
    tests = a == alias, a != a, a > b, a is alias, bool(Vector()), not a, callable(a)
    numbers = float(a), int(a), complex(a), np.arange(20)[a], a(2.0), a(shift=1.0, t=1.0)
    return tests, numbers, b.norm, a.area(a, b), Vector.DIMENSIONS, len({a, b, 1.0 * a})


def test_special_methods_properties_and_defaults(compare):
    compare(arithmetic, 3.0)


@jitclass
class Countdown:
    left: int

    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left == 0:
            raise StopIteration
        self.left -= 1
        return self.left


@jitclass([("data", float64[:]), ("count", int32)])
class Buffer:
    def __init__(self, capacity):
        self.data = np.zeros(capacity)
        self.count = 0

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        if index >= self.count:
            raise IndexError("past the end")
        return self.data[index]

    def __setitem__(self, index, value):
        self.data[index] = value
        self.count = max(self.count, index + 1)


@jitclass
class Words:
    items: list[str]
    counts: dict[str, int]

    def __init__(self):
        self.items = []
        self.counts = {}

    def add(self, word):
        self.items.append(word)
        self.counts[word] = self.counts.get(word, 0) + 1

    def __iter__(self):
        for word in self.items:
            yield word.upper()

    def __contains__(self, word):
        return word in self.counts


def iteration(n):
    clock, buffer, words = Countdown(n), Buffer(n), Words()
    first = next(clock), next(iter(clock), -1)
    for k in clock:
        buffer[k] = k / 2
        buffer[k] += 1
        words.add("even" if k % 2 == 0 else "odd")
    kept = list(buffer), list(reversed(buffer)), 1.5 in buffer, len(buffer), bool(buffer)
    return first, kept, list(zip(words, Countdown(2))), "odd" in words, sum(Countdown(n))


def test_instances_are_iterated_and_indexed(compare):
    for n in (6, 1, 0):
        compare(iteration, n)


@jitclass
class Guard:
    depth: int = 0
    caught: str = ""

    def __enter__(self):
        self.depth += 1
        return self

    def __exit__(self, kind, error, traceback):
        self.depth -= 1
        if kind is not None and issubclass(kind, LookupError):
            self.caught = str(error)
            return True
        return False


def guarded(n):
    guard, step = Guard(), 0
    try:
        with guard as entered:
            step = entered.depth
            if n == 1:
                raise KeyError(n)
            if n == 2:
                return -1, guard.depth, ""
            step = 10 // n
    finally:
        print(guard.depth)
    return step, guard.depth, guard.caught


def test_a_manager_sees_and_suppresses_exceptions(compare):
    for n in range(4):
        compare(guarded, n)


class Named:
    def describe(self):
        return f"{self.name} of {self.area()}"


@jitclass
class Shape(Named):
    name: str

    def __init__(self, name):
        super().__init__()
        self.name = name

    def area(self):
        return 0.0

    def __or__(self, other):
        return "base"


@jitclass
class Rectangle(Shape):
    width: float
    height: float

    def __init__(self, width, height):
        super().__init__("rectangle")
        self.width, self.height = width, height

    def area(self):
        return super().area() + self.width * self.height


@jitclass
class Square(Rectangle):
    def __init__(self, side):
        Rectangle.__init__(self, side, side)

    def describe(self):
        return "square " + super().describe()

    def __ror__(self, other):
        return "square"


def inheritance(side):
    shapes = [Shape("dot"), Rectangle(side, 2.0), Square(side)]
    chosen = shapes[2] if side > 1 else shapes[0]
    match chosen:
        case Rectangle(width=width):
            print(width)
    kinds = [(isinstance(it, Rectangle), isinstance(it, Named)) for it in shapes]
    print(shapes[0] | shapes[1], shapes[0] | shapes[2])
    return [it.describe() for it in shapes], kinds, type(chosen).__name__


def test_subclasses_override_and_mix(compare):
    for side in (3.0, 0.5):
        compare(inheritance, side)


@jitclass
class Tree:
    key: int
    left: "Tree | None"
    right: "Tree | None"

    def __init__(self, key):
        self.key = key
        self.left = self.right = None

    def insert(self, key):
        if key < self.key:
            if self.left is None:
                self.left = Tree(key)
            else:
                self.left.insert(key)
        elif self.right:
            self.right.insert(key)
        else:
            self.right = Tree(key)

    def keys(self, into):
        for child in (self.left, None, self.right):
            if child is not None:
                child.keys(into)
        into.append(self.key)
        return into


def recursion(keys):
    root = Tree(keys[0])
    for key in keys[1:]:
        root.insert(key)
    print(root.keys([]))
    return root.left.key


def test_a_class_holds_its_own_instances(compare, rng):
    compare(recursion, [5, *rng.permutation(20).tolist()])
    compare(recursion, [1, 2])


@jitclass
class Lazy:
    early: int
    late: float

    def __init__(self, n):
        if n < 0:
            self.early = self.early
        self.early = n
        if n > 1:
            self.late = n / 2


def unset_fields(n):
    lazy = Lazy(n)
    print(hasattr(lazy, "late"), getattr(lazy, "late", -1.0))
    return lazy.late


def test_a_field_cannot_be_read_before_it_is_set(compare):
    for n in (-1, 0, 2):
        compare(unset_fields, n)


@jitclass
@dataclasses.dataclass(order=True)
class Job:
    priority: int
    notes: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self):
        self.notes.append("new")


def generated_methods(n):
    return repr(Job(n)), Job(n) == Job(priority=n), Job(1) < Job(n, ["old"])


def test_a_jitclass_can_be_a_dataclass(compare):
    compare(generated_methods, 2)
    assert Job(3).notes == ["new"]


@jitclass([("data", float64[:])])
class Holder:
    def __init__(self, data):
        self.data = data

    def renew(self, depth):
        if depth > 0:
            self.renew(depth - 1)
        self.data = self.data + 1.0


def replaced_while_in_use(n):
    shared, local, total = Holder(np.zeros(n)), Holder(np.ones(n)), 0.0
    for x in shared.data:
        shared.renew(1)
        total += x + shared.data[0]
    before = local.data * 2.0
    first = local.data
    local.data = before
    local.data[0] = -1.0
    if n > 2:
        local.data = first
    return total, before, first, local.data


def test_a_value_outlives_the_field_that_held_it(compare):
    for n in (2, 3):
        compare(replaced_while_in_use, n)
