import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skdnn import DNNRegressor
from skdnn._targets.trend import PENALTIES


def test_a_weak_trend_levels_off_beyond_its_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 2))
    y = X[:, 0] + rng.normal(size=300)
    model = DNNRegressor(linear_trend=True, max_iter=5, random_state=0).fit(X, y)
    assert 1 < model.predict([[1000.0, 0.0]])[0] < 4


@pytest.mark.parametrize("noise", [0, 0.02])
def test_related_rows_do_not_flatter_the_trend(noise):
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(60, 70)), (10, 1)), np.tile(rng.normal(size=60), 10)
    model = DNNRegressor(max_iter=1, n_networks=1).fit(X + noise * rng.normal(size=X.shape), y)
    assert not model.resolved_params_["linear_trend"]


@pytest.mark.parametrize("shape", [(300, 4), (40, 60)])
def test_the_trend_is_a_ridge_regression(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = X[:, :2] + rng.normal(size=(len(X), 2)) * [0.1, 2]
    model = DNNRegressor(linear_trend=True, max_iter=1, n_networks=1, random_state=0).fit(X, y)
    for target, slopes in zip(y.T, model.trend_slopes_, strict=True):
        ridges = (Ridge(alpha * len(X)).fit(X / X.std(axis=0), target) for alpha in PENALTIES)
        assert any(np.allclose(x.coef_ / X.std(axis=0), slopes, atol=1e-7) for x in ridges)
