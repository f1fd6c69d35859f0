"""What Numba keeps under this name."""

from keelback.classes.jitclass import jitclass
from keelback.experimental import structref

__all__ = ["jitclass", "structref"]
