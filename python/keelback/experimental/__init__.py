"""What Numba keeps under this name."""

from keelback.classes.jitclass import jitclass

__all__ = ["jitclass"]
