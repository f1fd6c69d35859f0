"""Finding the text of the function that was imported."""

import importlib.util
import sys
import traceback

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from keelback import njit

HEADER = "import math\nfrom keelback import njit\n"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return tmp_path / "kernels.py"


def load(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(
    "text",
    [
        b"def f(x):\r\n    y = x + 1\r\n    return y\r\n",
        b"def f(x):\r    return x + 1\r",
        b"if True:\n\tdef f(x):\n\t\treturn x + 1",
        b"\xef\xbb\xbfdef f(x):\n    return x + 1\n",
        b"# coding: latin-1\ndef f(caf\xe9):\n    return caf\xe9 + 1\n",
        "δ = 1\n\x0c\ndef f(ℌ):\n    return H + δ\n".encode(),
        b"def f(x): return x + 1\ndef g(x): return x\n",
        b"if True:\n    def f(x):\n        '''a\nb'''\n# note\n        return (x +\n1\n)\n",
        b"if True:\n    def f(x):\n        y = x + 1\n        return y\n        '''\n'''\n",
        b"keep = lambda f: f\n@keep\n@(\n  keep\n)\ndef f(x):\n    return x + 1\n",
        b"class C:\n    def f(x):\n        return x + 1\nf = C.f\n",
        b"from __future__ import annotations\ndef f(x: Any) -> Any:\n    return x + 1\n",
        b"import math\ndef f(x):\n    return math.floor(x + 1.5) if x else math.floor(x)\n",
        "é, f, g = lambda x: x - 1, lambda x: x + 1, lambda x: x * 5\n".encode(),
        b"f = (lambda n: lambda x: x +\n    n)(1)\n",
    ],
)
def test_source_is_found_however_it_is_written(path, text):
    assert njit(load(path, text).f)(2) == 3


def test_the_imported_code_is_compiled_after_its_file_is_edited(path):
    text = HEADER + "def helper(x):\n    return x + 1\n@njit\ndef f(x):\n    return helper(x) * 2\n"
    old = load(path, text)
    new = load(path, text.replace("+ 1", "- 1.0"))
    path.write_text("nothing like it")
    assert (old.f(3), new.f(3)) == (8, 4.0)


@pytest.mark.parametrize(
    ("before", "after"),
    [("x += 1", "x -= 1"), ("x += 1", "x += 1.0"), ("        x *= 2", "    x *= 2"), ("def", "(")],
)
def test_text_that_is_not_what_was_imported_is_never_compiled(path, before, after):
    text = "def f(x):\n    if x:\n        x += 1\n        x *= 2\n    return x\n"
    module = load(path, text)
    path.write_text(text.replace(before, after))
    assert repr([njit(module.f)(x) for x in (0, 1)]) == "[0, 4]"


def test_cells_of_a_notebook_compile_and_see_later_cells(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))

    def run(cell):
        return shell.run_cell(cell, store_history=True)

    run(HEADER + "%xmode Context\ndef helper(x):\n    return math.floor(x) // 1")
    run("@njit\ndef f(x):\n    return helper(x)")
    assert run("f(2.5), njit(lambda x: -x)(1)").result == (2, -1)
    run("def helper(x):\n    return 1 / (x - 2.5)")
    error = run("f(2.5)").error_in_exec
    assert isinstance(error, ZeroDivisionError)
    assert traceback.extract_tb(error.__traceback__)[-1].line == "return 1 / (x - 2.5)"
