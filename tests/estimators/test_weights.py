"""sample_weight and class_weight."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import recall_score

from skdnn import DNNClassifier, DNNRegressor
from tests.estimators.common import (
    all_weights,
    assert_same_model,
    automatic,
    data,
    every_estimator,
    outputs,
    partial_fit,
    plain,
    small,
    with_value,
)


def rare_positives(n_rows, share, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) < share * n_rows
    return rng.normal(size=(n_rows, 5)) + 0.7 * y[:, None], y


def test_balanced_weights_raise_the_rare_class_s_recall():
    X, y = rare_positives(1000, 0.05, seed=0)
    even, balanced = (
        recall_score(y, small(class_weight=weight, max_iter=5).fit(X, y).predict(X))
        for weight in (None, "balanced")
    )
    assert balanced > even + 0.3


def test_the_defaults_predict_a_rare_class_at_its_rate():
    model = DNNClassifier(random_state=0).fit(*rare_positives(3000, 0.01, seed=0))
    fresh, _ = rare_positives(5000, 0.01, seed=1)
    assert 0.005 < model.predict_proba(fresh)[:, 1].mean() < 0.02


@every_estimator
@pytest.mark.parametrize("params", [{}, {"early_stopping": True, "batch_norm": True}])
def test_a_row_of_weight_zero_has_no_influence(kind, params):
    X, y = data(kind)
    weights = np.arange(len(y)) % 4 > 0
    spoiled_X, spoiled_y = with_value(X, ~weights, 1e30), with_value(y, ~weights, 2)
    weighted = automatic(kind, **params).fit(spoiled_X, spoiled_y, weights)
    without = automatic(kind, **params).fit(X[weights], y[weights])
    assert_allclose(outputs(weighted, X), outputs(without, X), atol=1e-6)


@every_estimator
@pytest.mark.parametrize(
    "params", [{"alpha": 0.1}, {"batch_norm": True}, {"scaling": "robust"}, {"solver": "lbfgs"}]
)
def test_weights_of_two_equal_repeated_rows_in_a_full_batch(kind, params):
    X, y = data(kind)
    counts = 1 + np.arange(len(y)) % 2
    model = plain(kind, **{"solver": "sgd", "batch_size": 1000, "max_iter": 5} | params)
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(outputs(model.fit(X, y, counts), X), outputs(repeated, X), atol=2e-4)


@pytest.mark.parametrize("scaling", ["auto", "standard", "robust"])
def test_weights_equal_repeated_sparse_rows(scaling):
    X, y = data()
    X, rows = sparse.csr_array(X * (X > 0)), np.r_[:60, :20]
    model = plain(solver="sgd", batch_size=1000, scaling=scaling)
    repeated = clone(model).fit(X[rows], y[rows])
    assert_allclose(outputs(model.fit(X, y, np.bincount(rows)), X), outputs(repeated, X), atol=1e-5)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("weight", [1, 1e-300, 1e308])
def test_only_the_ratios_of_weights_matter(weight, class_weight):
    X, y = data()
    model = small(class_weight=class_weight, early_stopping=True)
    weighted = clone(model).fit(X, y, np.full(len(y), weight))
    assert_allclose(all_weights(weighted), all_weights(model.fit(X, y)), atol=1e-6)


@every_estimator
def test_a_batch_whose_weights_are_all_zero_is_harmless(kind):
    X, y = data(kind)
    model = partial_fit(small(kind), X, y).partial_fit(X, y, sample_weight=np.zeros(len(y)))
    assert_same_model(model, partial_fit(small(kind), X, y), X)


def test_the_first_call_fixes_the_mean_weight():
    X, y = data(DNNRegressor)

    def second_step(weight):
        model = plain(DNNRegressor, solver="sgd", momentum=0, batch_size=60).partial_fit(X, y)
        before = all_weights(model)
        return all_weights(model.partial_fit(X, y, sample_weight=np.full(60, weight))) - before

    assert_allclose(second_step(0.25), second_step(1) / 4, atol=1e-6)


@pytest.mark.parametrize("labels", [[0, 1, 2], ["a", "b", "c"], ["1", "2", "3"]])
def test_class_weight_multiplies_sample_weight(labels):
    X, y = data()
    weights, names = np.linspace(1, 2, len(y)), np.array(labels)[y]
    model = small(class_weight={labels[1]: 3}).fit(X, names, weights)
    assert_same_model(model, small().fit(X, names, weights * np.where(y == 1, 3, 1)), X)


@pytest.mark.parametrize(
    ("class_weight", "weights", "message"),
    [
        (None, with_value(np.ones(60), 0, np.nan), "sample_weight contains NaN"),
        (None, with_value(np.ones(60), 0, np.inf), "sample_weight contains infinity"),
        (None, with_value(np.ones(60), 0, -1), "Negative values in sample_weight"),
        (None, np.ma.array(np.ones(60), mask=np.arange(60) == 0), "sample_weight contains masked"),
        (None, ["a"] * 60, "sample_weight must hold numbers"),
        (None, np.ones(59), "sample_weight must have shape"),
        (None, np.zeros(60), "zero for every row"),
        ({0: 1e10}, np.full(60, 1e300), "too large"),
        ({7: 2}, None, r"class_weight has labels \[7\]"),
        ({0: -1}, None, "class_weight must hold"),
        ({0: np.nan}, None, "class_weight must hold"),
        ({0: "a"}, None, "class_weight must hold"),
    ],
)
def test_bad_weights_are_named(class_weight, weights, message):
    with pytest.raises(ValueError, match=message):
        small(class_weight=class_weight).fit(*data(), weights)


def test_class_weight_is_refused_where_it_has_no_meaning():
    X, y = data()
    with pytest.raises(ValueError, match="'balanced' needs all the rows"):
        partial_fit(small(class_weight="balanced"), X, y)
    with pytest.raises(ValueError, match="multilabel"):
        small(class_weight="balanced").fit(X, X > 0)
