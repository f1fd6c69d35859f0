"""The `keelback` command."""

import argparse
import os
import platform
import sys
from importlib import metadata
from pathlib import Path

import keelback
from keelback import _native, cache, export, sandbox


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="keelback", description=keelback.__doc__)
    parser.add_argument("--version", action="version", version=f"keelback {keelback.__version__}")
    parser.add_argument(
        "-s", "--sysinfo", action="store_true", help="describe this machine and installation"
    )
    commands = parser.add_subparsers(dest="command")
    caching = commands.add_parser("cache", help="show or clear the code that cache=True has stored")
    caching.add_argument("action", nargs="?", choices=["clear"])
    running = commands.add_parser("sandbox", help="run an untrusted script under wasmtime")
    running.add_argument("script", type=Path)
    for name, unit, default in (
        ("timeout", "SECONDS", sandbox.TIMEOUT),
        ("memory", "MIB", sandbox.MEMORY),
    ):
        hint = f"for compiling and running together (default: {default:g})"
        running.add_argument(f"--{name}", type=float, default=default, metavar=unit, help=hint)
    building = commands.add_parser("build", help="export a file's functions as a Wasm module")
    building.add_argument("file", type=Path, help="Python runs it, as if it were imported")
    building.add_argument(
        "functions", nargs="*", metavar="NAME=SIGNATURE", help="default: all that have signatures"
    )
    building.add_argument("-o", "--output", type=Path, help="default: the file's name, as .wasm")
    given = parser.parse_args(arguments)
    if given.command == "build":
        return _build(given)
    if given.command == "sandbox":
        return _sandbox(given)
    if given.command == "cache":
        try:
            print(cache.clear() if given.action else cache.describe())
        except OSError as error:
            parser.exit(1, f"keelback: {error}\n")
    elif given.sysinfo:
        for name, value in _system().items():
            print(f"{name:<20}{value}")
    else:
        parser.print_help()
    return 0


def _build(given: argparse.Namespace) -> int:
    sys.path.insert(0, str(given.file.parent))
    try:
        module = export.build(given.file, given.functions)
        (given.output or given.file.with_suffix(".wasm")).write_bytes(module)
    except (keelback.KeelbackError, OSError, TypeError, ValueError) as error:
        print(f"keelback: {error}", file=sys.stderr)
        return 1
    return 0


def _sandbox(given: argparse.Namespace) -> int:
    limits = {"timeout": given.timeout, "memory": given.memory}
    try:
        with given.script.open("rb") as file:
            source = file.read(sandbox.LONGEST + 1)
        sandbox.run(source, path=str(given.script), stdout=sys.stdout, **limits)
    except (sandbox.ScriptError, OSError, MemoryError, ValueError) as error:
        sys.stdout.flush()
        is_report = isinstance(error, sandbox.ScriptError)
        print(error if is_report else f"{type(error).__name__}: {error}", file=sys.stderr)
        return 1
    return 0


def _system() -> dict[str, object]:
    vector_bytes, has_fma = _native.native_target()
    switches = [f"{k}={v}" for k, v in sorted(os.environ.items()) if k.startswith("KEELBACK_")]
    return {
        "Keelback": keelback.__version__,
        "Python": f"{platform.python_implementation()} {platform.python_version()}",
        "NumPy": metadata.version("numpy"),
        "System": platform.platform(),
        "CPU": f"{platform.machine()}, {os.cpu_count()} threads",
        "Vectors": f"{8 * vector_bytes} bits, {'with' if has_fma else 'without'} FMA",
        "Back ends": ", ".join(_native.backends()),
        "Environment": " ".join(switches) or "no KEELBACK_ variables are set",
    }
