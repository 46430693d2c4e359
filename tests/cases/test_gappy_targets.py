"""NaN among several targets or labels is one that is not known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from skdnn.inspection import layer_report
from tests.estimators.common import messy_frame, plain, small

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4))
VALUES = np.c_[X[:, 0] + X[:, 1], 1000 + 50 * X[:, 2], np.abs(X[:, 3])]
LABELS = (X[:, :3] > [0, 0.5, -0.5]).astype(float)
IS_GAP = RNG.random((400, 3)) < [0.1, 0.7, 0.4]


def gappy(y):
    return np.where(IS_GAP, np.nan, y)


def test_each_target_is_scaled_and_learnt_from_its_known_rows():
    model = small(DNNRegressor, hidden_layer_sizes=(32,), max_iter=40).fit(X, gappy(VALUES))
    assert r2_score(VALUES, model.predict(X), multioutput="raw_values").min() > 0.9
    model = plain(DNNRegressor).fit(X, gappy(VALUES))
    assert_allclose(model.target_center_, np.nanmean(gappy(VALUES), axis=0))
    assert_allclose(model.target_scale_, np.nanstd(gappy(VALUES), axis=0))


def test_the_trend_is_that_of_the_known_rows():
    model = small(DNNRegressor, linear_trend=True).fit(X, gappy(VALUES))
    assert_allclose(model.trend_slopes_[:2], [[1, 1, 0, 0], [0, 0, 50, 0]], atol=0.01)


def test_an_unknown_label_is_not_a_zero():
    model = small(DNNClassifier, hidden_layer_sizes=(32,), max_iter=40).fit(X, gappy(LABELS))
    assert_allclose(model.predict_proba(X).mean(axis=0), LABELS.mean(axis=0), atol=0.05)
    assert model.score(X, LABELS) > 0.85


@pytest.mark.parametrize(("kind", "y"), [(DNNRegressor, VALUES), (DNNClassifier, LABELS)])
def test_every_spelling_of_a_gap_gives_one_model(kind, y):
    expected = small(kind).fit(X, gappy(y))
    objects = np.where(IS_GAP, None, y)
    nullable = pd.DataFrame(gappy(y)).convert_dtypes()
    nulls = pl.DataFrame(gappy(y)).fill_nan(None)
    for held in (objects, objects.tolist(), np.ma.array(y, mask=IS_GAP), nullable, nulls):
        found = small(kind).fit(X, held)
        assert_array_equal(found.coefs_[0], expected.coefs_[0])
        assert found.score(X, held) == expected.score(X, gappy(y))


def test_scores_leave_the_gaps_out():
    weights, model = RNG.random(400), small(DNNRegressor).fit(X, VALUES)
    each = [
        r2_score(VALUES[known, j], model.predict(X)[known, j], sample_weight=weights[known])
        for j, known in enumerate(~IS_GAP.T)
    ]
    assert model.score(X, gappy(VALUES), weights) == pytest.approx(np.mean(each))
    model = small(DNNClassifier).fit(X, LABELS)
    y = model.predict(X[:4]).astype(float)
    y[0], y[1, 0], y[2, :2] = np.nan, np.nan, (np.nan, 1 - y[2, 1])
    assert model.score(X[:4], y) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        *((DNNRegressor, {"loss": x}) for x in ("absolute_error", "huber", "poisson", "gamma")),
        (DNNRegressor, {"loss": "quantile", "quantile": 0.8}),
        (DNNRegressor, {"solver": "lbfgs", "n_networks": 1, "tol": None}),
        (DNNClassifier, {"loss": "squared_error", "label_smoothing": 0.1}),
        (CNNRegressor, {}),
        (CNNClassifier, {}),
    ],
    ids=str,
)
def test_every_way_to_train_takes_gaps(kind, params):
    y = gappy(LABELS if kind in (DNNClassifier, CNNClassifier) else np.exp(X[:, :3] / 3))
    model = small(kind, **params).fit(X, y, np.arange(400) % 3, X_val=X[:99], y_val=y[:99])
    assert np.isfinite(model.validation_scores_).all()
    model.fit(X, y)
    if hasattr(model, "partial_fit"):
        model.partial_fit(X[:40], np.where([0, 1, 0], np.nan, y[:40]))
    assert np.isfinite(model.score(X, y))
    assert all(np.isfinite(x.gradient_norm) for x in layer_report(model, X, y).layers)


def test_columns_that_are_learnt_from_the_targets_take_gaps():
    frame, y = messy_frame("pandas", DNNRegressor, 400)
    frame["street"] = [f"street {i % 60}" for i in range(400)]
    y = np.c_[y, -y, np.arange(400) % 60 % 7]
    model = small(DNNRegressor, hidden_layer_sizes=(32,), max_iter=30).fit(frame, gappy(y))
    assert model.score(frame, y) > 0.7


@pytest.mark.parametrize(("kind", "y"), [(DNNRegressor, VALUES), (DNNClassifier, LABELS)])
def test_what_cannot_be_learnt_is_refused(kind, y):
    with pytest.raises(ValueError, match="Column 1 of y is all NaN"):
        small(kind).fit(X, np.where([0, 1, 0], np.nan, y))
    for single in (gappy(y)[:, 0], gappy(y)[:, :1]):
        with pytest.raises(ValueError, match="y contains NaN"):
            small(kind).fit(X, single)
    with pytest.raises(ValueError, match="infinity"):
        small(kind).fit(X, np.where(IS_GAP, np.inf, y))
    with pytest.raises(ValueError, match="y has NaN for targets that are not known"):
        small(kind, scoring="r2").fit(X, gappy(y))
