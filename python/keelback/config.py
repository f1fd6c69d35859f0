"""Switches, each read from `KEELBACK_<name>` on import. A program may assign to them too."""

import os

from keelback import _native

_MOST_THREADS = 1024


def _is_on(name: str) -> bool:
    return os.environ.get(f"KEELBACK_{name}", "").lower() not in ("", "0", "false", "no", "off")


def _threads(text: str | None) -> int:
    if text and not (text.isdecimal() and 1 <= int(text) <= _MOST_THREADS):
        raise ValueError(f"KEELBACK_NUM_THREADS must be from 1 to {_MOST_THREADS}, not {text!r}")
    return _native.thread_limit(int(text) if text else None)


# Assigning to this one changes nothing; call `set_num_threads`.
NUM_THREADS = _threads(os.environ.get("KEELBACK_NUM_THREADS"))
CACHE_DIR = os.environ.get("KEELBACK_CACHE_DIR", "")
DISABLE_JIT = _is_on("DISABLE_JIT")
DEBUG_TYPEINFER = _is_on("DEBUG_TYPEINFER")
