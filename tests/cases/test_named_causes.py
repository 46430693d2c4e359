"""Mistakes that get an error which names them, and input that costs no more than it holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from skdnn._graph.graph import GraphBuilder
from skdnn.layers import Activation, Concatenate, Residual
from tests.cases.common import MB, peak_memory, silently
from tests.estimators.common import small, strict

pytestmark = silently

X = np.random.default_rng(0).normal(size=(40, 4))
y = np.arange(40) % 2
MIXED = {"size": X[:, 0], "colour": ["red", "blue"] * 20}
PATHS = [f"photos/{number}.JPG" for number in range(40)]


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        *((DNNClassifier, make(MIXED)) for make in (pd.DataFrame, pl.DataFrame, pa.table)),
        *((DNNClassifier, rows) for rows in (X, X.tolist(), sparse.csr_array(X))),
        (CNNClassifier, [np.arange(9.0 + length) for length in range(40)]),
    ],
)
def test_empty_input(kind, rows):
    model = small(kind, max_iter=1).fit(rows, y)
    for call in (model.predict, lambda X: model.fit(X, y[:0]), lambda X: model.partial_fit(X, [])):
        with pytest.raises(ValueError, match=r"^X is empty"):
            call(rows[:0])
    with pytest.raises(ValueError, match=r"^X_val is empty"):
        model.fit(rows, y, X_val=rows[:0], y_val=y[:0])


@pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])
@pytest.mark.parametrize(
    "paths",
    [
        *(hold(PATHS) for hold in (list, np.array, pd.Series, pl.Series, pd.DataFrame)),
        list(map(Path, PATHS)),
        Path("photos"),
    ],
    ids=lambda paths: type(paths).__name__,
)
def test_paths(kind, paths):
    with pytest.raises(ValueError, match=r"holds paths.*ImageLoader.*ImageFeatures"):
        small(kind).fit(paths, y)


def test_a_scorer_that_cannot_take_several_quantiles():
    model = small(DNNRegressor, loss="quantile", quantile=[0.1, 0.9], scoring="r2")
    with pytest.raises(ValueError, match="'r2' failed, and each prediction has 2 quantiles"):
        model.fit(X, X[:, 0])


@pytest.mark.parametrize("scaling", ["auto", "standard", "max_abs"])
def test_values_near_the_largest_float(scaling):
    with pytest.raises(ValueError, match="X contains values too large"):
        small(scaling=scaling).fit(np.tanh(X) * 1e308, y)


def test_nan_in_a_pyarrow_table_is_placed_by_its_column_s_name():
    with pytest.raises(ValueError, match=r"NaN, in column 'b'\."):
        strict().fit(pa.table({"a": X[:, 0], "b": X[:, 1] * np.nan}), y)


@pytest.mark.parametrize(
    "layers",
    [
        [Activation()] * 200_000,
        [Residual([Activation()] * 200_000)],
        [Concatenate([[]] * 20_000)],
    ],
    ids=["flat", "nested", "empty branches"],
)
def test_too_many_layers_are_refused_before_any_is_built(layers, monkeypatch):
    monkeypatch.setattr(GraphBuilder, "add", None)
    with pytest.raises(ValueError, match="past the limit of 10,000 layers"):
        DNNClassifier(layers=layers).fit(X, y)


@pytest.mark.parametrize(
    "hold",
    [
        list,
        pl.Series,
        lambda x: pl.Series(x, dtype=pl.Categorical),
        lambda x: pa.chunked_array([x]),
    ],
    ids=["list", "polars", "categorical", "pyarrow"],
)
def test_one_long_class_name_takes_no_room_in_other_rows(hold):
    names, rows = ["a", "b"] * 999 + ["c" * 20_000] * 2, np.tile(X, (50, 1))
    model = small(max_iter=1)
    assert peak_memory(lambda: model.fit(rows, hold(names)).score(rows, hold(names))) < 20 * MB
    assert_array_equal(model.classes_, sorted(set(names)))


def test_sparse_validation_rows_beside_dense_ones_are_made_dense_a_few_at_a_time():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(40, 1000)), np.arange(8000) % 2
    validation = sparse.csr_array((np.ones(8000), rng.integers(1000, size=8000), np.arange(8001)))
    model = small(max_iter=1, embedding=None, label_smoothing=0, calibrate=False)
    assert peak_memory(model.fit, rows, y, X_val=validation, y_val=labels) < 32 * MB  # 64 if dense
    loss = -np.log(model.predict_proba(validation)[np.arange(8000), labels]).mean()
    assert_allclose(model.validation_scores_, [-loss], rtol=1e-5)
