"""Tells the user of a build without LLVM how to get it."""

import functools
import os
import sys

from keelback import cache

_TEXT = """\
Keelback was built without LLVM, so all code comes from Cranelift, whose loops are slower.
For the faster one, install LLVM 22 (apt install llvm-22-dev libpolly-22-dev libzstd-dev zlib1g-dev)
and then Keelback again, with pip's --force-reinstall and --no-cache-dir."""


@functools.cache
def say_once() -> None:
    """Once for each user, or for each process if the cache's folder cannot remember it."""
    folder, _ = cache.use()
    marker = os.path.join(folder, "told-of-llvm")
    if os.path.exists(marker):
        return
    print(_TEXT, file=sys.stderr)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        open(marker, "x").close()
    except OSError:
        pass
