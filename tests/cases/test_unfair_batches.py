"""A CNN goes without its batch normalisation where batches are no sample of all the rows."""

import numpy as np
import pytest

from skdnn import CNNClassifier, CNNRegressor
from tests.cases.common import network, problem


def assert_learns_without_it(kind, training, test, **params):
    model = network(kind, n_networks=1, **params).fit(*training)
    assert model.resolved_params_["batch_norm"] is False
    score = model.score(*test)
    assert score > 0.7
    assert score > model.set_params(batch_norm=True).fit(*training).score(*test) - 0.05


@pytest.mark.parametrize("kind", [CNNClassifier, CNNRegressor])
def test_fair_batches_are_normalised(kind):
    assert network(kind, max_iter=1).fit(*problem(kind, 200)).resolved_params_["batch_norm"]


def test_batches_of_two_rows():
    training, test = problem(CNNRegressor, 200), problem(CNNRegressor, 300, seed=1)
    assert_learns_without_it(CNNRegressor, training, test, batch_size=2, max_iter=2)


def test_rows_sorted_by_class_and_not_shuffled():
    (X, y), test = problem(CNNClassifier, 200), problem(CNNClassifier, 300, seed=1)
    order = y.argsort()
    assert_learns_without_it(CNNClassifier, (X[order], y[order]), test, shuffle=False, max_iter=50)


@pytest.mark.parametrize("usual", [0, 1])
def test_rows_that_are_nearly_all_the_same(usual):
    X = np.full((800, 8), float(usual))
    X[::50] += np.random.default_rng(0).random((16, 8))
    rows = X, X.sum(axis=1)
    assert_learns_without_it(CNNRegressor, rows, rows, max_iter=6)
