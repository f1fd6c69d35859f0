"""Where `cache=True` keeps machine code. The extension reads and writes the entries."""

import atexit
import os

from keelback import _native, config

MOST_BYTES = 64 << 20

atexit.register(_native.finish_caching)


def use() -> tuple[str, int]:
    """The folder, and the most that it may hold."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = config.CACHE_DIR or os.path.join(caches, "keelback")
    return os.path.abspath(os.path.expanduser(folder)), MOST_BYTES


def describe() -> str:
    folder, most = use()
    sizes = [size for _, size in _native.cache_entries(folder, most)]
    return f"{folder}\nEntries: {len(sizes)}\nSize: {sum(sizes) / 2**20:.2f} of {most >> 20} MiB"


def clear() -> str:
    """Removes the entries, and no other file. Gives a report."""
    entries = _native.cache_entries(*use())
    for path, _ in entries:
        path.unlink(missing_ok=True)
    return f"Entries removed: {len(entries)}"
