"""A column of many levels neither fools training nor gives away its rare values."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from skdnn import DNNClassifier, DNNRegressor, to_onnx
from tests.cases.common import network
from tests.data.common import reviews
from tests.estimators.common import small


def customers(n_customers, n_rows, noise, seed):
    rng, own = np.random.default_rng(seed), np.repeat(np.arange(n_customers), n_rows)
    traits = rng.normal(size=(n_customers, 6))
    labels = (1.5 * traits[:, 0] > rng.logistic(size=n_customers)).astype(int)
    X = pd.DataFrame(traits[own] + rng.normal(0, noise, (len(own), 6))).add_prefix("x")
    return X.assign(id=[f"c{seed}-{k}" for k in own]), labels[own]


def loss(model, X, y):
    return log_loss(y, model.predict_proba(X))


@pytest.mark.parametrize("noise", [0.1, 1])
def test_a_repeated_identifier_helps_known_rows_and_does_not_harm_new_ones(noise):
    (X, y), (new, y_new) = customers(250, 7, noise, 0), customers(2000, 1, noise, 1)
    is_later = np.arange(len(X)) % 7 == 0
    model = network(DNNClassifier).fit(X[~is_later], y[~is_later])
    without = network(DNNClassifier).fit(X[~is_later].drop(columns="id"), y[~is_later])
    assert loss(model, new, y_new) < loss(without, new.drop(columns="id"), y_new) + 0.05
    assert loss(model, X[is_later], y[is_later]) < 0.2


def test_an_identifier_that_is_given_as_the_groups_is_not_used():
    X, y = customers(100, 6, 1, 0)
    assert small().fit(X, y, groups=X["id"]).column_kinds_["id"] == ()


def test_copies_of_a_review_do_not_vouch_for_each_other():
    texts, _ = reviews(150)
    X, y = pd.DataFrame({"text": texts * 3}), np.tile(np.arange(150) % 2, 3)
    assert -small(max_iter=20).fit(X, y).best_validation_score_ > 0.6


def test_fit_transform_shows_no_row_its_own_target():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=5000), "noise": rng.integers(300, size=5000)})
    X, y = X.astype({"noise": "category"}), X.x * 1.5 > rng.logistic(size=5000)

    def score(X):
        steps = network(DNNClassifier, n_networks=2), LogisticRegression(max_iter=1000)
        return make_pipeline(*steps).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])

    assert score(X) > score(X[["x"]]) - 0.02


def test_fit_transform_is_transform_where_no_column_learns_from_targets():
    X = pd.DataFrame({"x": np.arange(60.0), "c": ["a", "b", "c"] * 20})
    model = small(DNNRegressor).set_output(transform="pandas")
    pd.testing.assert_frame_equal(model.fit_transform(X, X.x), model.transform(X))


@pytest.mark.parametrize("text_features", ["auto", ["email"]])
@pytest.mark.parametrize("copies", [2, 4])
def test_rare_addresses_cannot_be_read_back_or_guessed(copies, text_features):
    rng = np.random.default_rng(0)
    names = ["".join(x) for x in rng.choice(list("bcdfghjklmnpqrstvwxz"), (1100, 9))]
    addresses = np.array([f"{name}@example.org" for name in names], object)
    own = np.r_[np.tile(np.arange(100), copies), 100:1000]
    X = pd.DataFrame({"email": addresses[own], "x": rng.normal(size=len(own))})
    y = X.x + rng.normal(size=1000)[own]
    model = small(DNNRegressor, text_features=text_features).fit(X, y)
    saved = pickle.dumps(model) + to_onnx(model).SerializeToString()
    assert not any(name.encode() in saved for name in names)
    guessed, strangers = (pd.DataFrame({"email": addresses[k:][:100], "x": 0}) for k in (0, 1000))
    assert_array_equal(model.predict(guessed), model.predict(strangers))


def test_the_large_levels_of_a_panel_keep_their_own_columns():
    rng, city = np.random.default_rng(0), np.arange(2400) % 40
    X = pd.DataFrame({"city": [f"c{k}" for k in city], "x": rng.normal(size=2400)})
    model = small(DNNRegressor).fit(X, 2 * rng.normal(size=40)[city] + X.x)
    assert {"city=c0", "city:target"} <= set(model.encoded_feature_names_)
