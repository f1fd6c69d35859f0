"""The command, the environment's switches, and what importing costs."""

import os
import subprocess
import sys

import pytest

import keelback
from keelback.cli import main

SCRIPT = """
import sys
from keelback import njit

@njit
def double(x):
    y = x + x
    return y

print(type(double).__name__, double(2), "numpy" in sys.modules)
"""


@pytest.fixture
def python(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(*arguments, **switches):
        command, environment = [sys.executable, *arguments], {**os.environ, **switches}
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)

    return run


def test_a_script_of_scalars_never_imports_numpy(python):
    assert python("script.py") == "Dispatcher 4 False\n"


def test_importing_loads_nothing_heavy(python):
    loaded = python(
        "-c", "import sys; a = {*sys.modules}; import keelback; print(*sys.modules.keys() - a)"
    )
    assert not {"numpy", "ast", "inspect", "re", "typing"} & set(loaded.split())


def test_disable_jit_leaves_functions_as_they_are(python):
    assert python("script.py", KEELBACK_DISABLE_JIT="1") == "function 4 False\n"


def test_debug_typeinfer_prints_what_was_inferred(python):
    assert "# y: int64" in python("script.py", KEELBACK_DEBUG_TYPEINFER="1")


def test_the_command_describes_the_system(python):
    lines = dict(line.split(None, 1) for line in python("-m", "keelback", "-s").splitlines())
    assert lines["Keelback"] == keelback.__version__
    assert "wasm" in lines["Back"]


def test_the_command_explains_itself(capsys):
    assert main([]) == 0
    assert "--sysinfo" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main(["--unknown"])
