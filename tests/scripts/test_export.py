"""Stand-alone Wasm modules, run by Node."""

import json
import math
import subprocess

import numpy as np
import pytest

import keelback
from keelback import cli

KERNELS = """
import math
import numpy as np
from keelback import njit

@njit("float64(float64[:, :], int32)")
def row_sum(a, i):
    if i == 7:
        raise ValueError(f"{a[0].copy()}")
    return a[i].sum()

@njit(["(int64,)", "(float32,)"])
def doubled(x):
    return x + x, x > 0, np.int8(-3)

@njit("(float64,)")
def sine(x):
    return math.sin(x)

@njit("(int64,)")
def waves(n):
    out = np.empty(n)
    for i in range(n):
        out[i] = math.sin(i) * math.exp(-i / 3) + math.log(i + 1) ** 1.5
    return out
"""


def in_node(path, body):
    """Runs `body` with a module's exports as `m`, and gives what it returns."""
    program = f"""
        const bytes = require("fs").readFileSync(process.argv[1]);
        const m = new WebAssembly.Instance(new WebAssembly.Module(bytes), {{}}).exports;
        const failure = (call) => {{
            try {{ call(); }} catch {{
                const text = new Uint8Array(m.memory.buffer, m.error());
                return new TextDecoder().decode(text.subarray(0, text.indexOf(0)));
            }}
        }};
        const result = (() => {{ {body} }})();
        console.log(JSON.stringify(result, (_, x) => typeof x == "bigint" ? Number(x) : x));
    """
    return json.loads(subprocess.check_output(["node", "-e", program, path], timeout=60))


def test_build_exports_a_files_functions(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "kernels.py").write_text(KERNELS)
    assert cli.main(["build", str(tmp_path / "kernels.py")]) == 0
    *plain, waves = in_node(
        tmp_path / "kernels.wasm",
        """
        const a = m.malloc(48);
        new Float64Array(m.memory.buffer, a, 6).set([1, 2, 3, 4, 5, 6]);
        const errors = [2, 7].map((i) => failure(() => m.row_sum(a, 2, 3, i)));
        errors.push(failure(() => m.sine(1e30)));
        const [owner, data, length] = m.waves(4n);
        const waves = [...new Float64Array(m.memory.buffer, data, length)];
        m.free(owner);
        const is_reused = m.waves(4n)[0] == owner;
        return [errors, m.row_sum(a, 2, 3, -1), m.doubled(-7n), m.doubled_2(5), is_reused, waves];
        """,
    )
    assert plain == [
        ["IndexError", "ValueError", "NotImplementedError"],
        15,
        [-14, 0, -3],
        [10, 1, -3],
        True,
    ]
    expected = [math.sin(i) * math.exp(-i / 3) + math.log(i + 1) ** 1.5 for i in range(4)]
    assert waves == pytest.approx(expected, rel=1e-14)


def test_to_wasm_gives_a_small_module(tmp_path):
    @keelback.njit
    def depth(n):
        return 0 if n == 0 else (depth(n - 1) + 1) % 1000

    module = depth.to_wasm("(int64,)")
    (tmp_path / "depth.wasm").write_bytes(module)
    body = "return [failure(() => m.depth(-1n)), m.depth(100n)];"
    assert in_node(tmp_path / "depth.wasm", body) == ["RecursionError", 100]
    assert len(module) < 8192


TABLE = np.ones(3)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: print(x), "no host"),
        (lambda x: TABLE[x], "reads a global"),
        (lambda x: [x], "only numbers"),
    ],
)
def test_what_needs_a_host_is_refused(function, reason):
    with pytest.raises(ValueError, match=reason):
        keelback.njit(function).to_wasm("(int64,)")
