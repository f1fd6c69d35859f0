"""Running a script in a process of its own."""

import os
import subprocess
import sys


def run_script(folder, text, **switches):
    """Gives what the script printed. It must succeed, and write nothing to standard error."""
    __tracebackhide__ = True
    (folder / "script.py").write_text(text)
    done = subprocess.run(
        [sys.executable, "script.py"],
        cwd=folder,
        env={**os.environ, **switches},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout
