"""Instances of jitclasses, as Python and compiled code share them."""

import copy
import gc
import itertools
import pickle
import signal
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness.checking import no_leaks

import keelback
from keelback import deferred_type, float64, int8, int64, optional, typed, types
from keelback.errors import TypingError
from keelback.experimental import jitclass

node_type = deferred_type()


@jitclass({"value": int64, "next": optional(node_type)}, backend="cranelift")
class Node:
    def __init__(self, value, next=None):
        self.value = value
        self.next = next


node_type.define(Node.class_type.instance_type)


@jitclass([("data", float64[:]), ("small", int8)], backend="cranelift")
class Store:
    label: str
    nodes: list[Node]
    index: dict[str, int]
    tags: set[int]
    spare: float

    def __init__(self, data):
        self.data, self.small, self.label = data, 0, "new"
        self.nodes, self.index, self.tags = [], {}, set()

    def total(self, scale=1.0):
        return scale * self.data.sum()

    def all_nodes(self):
        return self.nodes

    @property
    def size(self):
        return len(self.data)

    @size.setter
    def size(self, size):
        self.data = np.zeros(size)

    @classmethod
    def empty(cls):
        return cls(np.zeros(0))

    def __len__(self):
        return len(self.nodes)

    def __eq__(self, other):
        return isinstance(other, Store) and self.label == other.label

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.label = "closed"
        return kind is KeyError


def test_changes_are_seen_on_both_sides(njit):
    @njit
    def change(store, node):
        store.data[0] = store.index["first"]
        store.label += "er"
        store.nodes.append(node)
        store.nodes.append(Node(2, node))
        store.index["second"] = 2
        store.tags.add(store.small)
        node.value += 1
        return store

    data, node = np.zeros(2), Node(value=0)
    store = Store(data)
    store.index, store.small = {"first": 7}, -3
    nodes = store.nodes
    assert change(store, node) is store
    assert (data[0], store.label, node.value, store.tags) == (7, "newer", 1, {-3})
    assert store.data is data
    assert nodes[0] is node is nodes[1].next
    assert dict(store.index) == {"first": 7, "second": 2}


def test_changes_before_an_error_are_kept(njit):
    @njit
    def fail(node):
        node.next = Node(5)
        raise ValueError

    node = Node(0)
    with pytest.raises(ValueError):
        fail(node)
    assert node.next.value == 5


def test_cycles_keep_their_shape(njit):
    @njit
    def grow(ring):
        ring.next = Node(1, ring.next)
        return ring.next.next

    ring = Node(0)
    ring.next = ring
    assert grow(ring) is ring is ring.next.next
    ring.next = None


def test_long_chains_cross_and_are_freed(njit, backend):
    @njit
    def extend(head, count):
        for value in range(count):
            head = Node(value, head)
        return head

    count = 5000 if backend == "wasm" else 300_000
    assert extend(extend(Node(-1), count), 1).next.value == count - 1


SHARED = Node(0)


def test_globals_and_closures_share_instances(njit):
    captured = Node(10)

    @njit
    def bump():
        SHARED.value += 1
        captured.value += SHARED.value

    SHARED.value = 0
    bump()
    SHARED.value += 1
    bump()
    assert (SHARED.value, captured.value) == (3, 14)


def test_instances_are_declared_and_kept_in_containers(njit):
    instance = Node.class_type.instance_type
    total = njit(int64(types.ListType(instance)))(lambda nodes: sum(it.value for it in nodes))
    nodes = typed.List.empty_list(instance)
    nodes.extend([Node(1), Node(2)])
    assert total(nodes) == 3
    assert keelback.typeof(nodes[0]) == instance
    assert instance.struct["value"] == int64
    assert list(instance.jit_methods) == ["__init__"]


def test_python_calls_every_sort_of_member():
    with no_leaks():
        store = Store(np.ones(3))
        assert (store.total(scale=2.0), store.size, Store.empty().size) == (6.0, 3, 0)
        store.size = 1
        store.all_nodes().append(Node(1))
        assert (store.size, len(store), store == store, store == object()) == (1, 1, True, False)
        with store:
            raise KeyError
        assert store.label == "closed"
        del store


def test_python_is_told_what_is_wrong_with_a_field():
    store = Store.empty()
    with pytest.raises(AttributeError, match="`Store` has no field `lable`"):
        store.lable = ""
    with pytest.raises(AttributeError, match="field `spare` of `Store` is read before it is set"):
        _ = store.spare
    with pytest.raises(TypeError, match="`small` of `Store` holds int8, and cannot take float64"):
        store.small = 1.5
    with pytest.raises(TypeError, match=r"`data` of `Store` .* cannot take array\(int64"):
        store.data = np.arange(2)
    with pytest.raises(TypeError, match=r"`nodes` of `Store` .* cannot take list\(int64"):
        store.nodes = [1]
    with pytest.raises(OverflowError, match="300"):
        store.small = 300


def test_compiled_code_is_told_what_is_wrong_with_a_field():
    def misspell(store):
        store.lable = ""

    def assign(store, value):
        store.small = value

    njit, store = keelback.njit(backend="cranelift"), Store.empty()
    with pytest.raises(TypingError, match="`Store` has no field `lable`"):
        njit(misspell)(store)
    with pytest.raises(AttributeError, match="field `spare` of `Store` is read before it is set"):
        njit(lambda store: store.spare)(store)
    with pytest.raises(TypingError, match="`small` of `Store` holds int8, and cannot take float64"):
        njit(assign)(store, 1.5)
    with pytest.raises(OverflowError, match="300"):
        njit(assign)(store, 300)


