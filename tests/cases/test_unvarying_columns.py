"""A column that never varied in training has no influence."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skdnn import CNNRegressor, DNNRegressor
from tests.cases.common import MAP_KINDS, TABLE_KINDS, friedman, network, problem
from tests.estimators.common import outputs, with_value

LAST = np.s_[..., -1]


@pytest.mark.parametrize("kind", TABLE_KINDS)
@pytest.mark.parametrize(
    ("constant", "params"),
    [
        (0, {}),
        (0.1, {"scaling": "standard"}),
        (np.nan, {}),
        (0, {"scaling": None}),
        (7, {"solver": "lbfgs", "tol": None}),
        (7, {"activation": "maxout", "residual": True, "batch_norm": True}),
    ],
    ids=str,
)
def test_a_constant_column(kind, constant, params):
    X, y = problem(kind, 60)
    X[LAST] = constant
    model = network(kind, max_iter=2, **params).fit(X, y)
    assert_array_equal(outputs(model, with_value(X, LAST, 500)), outputs(model, X))


@pytest.mark.parametrize("kind", MAP_KINDS)
def test_a_constant_channel(kind):
    signals, y = problem(kind, 40)
    X = np.stack([signals, np.full_like(signals, 3)], axis=-1)
    model = network(kind, max_iter=1, conv_dims=1).fit(X, y)
    assert_array_equal(outputs(model, with_value(X, LAST, signals)), outputs(model, X))


def test_an_empty_sparse_column():
    X, y = friedman(60)
    X[LAST] = 0
    model = network(DNNRegressor, max_iter=2).fit(sparse.csr_array(X), y)
    later = sparse.csr_array(with_value(X, LAST, 500))
    assert_array_equal(model.predict(later), model.predict(sparse.csr_array(X)))


def test_a_column_that_varies_only_in_rows_of_no_weight():
    X, y = friedman(60)
    X[10:, -1] = 2
    model = network(DNNRegressor, max_iter=2).fit(X, y, np.arange(60) >= 10)
    assert_array_equal(model.predict(with_value(X, LAST, 500)), model.predict(X))


@pytest.mark.parametrize(
    ("constant", "later"),
    [("red", "blue"), (True, False), (np.datetime64("2020-01-01"), np.datetime64("2024-06-06"))],
    ids=["text", "boolean", "date"],
)
def test_a_frame_s_constant_column(constant, later):
    X, y = friedman(60)
    frame = pytest.importorskip("pandas").DataFrame(X).add_prefix("x")
    model = network(DNNRegressor, max_iter=2).fit(frame.assign(last=constant), y)
    first, second = (model.predict(frame.assign(last=x)) for x in (constant, later))
    assert_array_equal(first, second)


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
def test_a_stream_learns_a_column_that_starts_to_vary_in_a_large_unit(kind):
    X = np.random.default_rng(0).normal(size=(2000, 2)) * [1, 1e4]
    X[:100, 1] = 0
    y = X @ [1, 1e-4]
    params = {"conv_dims": 1, "data_format": "channels_last"} if kind is CNNRegressor else {}
    X = X[:, None].repeat(4, axis=1) if params else X
    model = network(kind, scaling="standard", learning_rate_init=0.01, **params)
    for start in range(0, 2000, 100):
        model.partial_fit(X[start : start + 100], y[start : start + 100])
    assert model.score(X, y) > 0.8
