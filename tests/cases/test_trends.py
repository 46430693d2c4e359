"""On linear data regressors keep up with a linear model, within the training range and beyond."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skdnn import DNNRegressor
from tests.cases.common import network


def regressor():
    return network(DNNRegressor, max_iter=10)


def test_a_line_is_followed_beyond_the_training_rows():
    X, far = np.linspace(0, 100, 200)[:, None], np.array([[100], [150], [400], [-300]])
    model = regressor().fit(X, 3 * X[:, 0] + 5)
    assert_allclose(model.predict(far), 3 * far[:, 0] + 5, rtol=0.03)


def test_a_sum_of_skewed_columns_is_learnt():
    X, X_test = np.random.default_rng(0).lognormal(sigma=1.5, size=(2, 1000, 3))
    assert regressor().fit(X, X.sum(axis=1)).score(X_test, X_test.sum(axis=1)) > 0.99


@pytest.mark.parametrize("outlier", [1e9, -1e9])
def test_an_outlier_does_no_harm(outlier):
    X, X_test = np.random.default_rng(0).normal(size=(2, 300, 3))
    y, y_test = X.sum(axis=1), X_test.sum(axis=1)
    X[0, 0] = X_test[0, 1] = outlier
    assert regressor().fit(X, y).score(X_test, y_test) > 0.95
