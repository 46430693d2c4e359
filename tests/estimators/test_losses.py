"""What each of a regressor's losses estimates, and the linear trend."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import d2_pinball_score, r2_score

from skdnn import CNNRegressor, DNNRegressor
from tests.estimators.common import assert_same_model, data, plain, small

LEVELS = [0.1, 0.5, 0.9]
SETTLED = {"learning_rate": "cosine", "learning_rate_init": 0.03, "batch_size": 100, "max_iter": 60}
X, y = data(DNNRegressor)
# Two groups of skewed targets, whose mean, median and other quantiles lie far apart.
GROUPS = np.repeat([[0.0], [1.0]], 500, axis=0)
AMOUNTS = np.random.default_rng(0).exponential(100 + 200 * GROUPS[:, 0])


@pytest.mark.parametrize(
    ("params", "statistic"),
    [
        ({"loss": "absolute_error"}, np.median),
        ({"loss": "quantile", "quantile": 0.8}, lambda x: np.quantile(x, 0.8)),
        ({"loss": "quantile", "quantile": LEVELS}, lambda x: np.quantile(x, LEVELS)),
        ({"loss": "gamma"}, np.mean),
        ({"loss": "tweedie", "power": 1.3}, np.mean),
        ({"loss": "tweedie", "power": 3}, np.mean),
    ],
)
@pytest.mark.parametrize("n_networks", [1, 2])
def test_a_loss_estimates_its_statistic(params, statistic, n_networks):
    model = plain(DNNRegressor, n_networks=n_networks, **SETTLED, **params).fit(GROUPS, AMOUNTS)
    expected = [statistic(AMOUNTS[:500]), statistic(AMOUNTS[500:])]
    assert_allclose(model.predict([[0], [1]]), expected, rtol=0.03, atol=2)


@pytest.mark.parametrize("power", [1.5, 2, 3])
def test_a_linear_model_is_scikit_learn_s(power):
    amounts = np.random.default_rng(1).gamma(3, np.exp(y / 3))
    weights = np.linspace(0.5, 2, 60)
    params = {"hidden_layer_sizes": (), "solver": "lbfgs", "max_iter": 200, "tol": 1e-7}
    model = plain(DNNRegressor, loss="tweedie", power=power, **params).fit(X, amounts, weights)
    peer = TweedieRegressor(power=power, alpha=0, tol=1e-7).fit(X, amounts, weights)
    assert_allclose(model.predict(X), peer.predict(X), rtol=5e-3)


@pytest.mark.parametrize(("power", "loss"), [(0, "squared_error"), (1, "poisson"), (2, "gamma")])
def test_some_powers_are_other_losses(power, loss):
    tweedie = small(DNNRegressor, loss="tweedie", power=power).fit(X, np.exp(y))
    assert_same_model(tweedie, small(DNNRegressor, loss=loss).fit(X, np.exp(y)), X)


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
def test_quantiles_never_cross(kind):
    rows, targets = data(kind)
    model = small(kind, loss="quantile", quantile=[0.49, 0.5, 0.51], n_networks=2, max_iter=1)
    predicted = model.fit(rows, targets).predict(10 * rows)
    assert predicted.shape == (60, 3) and (np.diff(predicted) >= 0).all()
    assert (np.diff(model.set_params(transform_layer="output").transform(10 * rows)) < 0).any()


def test_the_score_of_a_list_is_the_mean_pinball_score_and_otherwise_r2():
    weights = np.linspace(0, 1, 60)
    model = small(DNNRegressor, loss="quantile", quantile=LEVELS).fit(X, y)
    scores = [
        d2_pinball_score(y, predicted, sample_weight=weights, alpha=level)
        for level, predicted in zip(LEVELS, model.predict(X).T, strict=True)
    ]
    assert model.score(X, y, weights) == pytest.approx(np.mean(scores))
    assert model.set_params(quantile=[0.3]).fit(X, y).predict(X).shape == (60, 1)
    model.set_params(quantile=0.3).fit(X, y)
    assert model.score(X, y) == r2_score(y, model.predict(X))


def test_one_level_serves_several_outputs():
    model = plain(DNNRegressor, loss="quantile", quantile=0.8, **SETTLED)
    targets = np.c_[AMOUNTS, -AMOUNTS]
    assert_allclose((targets < model.fit(GROUPS, targets).predict(GROUPS)).mean(0), 0.8, atol=0.02)


@pytest.mark.parametrize(
    ("params", "targets", "message"),
    [
        ({"loss": "gamma"}, np.arange(60), "y has zeros"),
        ({"loss": "tweedie", "power": 2.5}, np.arange(60), "y has zeros"),
        ({"loss": "tweedie"}, y, "y has negative values"),
        ({"loss": "tweedie", "power": 0.5}, np.exp(y), "'power' parameter"),
        ({"loss": "quantile", "quantile": [0.9, 0.1]}, y, "'quantile' parameter.*rising"),
        ({"loss": "quantile", "quantile": 1}, y, "'quantile' parameter"),
        ({"loss": "quantile", "quantile": LEVELS}, X, "takes one output, but y has 4"),
        (
            {"loss": "gamma", "linear_trend": True},
            np.exp(y),
            "logarithms.*linear_trend",
        ),
    ],
)
def test_what_a_loss_cannot_take_is_named(params, targets, message):
    with pytest.raises(ValueError, match=message):
        small(DNNRegressor, **params).fit(X, targets)


@pytest.mark.parametrize("change", [{"quantile": [0.1, 0.9]}, {"loss": "gamma"}])
def test_a_warm_start_cannot_change_what_the_outputs_stand_for(change):
    model = small(DNNRegressor, loss="quantile", quantile=LEVELS, warm_start=True)
    with pytest.raises(ValueError, match=f"{next(iter(change))} is now"):
        model.fit(X, np.exp(y)).set_params(**change).fit(X, np.exp(y))


@pytest.mark.parametrize("params", [{}, {"loss": "quantile", "quantile": LEVELS}])
def test_a_linear_trend_carries_on_past_the_training_rows(params):
    far = [[4.0, 4.0, 0.0, 0.0]]
    with_trend, without = (
        small(DNNRegressor, activation="tanh", linear_trend=x, **params).fit(X, y).predict(far)
        for x in (True, False)
    )
    assert_allclose(with_trend, 8, atol=0.5)
    assert without.max() < 6
