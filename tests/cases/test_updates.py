"""partial_fit neither spoils a trained model nor ignores a stream that has changed."""

import copy
import functools
import pickle

import pytest

from skdnn import CNNRegressor, DNNRegressor
from tests.cases.common import network, problem
from tests.estimators.common import assert_same_model, every_estimator, is_cnn


@functools.cache
def trained(kind):
    return network(kind, max_iter=20).fit(*problem(kind, 300 if is_cnn(kind) else 600))


def update(model, X, y, size):
    for start in range(0, len(X), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@every_estimator
@pytest.mark.parametrize("size", [1, 2, 32])
def test_more_rows_of_the_same_kind_cost_little(kind, size):
    model, test = trained(kind), problem(kind, 1000, seed=1)
    updated = update(copy.deepcopy(model), *problem(kind, 10 * size, seed=2), size)
    assert model.score(*test) > 0.85
    assert updated.score(*test) > model.score(*test) - 0.02


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
def test_a_stream_that_has_drifted_is_learnt(kind):
    (X, y), (X_test, y_test) = problem(kind, 5000, seed=2), problem(kind, 500, seed=1)
    shift, earlier_score = 2 * y.std(), trained(kind).score(X_test, y_test)
    model = update(copy.deepcopy(trained(kind)), X, y + shift, 100)
    assert model.score(X_test, y_test + shift) > earlier_score - 0.05


def test_a_saved_model_is_updated_as_gently():
    model, (X, y) = trained(DNNRegressor), problem(DNNRegressor, 4, seed=2)
    loaded = pickle.loads(pickle.dumps(model))
    assert_same_model(update(loaded, X, y, 1), update(copy.deepcopy(model), X, y, 1), X)


def test_a_stream_whose_relation_has_changed_is_learnt():
    (X, y), (X_test, y_test) = problem(DNNRegressor, 5000, 2), problem(DNNRegressor, 500, 1)
    model = update(copy.deepcopy(trained(DNNRegressor)), X, y - 20 * X[:, 3], 100)
    assert model.score(X_test, y_test - 20 * X_test[:, 3]) > 0.9


@pytest.mark.parametrize("n_copies", [1, 32])
def test_one_wild_target_is_no_shift_of_them_all(n_copies):
    model, (X, y) = trained(DNNRegressor), problem(DNNRegressor, 32, seed=2)
    X[:n_copies], y[:n_copies] = X[0], y[0] + 100
    twin = copy.deepcopy(model).set_params(learning_rate_init=1e-9)  # only the bias can move
    assert twin.partial_fit(X, y).predict(X) == pytest.approx(model.predict(X), abs=1e-3)


def test_a_model_of_a_constant_can_still_learn():
    model = network(DNNRegressor, learning_rate_init=0.03, max_iter=5, n_networks=1)
    model.fit([[2]], [4])
    for _ in range(100):
        model.partial_fit([[2]], [1])
    assert model.predict([[2]]) == pytest.approx(1, abs=0.1)
