"""Small data sets, small networks, and ways to compare and isolate them."""

import os
import subprocess
import sys
import textwrap
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import is_classifier

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor

ESTIMATORS = [DNNClassifier, DNNRegressor, CNNClassifier, CNNRegressor]
every_estimator = pytest.mark.parametrize("kind", ESTIMATORS)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc or Linux's limits")
# SKDNN_THOROUGH=1 runs in full the tests that are otherwise cut to a slice.
IS_THOROUGH = os.environ.get("SKDNN_THOROUGH") == "1"


def is_cnn(kind):
    return issubclass(kind, CNNClassifier | CNNRegressor)


def small(kind=DNNClassifier, **params):
    """The defaults, with two small networks and a few epochs."""
    sizes = {"filters": (4, 4)} if is_cnn(kind) else {"hidden_layer_sizes": (8,)}
    return kind(**sizes | {"n_networks": 2, "max_iter": 3, "random_state": 0} | params)


def plain(kind=DNNClassifier, **params):
    """One textbook network, for tests of what the defaults' ingredients would hide."""
    stage = {"filters": (4,), "kernel_size": 3, "head": "fc"} if is_cnn(kind) else {}
    steps = {"learning_rate_init": 0.01, "batch_size": 16, "max_iter": 3, "random_state": 0}
    sizes = {"hidden_layer_sizes": (8,), "scaling": "standard"} | stage
    return kind.textbook(**sizes | steps | params)


def strict(kind=DNNClassifier, **params):
    """A small network that takes nothing but numbers, as a CNN always does."""
    refusals = {} if is_cnn(kind) else {"missing_values": "error", "categorical_features": None}
    return small(kind, **refusals | params)


def automatic(kind=DNNClassifier, **params):
    """The defaults, but for a few epochs."""
    return kind(**{"max_iter": 2, "tol": None, "random_state": 0} | params)


def data(kind=DNNClassifier, n_rows=60, n_classes=3, shape=None, seed=0):
    """Normal samples, and targets that follow from their first two values."""
    shape = shape or ((6, 6) if is_cnn(kind) else (4,))
    X = np.random.default_rng(seed).normal(size=(n_rows, *shape))
    y = X.reshape(n_rows, -1)[:, :2].sum(axis=1)
    if is_classifier(kind()):
        y = y.argsort().argsort() * n_classes // n_rows
    return X, y


def messy_frame(library, kind=DNNClassifier, n_rows=200, seed=0):
    """Numbers, text, booleans and dates with gaps, and targets that follow from three columns."""
    rng = np.random.default_rng(seed)
    size, colour, town = rng.normal(size=n_rows), *rng.integers([[3], [12]], size=(2, n_rows))
    gaps = rng.random((3, n_rows)) < 0.1
    days = rng.integers(700, size=n_rows).tolist()
    columns = {
        "size": np.where(gaps[0], None, size),
        "colour": np.array(["red", "green", "blue"])[colour],
        "town": np.where(gaps[1], None, [f"town {number}" for number in town]),
        "member": rng.random(n_rows) < 0.5,
        "visits": rng.integers(9, size=n_rows),
        "joined": np.where(gaps[2], None, [datetime(2020, 1, 1) + timedelta(x) for x in days]),
    }
    frame = pytest.importorskip(library).DataFrame({k: x.tolist() for k, x in columns.items()})
    y = size * ~gaps[0] + 2 * (colour == 0) + 2 * (town % 2) * ~gaps[1]
    return frame, (y > 1.5).astype(int) if is_classifier(kind()) else y


def with_value(array, index, value):
    array = array.copy()
    array[index] = value
    return array


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def all_weights(model):
    return np.concatenate([array.ravel() for array in model.coefs_ + model.intercepts_])


def assert_same_model(first, second, X):
    assert_array_equal(all_weights(first), all_weights(second))
    assert_array_equal(outputs(first, X), outputs(second, X))


def partial_fit(model, X, y, **metadata):
    classes = {"classes": np.unique(y)} if is_classifier(model) else {}
    return model.partial_fit(X, y, **classes, **metadata)


def process_status(field):
    """A count from /proc, or a size in bytes."""
    lines = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    number, *unit = lines[field].split()
    return int(number) * (1024 if unit else 1)


def run_python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def in_subprocess(function, *arguments):
    """Call a module's function in a new interpreter, where it may set limits and send signals."""
    code = f"""
        from {function.__module__} import {function.__name__} as function
        function(*{arguments!r})
    """
    result = run_python("-c", textwrap.dedent(code))
    assert result.returncode == 0, result.stderr


def skip_clusters_under_wine():
    if os.name == "nt" and "WINEPREFIX" in os.environ:
        pytest.skip("Dask's LocalCluster never comes up under wine.")
