"""Creates `.venv`, in which `keelback` is this checkout's package."""

import sys
import sysconfig
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Keelback needs CPython 3.11 or later. Name one with `make PYTHON=python3.12`.")

root = Path(__file__).resolve().parent.parent
prefix = root / ".venv"
venv.create(prefix, with_pip=True, symlinks=True)

packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))
(packages / "keelback.pth").write_text(f"{root / 'python'}\n")

command = prefix / "bin" / "keelback"
command.write_text('#!/bin/sh\nexec "$(dirname "$0")/python" -m keelback "$@"\n')
command.chmod(0o755)
