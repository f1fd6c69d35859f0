"""What a notebook defines runs on real workers, which have none of its source."""

import pytest
from harness import notebook

DEFINITIONS = """
    import enum
    import numpy as np
    from keelback import njit, prange
    from keelback.experimental import jitclass

    WEIGHTS = np.arange(3.0)

    class Sign(enum.Enum):
        PLUS = 1
        MINUS = -1

    @jitclass
    class Tally:
        total: float

        def __init__(self, total):
            self.total = total

    @njit(parallel=True)
    def weigh(tally, sign):
        total = 0.0
        for i in prange(3):
            total += WEIGHTS[i] * tally.total
        return Tally(total if sign is Sign.PLUS else -total)

    def interpreted(x):
        compiled = len(weigh.signatures)
        return weigh(Tally(x), Sign.PLUS), compiled

    def require_right(results):
        assert [(type(it), it.total) for it in results] == [(Tally, 3), (Tally, -6)]

    tasks = [(Tally(1.0), Sign.PLUS), (Tally(2.0), Sign.MINUS)]
    require_right([weigh(*task) for task in tasks])
"""


@pytest.mark.parametrize("method", ["spawn", "fork"])
def test_multiprocessing(method):
    use = f"""
        import multiprocessing
        with multiprocessing.get_context("{method}").Pool(1) as pool:
            if "{method}" == "fork":
                require_right(pool.starmap(weigh, tasks))
            grow = njit(lambda tally: weigh(tally, Sign.PLUS))
            results = pool.map_async(grow, [Tally(1.0), Tally(-2.0)]).get(60)
            require_right(results)
    """
    notebook.run(DEFINITIONS, use)


def test_joblib():
    use = """
        from joblib import Parallel, delayed
        with Parallel(2) as run:
            require_right(run(delayed(weigh)(*task) for task in tasks))
            require_right([it for it, _ in run(delayed(interpreted)(x) for x in (1.0, -2.0))])
    """
    notebook.run(DEFINITIONS, use)


def test_a_dask_cluster():
    use = """
        from distributed import Client, LocalCluster
        local = dict(host="127.0.0.1", dashboard_address=None)
        with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
            with Client(cluster) as client:
                require_right(client.gather([client.submit(weigh, *task) for task in tasks]))
                tally, compiled = client.submit(interpreted, 1.0).result()
                assert (type(tally), tally.total, compiled) == (Tally, 3, 1)
    """
    notebook.run(DEFINITIONS, use)
