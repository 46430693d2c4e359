import numpy as np
import pytest

from skdnn import DNNRegressor
from skdnn._targets.trend import learn_trend


def test_a_weak_trend_levels_off_beyond_its_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 2))
    y = X[:, 0] + rng.normal(size=300)
    model = DNNRegressor(linear_trend=True, max_iter=5, random_state=0).fit(X, y)
    assert 1 < model.predict([[1000.0, 0.0]])[0] < 4


def test_copies_of_rows_do_not_flatter_the_left_out_scores():
    rng = np.random.default_rng(0)
    X, y, once = rng.normal(size=(80, 20)), rng.normal(size=(80, 1)), np.arange(80)
    y += X[:, :1]
    single = learn_trend(X, y, once, None)
    repeated = learn_trend(np.tile(X, (3, 1)), np.tile(y, (3, 1)), np.arange(240), None)
    assert repeated[1:] == pytest.approx(single[1:], abs=1e-6)
