"""Switches, each read from `KEELBACK_<name>` on import. A program may assign to them too."""

import os


def _is_on(name: str) -> bool:
    return os.environ.get(f"KEELBACK_{name}", "").lower() not in ("", "0", "false", "no", "off")


DISABLE_JIT = _is_on("DISABLE_JIT")
DEBUG_TYPEINFER = _is_on("DEBUG_TYPEINFER")
