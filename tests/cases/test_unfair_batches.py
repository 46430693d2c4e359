"""Automatic batch normalisation is never far worse than none."""

import numpy as np
import pytest

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.cases.common import either_way, network, problem
from tests.estimators.common import is_cnn


def assert_no_worse_than_without(kind, described, training, test, **params):
    model = network(kind, described, **params).fit(*training)
    score = model.score(*test)
    if model.resolved_params_["batch_norm"]:
        assert score > model.set_params(batch_norm=False).fit(*training).score(*test) - 0.05
    assert score > 0.7


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
@either_way
def test_batches_of_two_rows(kind, described):
    training, test = problem(kind, 200 if is_cnn(kind) else 520), problem(kind, 300, seed=1)
    few = {"max_iter": 5} if described else {"max_iter": 2, "n_networks": 1}
    assert_no_worse_than_without(kind, described, training, test, batch_size=2, **few)


@pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])
@either_way
def test_rows_sorted_by_class_and_not_shuffled(kind, described):
    (X, y), test = problem(kind, 200 if is_cnn(kind) else 520), problem(kind, 300, seed=1)
    order = y.argsort()
    params = {"shuffle": False, "n_networks": 1, "max_iter": 50 if is_cnn(kind) else 15}
    assert_no_worse_than_without(kind, described, (X[order], y[order]), test, **params)


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
@either_way
@pytest.mark.parametrize("usual", [0, 1])
def test_rows_that_are_nearly_all_the_same(kind, described, usual):
    X = np.full((800, 8), float(usual))
    X[::50] += np.random.default_rng(0).random((16, 8))
    rows = X, X.sum(axis=1)
    assert_no_worse_than_without(kind, described, rows, rows, max_iter=12 if described else 6)
