"""The defaults are never far worse than a constant or a linear model.

SKDNN_PROBLEMS=1000 runs it at length, and `scoring.py` gives the figures.
"""

import os

import numpy as np
import pytest

from tests.baselines.problems import generate
from tests.baselines.scoring import MARGIN, baselines, fit_default, score


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKDNN_PROBLEMS", 20))))
def test_a_fit_and_a_stream_of_updates_after_it(seed):
    problem = generate(seed)
    model = fit_default(problem, seed)
    fitted = score(model, problem)
    assert fitted > max(baselines(problem)) - MARGIN, problem.description

    rng = np.random.default_rng(seed)
    for size in rng.choice([1, 2, 32], 6):
        rows = rng.integers(len(problem.y), size=size)
        model.partial_fit(problem.X[rows], problem.y[rows])
    assert score(model, problem) > fitted - 0.05, problem.description
