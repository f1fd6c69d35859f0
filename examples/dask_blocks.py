"""Runs a compiled function on the blocks of a Dask array, in a local cluster's workers.

The workers never read this file: the function travels to them, with its helper and its globals.
"""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from keelback import njit

SETTLING_STEPS, MEASURED_STEPS = 200, 2000


def logistic(rate: float, x: float) -> float:
    return rate * x * (1 - x)


@njit(nogil=True)
def lyapunov_exponents(rates: np.ndarray) -> np.ndarray:
    """How fast neighbouring orbits of the logistic map part, at each rate."""
    exponents = np.zeros(len(rates))
    for k, rate in enumerate(rates):
        x = 0.3
        for step in range(SETTLING_STEPS + MEASURED_STEPS):
            x = logistic(rate, x)
            if step >= SETTLING_STEPS:
                exponents[k] += np.log(abs(rate * (1 - 2 * x)))
    return exponents / MEASURED_STEPS


def main() -> None:
    rates = da.linspace(3.0, 4.0, 40_000, chunks=2500)
    exponents = rates.map_blocks(lyapunov_exponents, dtype=float)
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        share, onset = da.compute((exponents > 0.01).mean(), rates[exponents > 0.01].min())
    print(
        f"Chaos sets in at a rate of {onset:.3f}, and holds for {share:.0%} of rates from 3 to 4."
    )


if __name__ == "__main__":
    main()