def test_only_doubtful_fields_are_checked():
    def checks(function):
        compiled = keelback.njit(backend="cranelift")(function)
        compiled.compile((Store.class_type.instance_type,))
        return "raise" in compiled.inspect_ir(compiled.signatures[0])["typed"]

    assert checks(lambda store: store.spare)
    assert not checks(lambda store: store.small)


def test_classes_that_cannot_work_are_refused():
    with pytest.raises(TypeError, match=r"field `data` of `Vague`: the annotation .*ndarray"):
        jitclass(type("Vague", (), {"__annotations__": {"data": np.ndarray}}))
    with pytest.raises(TypeError, match="field `x` of `Wrong`: expected a type"):
        jitclass([("x", 3)])(type("Wrong", (), {}))
    with pytest.raises(TypeError, match="`Plain` derives from a jitclass"):
        type("Plain", (Node,), {})(1)
    with pytest.raises(TypeError, match="`__init__` of the jitclass `Node` cannot be changed"):
        Node.__init__ = lambda self: None
    with pytest.raises(TypingError, match="before its `define`"):
        jitclass([("x", deferred_type())])(type("Early", (), {}))()


def test_a_class_is_freed_with_its_last_instance():
    @jitclass(backend="cranelift")
    class Brief:
        count: int = 1

        def get(self):
            return self.count

    assert Brief().get() == 1
    alive = weakref.ref(Brief)
    del Brief
    gc.collect()
    assert alive() is None


def test_instances_are_copied_and_pickled():
    store, ring = Store(np.ones(2)), Node(1)
    ring.next = ring
    store.nodes, store.tags = [ring, ring], {4}
    assert copy.copy(store).data is store.data
    for other in (copy.deepcopy(store), pickle.loads(pickle.dumps(store))):
        first, second = other.nodes
        assert first is second is first.next is not ring
        assert (other.total(), other.tags, hasattr(other, "spare")) == (2.0, {4}, False)
        first.next = None
    ring.next = None


# `Node(1, Node(2))` in format 1.
STORED = (
    b"ckeelback.classes.jitclass\n_restore\np0\n(I1\ncMODULE\nNode\np1\ntR"
    b"(dVvalue\nI1\nsVnext\ng0\n(I1\ng1\ntR(dVvalue\nI2\nsVnext\nNsbsb."
).replace(b"MODULE", __name__.encode())


def test_a_stored_pickle_still_loads():
    node = pickle.loads(STORED)
    assert (node.value, node.next.value, node.next.next) == (1, 2, None)
    with pytest.raises(ValueError, match="format 9"):
        pickle.loads(STORED.replace(b"(I1", b"(I9"))
    with pytest.raises(AttributeError, match="`Node` has no field `worth`"):
        pickle.loads(STORED.replace(b"value", b"worth"))


def test_an_incomplete_instance_never_reaches_compiled_code():
    restore, arguments, _ = Node(1).__reduce__()
    blank = restore(*arguments)
    with pytest.raises(TypingError, match="field `value` of this `Node` has not been set"):
        keelback.njit(lambda node: node.next)(blank)


def watch(store, flags):
    data = store.data
    flags[0] = 1
    while flags[1] == 0:
        time.perf_counter()
    return data[0]


def replace_data(store, flags, freed):
    alive = weakref.ref(store.data)
    store.data = np.zeros(1)
    freed.append(alive() is None)
    flags[1] = 1


@pytest.mark.parametrize("native", ["llvm", "cranelift"])
def test_a_signal_handler_may_replace_a_field_that_is_in_use(native):
    store, flags, freed = Store(np.ones(1)), np.zeros(2), []

    calls = itertools.count()

    def handle(*_):
        if flags[0] and not next(calls):
            replace_data(store, flags, freed)

    def spin(store, flags, steps):
        data, total = store.data, 0.0
        flags[0] = 1
        for step in range(steps):
            total += np.sqrt(total + step)
        return data[0], total

    earlier = signal.signal(signal.SIGVTALRM, handle)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.002, 0.002)
    try:
        first, _ = keelback.njit(backend=native)(spin)(store, flags, 10**7)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert (first, freed) == (1.0, [False])


def test_another_thread_may_replace_a_field_that_is_in_use():
    store, flags, freed = Store(np.ones(1)), np.zeros(2), []
    with no_leaks(), ThreadPoolExecutor() as pool:
        first = pool.submit(keelback.njit(backend="cranelift", nogil=True)(watch), store, flags)
        while not (flags[0] or first.done()):
            time.sleep(0.001)
        replace_data(store, flags, freed)
        assert (first.result(), freed) == (1.0, [False])


def test_an_instance_that_does_not_escape_is_not_allocated(njit):
    @jitclass([("data", float64[:]), ("total", float64)])
    class Window:
        def __init__(self, data):
            self.data, self.total = data, 0.0

    @jitclass
    class Scanner:
        window: Window

        def __init__(self, data):
            self.window = Window(data)

        def scan(self):
            for x in self.window.data:
                self.window.total += x
            return self.window.total

    scan = njit(lambda data: Scanner(data).scan())
    assert scan(np.arange(4.0)) == 6.0
    assert "allocate" not in scan.inspect_ir(scan.signatures[0])["optimized"]


def test_a_paused_call_sees_what_python_assigns(njit):
    @njit
    def count(node):
        while True:
            with keelback.objmode():
                node.value *= 2
            node.value += 1
            yield node

    node = Node(1)
    steps = count(node)
    assert (next(steps) is node, node.value) == (True, 3)
    node.value = 0
    assert next(steps).value == 1
    steps.close()
