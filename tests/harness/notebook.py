"""Runs text as a notebook's cell does: in `__main__`, with source that no file holds."""

import subprocess
import sys
import textwrap

_KERNEL = """
import linecache, sys
text = sys.argv.pop()
linecache.cache["<cell>"] = len(text), None, text.splitlines(True), "<cell>"
exec(compile(text, "<cell>", "exec"))
"""


def run(*cells, given=b""):
    """What the cells print, in a new process that reads `given`."""
    text = "\n".join(map(textwrap.dedent, cells))
    command = [sys.executable, "-c", _KERNEL, text]
    done = subprocess.run(command, input=given, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout
