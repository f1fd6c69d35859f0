"""Writes `src/random/layers.rs`, by watching what NumPy's ziggurats make of chosen bits.

Computing the layers afresh gives widths that differ from NumPy's in their last bits.
"""

import bisect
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


def table(name: str) -> str:
    bits = ZIGGURATS[name][-1]
    widths = [observe(name, layer, 1)[0] for layer in range(256)]
    cores = [
        bisect.bisect(
            range(2**bits), False, key=lambda at, layer=layer: observe(name, layer, at)[1]
        )
        for layer in range(256)
    ]
    return (
        f"pub static {name}: Layers = Layers {{ bits: {bits}, widths: {widths}, cores: {cores} }};"
    )


if __name__ == "__main__":
    path = Path(__file__).parent / "src/random/layers.rs"
    head = "//! Written by `read_ziggurat.py`.\n\nuse super::ziggurat::Layers;"
    path.write_text("\n\n".join([head, *map(table, ZIGGURATS)]))
    subprocess.run(
        ["rustfmt", "--config", "short_array_element_width_threshold=30", path], check=True
    )
    path.write_text(path.read_text().replace("pub static", "#[rustfmt::skip]\npub static"))
