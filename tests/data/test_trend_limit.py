import numpy as np

from skdnn import DNNRegressor


def test_a_weak_trend_levels_off_beyond_its_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 2))
    y = X[:, 0] + rng.normal(size=300)
    model = DNNRegressor(linear_trend=True, max_iter=5, random_state=0).fit(X, y)
    assert 1 < model.predict([[1000.0, 0.0]])[0] < 4
