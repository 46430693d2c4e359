"""Problems that a network can learn well."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.datasets import make_friedman1

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.estimators.common import is_cnn

MB = 2**20
TABLE_KINDS = [DNNClassifier, DNNRegressor]
MAP_KINDS = [CNNClassifier, CNNRegressor]
silently = pytest.mark.filterwarnings("error")


def network(kind, **params):
    """The defaults at their full size."""
    return kind(**{"random_state": 0, "n_threads": 1} | params)


def friedman(n_rows, seed=0):
    return make_friedman1(n_rows, 8, noise=0.3, random_state=seed)


def waves(n_rows, seed=0):
    """Noisy signals of any phase, and their amplitudes."""
    rng = np.random.default_rng(seed)
    amplitude, phase = rng.uniform(1, 4, n_rows), rng.uniform(0, 7, (n_rows, 1))
    signals = amplitude[:, None] * np.sin(np.arange(16) + phase)
    return signals + rng.normal(0, 0.1, signals.shape), amplitude


def problem(kind, n_rows, seed=0):
    X, y = (waves if is_cnn(kind) else friedman)(n_rows, seed)
    return X, (y > (2.5 if is_cnn(kind) else 14)).astype(int) if is_classifier(kind()) else y


def peak_memory(function, *arguments, **keywords):
    tracemalloc.start()
    try:
        function(*arguments, **keywords)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
