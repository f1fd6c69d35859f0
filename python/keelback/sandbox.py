"""Runs untrusted scripts under wasmtime. The interpreter never executes any of them."""

from __future__ import annotations

import io

from keelback import _native
from keelback.errors import KeelbackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

_MIB = 1 << 20
TIMEOUT, _MEMORY_BYTES, LONGEST = _native.sandbox_limits()
MEMORY = _MEMORY_BYTES // _MIB


class ScriptError(KeelbackError):
    """The script did not compile, or raised. The message is its diagnostic or its traceback."""

    def __init__(self, report: str, kind: str = "") -> None:
        super().__init__(report)
        self.kind = kind
        """The name of the exception's class, or `"TypingError"`."""


def run(
    source: str | bytes,
    *,
    timeout: float = TIMEOUT,
    memory: float = MEMORY,
    path: str = "<script>",
    stdout: TextIO | None = None,
) -> str:
    """Compiles and runs `source`, and returns what it prints, unless that goes to `stdout`.

    Taking more than `timeout` seconds raises `TimeoutError`, and more than `memory` MiB raises
    `MemoryError`. Any other failure is a `ScriptError`. Each has what was printed as its `output`.
    """
    for name, limit in (("timeout", timeout), ("memory", memory)):
        if not 0 < limit < float("inf"):
            raise ValueError(f"{name} must be a positive number, not {limit!r}")
    memory_bytes = min(int(memory * _MIB), 1 << 62)
    kept = io.BytesIO()

    def keep(text: str) -> None:
        if kept.tell() + len(text) > memory_bytes:
            raise MemoryError(f"the script printed more than {memory:g} MiB")
        kept.write(text.encode())

    write = keep if stdout is None else stdout.write
    try:
        if failure := _native.run_in_sandbox(_text(source), path, timeout, memory_bytes, write):
            kind, report = failure
            raise ScriptError(report, kind)
    except (ScriptError, TimeoutError, MemoryError) as error:
        vars(error)["output"] = kept.getvalue().decode()
        raise
    return kept.getvalue().decode()


def _text(source: str | bytes) -> str:
    from importlib.util import decode_source

    if len(source) > LONGEST:
        raise ScriptError(f"the source is longer than {LONGEST // _MIB} MiB", "TypingError")
    if isinstance(source, str):
        return io.StringIO(source.removeprefix("\ufeff"), newline=None).read()
    try:
        return decode_source(source)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise ScriptError(f"SyntaxError: {error}", "SyntaxError") from None
