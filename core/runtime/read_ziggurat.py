"""Writes `layers.rs` and `layers.py`, by watching what NumPy's ziggurats make of chosen bits.

Computing the layers afresh gives widths that differ from NumPy's in their last bits.
"""

import bisect
import struct
import subprocess
from pathlib import Path

import numpy as np

BITS = np.random.SFC64()
RNG = np.random.Generator(BITS)
# The method, its dtype, where the layer and the position lie in a word, and the position's width.
ZIGGURATS = {
    "NORMAL": (RNG.standard_normal, np.float64, 0, 9, 52),
    "SINGLE_NORMAL": (RNG.standard_normal, np.float32, 0, 9, 23),
    "EXPONENTIAL": (RNG.standard_exponential, np.float64, 3, 11, 53),
    "SINGLE_EXPONENTIAL": (RNG.standard_exponential, np.float32, 1, 9, 23),
}


def observe(name: str, layer: int, position: int) -> tuple[float, bool]:
    """The draw, and whether it took more than one word. The second word is all but zero."""
    method, dtype, layer_at, position_at, _ = ZIGGURATS[name]
    words = np.array([layer << layer_at | position << position_at, 0, 0, 0], np.uint64)
    BITS.state = BITS.state | {"state": {"state": words}, "has_uint32": 0}
    x, after = method(dtype=dtype), BITS.state
    return float(x), after["state"]["state"][3] > 1 or after["has_uint32"] != (dtype is np.float32)


def layers(name: str) -> tuple[list[float], list[int]]:
    positions = range(2 ** ZIGGURATS[name][-1])
    widths = [observe(name, k, 1)[0] for k in range(256)]
    cores = [
        bisect.bisect(positions, False, key=lambda at, k=k: observe(name, k, at)[1])
        for k in range(256)
    ]
    return widths, cores


def write_rust(path: Path) -> None:
    items = ["//! Written by `read_ziggurat.py`.", "use super::ziggurat::Layers;"]
    for name, (*_, bits) in ZIGGURATS.items():
        fields = "bits: {}, widths: {}, cores: {}".format(bits, *layers(name))
        items.append(f"pub static {name}: Layers = Layers {{ {fields} }};")
    path.write_text("\n\n".join(items))
    subprocess.run(["rustfmt", "--config=short_array_element_width_threshold=30", path], check=True)
    path.write_text(path.read_text().replace("pub static", "#[rustfmt::skip]\npub static"))


def write_library(path: Path) -> None:
    entries = (
        struct.pack("<Qd", core, width) for width, core in zip(*layers("NORMAL"), strict=True)
    )
    lines = ('    b"\\x' + entry.hex(" ").replace(" ", "\\x") + '"\n' for entry in entries)
    head = '"""Each layer\'s core and width. Written by `read_ziggurat.py`."""'
    path.write_text(f"{head}\n\nNORMAL = (\n{''.join(lines)})\n")


if __name__ == "__main__":
    core = Path(__file__).parents[1]
    write_rust(core / "runtime/src/random/layers.rs")
    write_library(core / "library/library/random/layers.py")
