"""`cache=True`."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.processes import run_script

import keelback
from keelback import _native, cache, config
from keelback.cli import main

# Prints each result, and whose code there was before the call.
SCRIPT = """
import os
import numpy as np
from keelback import njit

SCALE = int(os.environ.get("SCALE", 2))
TABLE = np.arange(4.0)

class Refused(Exception):
    pass

@njit
def scaled(x):
    if x < 0:
        raise Refused(f"{x} is negative")
    return x * SCALE

def adder(step):
    return njit(cache=True)(lambda x: scaled(x) + step)

@njit(cache=True)
def apply(function, x):
    return function(x) + TABLE[1]

@njit(cache=True)
def mixed(n):
    counts = {str(k % 3): (k, 0.5) for k in range(n)}
    return sum(p[0] for p in counts.values()) + int(np.sort(np.sin(np.arange(n))).argmax())

unsourced = njit(cache=True)(eval("lambda x: x - 1"))
results = []
for function, args in [(adder(1), (3,)), (apply, (scaled, 3)), (mixed, (5,)), (unsourced, (1,))]:
    results.append((float(function(*args)), function._specializations[0].tier[0]))
print([result for result, _ in results], all(tier == "llvm" for _, tier in results))
"""
RESULTS = "[7.0, 7.0, 13.0, 0.0]"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("KEELBACK_CACHE_DIR", config.CACHE_DIR)
    return tmp_path / "cache"


def add_once(step, **options):
    """Compiles a new function, and waits until it is stored."""
    assert keelback.njit(cache=True, **options)(lambda x: x + step)(1) == 1 + step
    _native.settle()


def files(folder):
    """A file that is written again has a new inode."""
    return {path.name: path.stat().st_ino for path in folder.iterdir()}


def test_a_short_script_fills_it_and_other_processes_hit(tmp_path, folder):
    assert run_script(tmp_path, SCRIPT, PYTHONHASHSEED="1").startswith(RESULTS)
    stored = files(folder)
    assert len(stored) == 4
    moved = "padding = [object() for _ in range(999)]" + SCRIPT
    assert run_script(tmp_path, moved, PYTHONHASHSEED="2") == f"{RESULTS} True\n"
    assert files(folder) == stored


def test_a_change_to_what_a_callee_reads_is_never_stale(tmp_path, folder):
    run_script(tmp_path, SCRIPT)
    assert run_script(tmp_path, SCRIPT, SCALE="3").startswith("[10.0, 10.0,")


def test_classes_and_ufuncs_hit_in_another_process(tmp_path, folder):
    script = """
import collections, enum
import numpy as np
from keelback import njit, vectorize
from keelback.experimental import jitclass

Point = collections.namedtuple("Point", "x y")
Side = enum.IntEnum("Side", "LEFT RIGHT")

@jitclass
class Counter:
    count: int

    def __init__(self):
        self.count = 0

@njit(cache=True)
def bump(counter, point, side):
    counter.count += point.y if side == Side.RIGHT else Counter().count
    return counter.count

@vectorize(cache=True)
def halve(x):
    return x / 2

print(bump(Counter(), Point(1, 2), Side.RIGHT), halve(np.arange(2)))
"""
    assert run_script(tmp_path, script, PYTHONHASHSEED="1") == "2 [0.  0.5]\n"
    stored = files(folder)
    assert len(stored) >= 2
    moved = "padding = [type('T', (), {}) for _ in range(99)]" + script
    assert run_script(tmp_path, moved, PYTHONHASHSEED="2") == "2 [0.  0.5]\n"
    assert files(folder) == stored


def test_racing_processes_leave_whole_entries(tmp_path_factory, folder):
    places = [tmp_path_factory.mktemp("racer") for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert all(out.startswith(RESULTS) for out in pool.map(run_script, places, [SCRIPT] * 3))
    assert len(files(folder)) == 4
    assert run_script(places[0], SCRIPT) == f"{RESULTS} True\n"


@pytest.mark.parametrize("options", [{}, {"backend": "llvm"}])
def test_a_damaged_entry_is_replaced(folder, options):
    add_once(1, **options)
    [entry] = folder.iterdir()
    whole = entry.read_bytes()
    add_once(2, **options)
    [other] = {*folder.iterdir()} - {entry}
    flipped = whole[:90] + bytes([whole[90] ^ 1]) + whole[91:]
    for damaged in (b"", whole[:9], whole[:-1], flipped, other.read_bytes()):
        entry.write_bytes(damaged)
        add_once(1, **options)
        assert entry.read_bytes() == whole


def test_entries_are_private_and_one_that_others_can_write_is_not_loaded(folder):
    add_once(1)
    [entry] = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)
    entry.chmod(0o666)
    add_once(1)
    assert entry.stat().st_mode & 0o777 == 0o600


def test_a_folder_that_cannot_be_made_costs_only_a_compilation(folder):
    folder.write_text("a file")
    add_once(1)
    assert folder.read_text() == "a file"


def test_the_entry_that_was_used_longest_ago_makes_room(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2 * 4096)
    add_once(1)
    first = files(folder)
    add_once(2)
    for entry in folder.iterdir():
        os.utime(entry, (1, 1 if entry.name in first else 2))
    add_once(1)
    add_once(3)
    assert len(files(folder)) == 2
    assert first.items() <= files(folder).items()


def test_the_command_shows_and_clears_only_entries(folder, capsys):
    add_once(1)
    (folder / "notes.txt").write_text("mine")
    assert main(["cache"]) == 0
    assert f"{folder}\nEntries: 1\n" in capsys.readouterr().out
    assert main(["cache", "clear"]) == 0
    assert [*files(folder)] == ["notes.txt"]
