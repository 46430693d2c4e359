"""Results follow the target's unit, or a warning says why they do not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes

from skdnn import CNNRegressor, DNNRegressor
from tests.cases.common import network, problem

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
both_regressors = pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])


@both_regressors
@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_a_loss_of_logarithms_learns_in_any_unit(kind, loss):
    X, y = problem(kind, 128)
    model = network(kind, loss=loss, max_iter=10, n_networks=1)
    usual, *others = (model.fit(X, y * unit).score(X, y * unit) for unit in (1, 1e-3, 1e6))
    assert usual > 0.5
    assert min(others) > usual - 0.1


@both_regressors
@pytest.mark.parametrize(
    ("constant", "loss"),
    [(0.001, "squared_error"), (0, "huber"), (-3e8, "absolute_error"), (0.001, "poisson")],
)
def test_a_constant_target_is_predicted(kind, constant, loss):
    X, _ = problem(kind, 40)
    model = network(kind, max_iter=3, loss=loss).fit(X, np.full(40, constant))
    assert_allclose(model.predict(problem(kind, 40, seed=1)[0]), constant, rtol=1e-3)


@both_regressors
def test_float32_rows_do_not_round_a_target_with_a_large_offset(kind):
    X, y = problem(kind, 60)
    X, y = X.astype(np.float32), 1.7e9 + 10 * y
    model = network(kind, max_iter=2).fit(X, y)
    assert_allclose(model.predict(X), model.predict(X.astype(float)), rtol=0, atol=0.01)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_unscaled_targets_in_an_odd_unit_bring_a_warning(unit):
    X, y = problem(DNNRegressor, 60)
    with pytest.warns(UserWarning, match="targets are not scaled"):
        network(DNNRegressor, scaling=None, max_iter=5).fit(X, y * unit)


@pytest.mark.parametrize("sizes", ["auto", (32,), ()], ids=str)
@pytest.mark.parametrize("unit", [1e7, 1e10])
def test_lbfgs_gets_going_on_large_unscaled_targets(sizes, unit):
    X, y = load_diabetes(return_X_y=True)
    model = DNNRegressor(sizes, solver="lbfgs", scaling=None, max_iter=40, random_state=0)
    assert model.fit(X, y * unit).score(X, y * unit) > 0.4
