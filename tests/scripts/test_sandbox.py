"""The sandbox's limits, and its command."""

import io

import pytest

from keelback import cli, sandbox

STUBBORN = "while True:\n    try:\n        {}\n    except BaseException:\n        pass\n"


@pytest.fixture
def command(tmp_path, capsys):
    def run(source, *options):
        script = tmp_path / "script.py"
        script.write_bytes(source)
        return cli.main(["sandbox", str(script), *options]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbfx = '\xc3\xa9'\r\nprint(x)\r\n",
        b"# coding: latin-1\nif 1:\r\tprint('\xe9')",
        b"print('''\xc3\xa9\r\n''', end='')",
    ],
)
def test_source_is_read_as_python_reads_it(command, source):
    assert command(source) == (0, "é\n", "")


@pytest.mark.parametrize("source", [b"print('\xff')", b"# coding: nonesuch\n", b"# coding: hex\n"])
def test_undecodable_source_is_a_syntax_error(command, source):
    status, _, error = command(source)
    assert (status, error.split(":")[0]) == (1, "SyntaxError")


def test_an_exception_goes_to_stderr_after_the_output(command):
    status, printed, error = command(b"print(1)\nprint(1 // len([]))")
    assert (status, printed) == (1, "1\n")
    assert error.splitlines()[-1].startswith("ZeroDivisionError: ")


def test_time_runs_out_whatever_is_caught(command):
    status, _, error = command(STUBBORN.format("while True: pass").encode(), "--timeout", "0.5")
    assert (status, error) == (1, "TimeoutError: the script ran for more than 0.5 s\n")


@pytest.mark.parametrize("growth", ["kept.append(np.ones(2**20))", "kept.append(np.ones(2**40))"])
def test_memory_runs_out_whatever_is_caught(command, growth):
    source = "import numpy as np\nkept = []\n" + STUBBORN.format(growth)
    status, _, error = command(source.encode(), "--memory", "64", "--timeout", "120")
    assert (status, error) == (1, "MemoryError: the script needs more than 64 MiB\n")


def test_memory_within_the_limit_can_be_used():
    source = "import numpy as np\na = np.ones(40 * 2**17)\na[3] = 2\nprint(a[len(a) % 7] > 0)"
    assert sandbox.run(source, memory=64, timeout=120) == "True\n"


@pytest.mark.parametrize(
    ("limits", "error"), [({"timeout": 0.05}, TimeoutError), ({"memory": 4}, MemoryError)]
)
def test_the_limits_cover_compiling(limits, error):
    with pytest.raises(error):
        sandbox.run("x = 0\n" + "x = x * 3 + len(str(x))\n" * 50_000, **{"timeout": 120, **limits})


def test_the_limits_cover_the_hosts_routines():
    # The matrix fits, but the routine's own working copies do not.
    source = "import numpy as np\na = np.eye(2000)\nprint('ready')\nprint(np.linalg.eigh(a)[0][0])"
    with pytest.raises(MemoryError) as failure:
        sandbox.run(source, memory=130, timeout=120)
    assert failure.value.output == "ready\n"


def test_kept_output_counts_as_memory():
    with pytest.raises(MemoryError, match="printed more than 32 MiB"):
        sandbox.run("while True:\n    print('x' * 2**20)", memory=32, timeout=120)


def test_an_error_in_the_callers_stream_stops_the_script():
    closed = io.StringIO()
    closed.close()
    with pytest.raises(ValueError, match="closed file"):
        sandbox.run("while True:\n    print(1)", stdout=closed, timeout=120)


def test_a_stray_store_only_traps():
    source = (
        "import numpy as np, keelback\n"
        "@keelback.njit(boundscheck=False)\n"
        "def store(a, i):\n    a[i] = 1\n    return a\n"
        "print(store(np.zeros(np.random.randint(3, 5)), 2**27).sum())"
    )
    with pytest.raises(sandbox.ScriptError, match="out of bounds memory access"):
        sandbox.run(source, timeout=120)


def test_endless_recursion_raises():
    with pytest.raises(sandbox.ScriptError, match="Previous line repeated") as failure:
        sandbox.run("def f(n):\n    return 1 if n < 0 else f(n + 1) ^ n\nprint(f(0))", timeout=120)
    assert failure.value.kind == "RecursionError"


@pytest.mark.parametrize("source", ["import os", "import socket", "open('x')", "eval('1')"])
def test_there_is_no_way_to_name_the_outside(source):
    with pytest.raises(sandbox.ScriptError, match=r"cannot be imported|not defined"):
        sandbox.run(source)


@pytest.mark.parametrize("limits", [{"timeout": 0}, {"memory": -1}, {"timeout": float("nan")}])
def test_limits_must_be_positive(limits):
    with pytest.raises(ValueError, match="positive"):
        sandbox.run("", **limits)
