"""`show`."""

from __future__ import annotations


def show(array: object) -> None:
    """Draws a 1-D array as a plot, and a 2-D or RGB array as an image. It needs matplotlib.

    Integer colours run from 0 to 255, and others from 0 to 1.
    """
    import numpy as np

    values = np.asarray(array)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"`show` takes real numbers, not {values.dtype}")
    if values.ndim not in (1, 2) and values.shape[2:] != (3,):
        raise ValueError(f"`show` takes a 1-D, 2-D or RGB array, not one of shape {values.shape}")
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("`show` needs matplotlib: pip install 'keelback[show]'") from error

    _, axes = pyplot.subplots()
    if values.ndim == 1:
        axes.plot(values)
    else:
        axes.imshow(values)
    pyplot.show()
