"""Jobs that project a fit's time on more cores than the machine has."""

import time
from collections.abc import Callable
from math import log2
from statistics import median
from typing import Any

from benchmarks.data import load, make_hard_table
from benchmarks.systems.estimators import build
from benchmarks.workloads import Workload

Case = Workload | int  # or the rows of a default fit


def measure(case: Case, threads: tuple[int, ...], cores: int, repeats: int) -> dict[str, Any]:
    """The projected seconds for each number of threads, and the real ones on `cores`."""
    from skdnn._engine import simulation
    from skdnn._engine.team import Team, time_barrier

    with Team(2) as pair:
        barrier = min(time_barrier(pair) for _ in range(3))
    fit = _fitter(case)

    def projected(n_threads: int) -> float:
        # More threads are taken to meet as in a tree, at a pair's cost for each level.
        simulation.start(barrier * log2(n_threads))
        fit(n_threads)
        return simulation.stop()

    def measured() -> float:
        start = time.perf_counter()
        fit(cores)
        return time.perf_counter() - start

    measured()
    rounds = [[*map(projected, threads), measured()] for _ in range(repeats)]
    *projections, real = map(median, zip(*rounds, strict=True))
    return {
        "barrier": barrier,
        "real": real,
        "projected": dict(zip(threads, projections, strict=True)),
    }


def _fitter(case: Case) -> Callable[[int], Any]:
    from skdnn import DNNClassifier

    if isinstance(case, int):
        model, data = DNNClassifier(random_state=0), make_hard_table(case, 50)
    else:
        model, data = build("skdnn", case), load(case)
    return lambda n_threads: model.set_params(n_threads=n_threads).fit(*data)
