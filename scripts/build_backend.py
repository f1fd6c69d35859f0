"""Maturin's build back end, which leaves LLVM out where version 22 is not installed."""

import os
import subprocess
import tomllib
from pathlib import Path
from typing import Any

import maturin
from maturin import (  # noqa: F401 (pip looks the hooks up here)
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

PREFIX = "LLVM_SYS_221_PREFIX"


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    return maturin.build_wheel(wheel_directory, settings(config_settings), metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    return maturin.build_editable(wheel_directory, settings(config_settings), metadata_directory)


def settings(given: Any) -> Any:
    # Whoever names a folder wants LLVM, and an error if it is not there.
    if PREFIX in os.environ or has_llvm():
        return given
    arguments = [*maturin.get_maturin_pep517_args(given), "--no-default-features"]
    return {**(given or {}), "maturin.build-args": arguments}


def has_llvm() -> bool:
    """Whether the usual folder has all of LLVM's static libraries."""
    prefix = tomllib.loads(Path(".cargo/config.toml").read_text())["env"][PREFIX]
    command = [f"{prefix}/bin/llvm-config", "--link-static", "--libfiles"]
    try:
        libraries = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return False
    return all(map(os.path.exists, libraries.split()))
