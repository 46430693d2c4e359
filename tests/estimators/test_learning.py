"""The networks learn what their losses and penalties promise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_score

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.estimators.common import IS_THOROUGH, data, every_estimator, plain, small, with_value

LINEAR = {"hidden_layer_sizes": (), "solver": "lbfgs", "max_iter": 200, "scaling": None}
X, target = data(DNNRegressor, n_rows=300)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])
def test_the_defaults_read_digits(kind):
    digits = load_digits()
    X = digits.images if kind is CNNClassifier else digits.data
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    splits = list(folds.split(X, digits.target))[: 3 if IS_THOROUGH else 1]
    assert cross_val_score(kind(random_state=0), X, digits.target, cv=splits).mean() >= 0.97


@pytest.mark.parametrize("activation", ["identity", "logistic", "tanh", "relu"])
@pytest.mark.parametrize("kind", [DNNClassifier, DNNRegressor])
def test_lbfgs_fits_with_each_activation(kind, activation):
    X, y = data(kind)
    assert (
        small(kind, solver="lbfgs", activation=activation, max_iter=60).fit(X, y).score(X, y) > 0.95
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_linear_classifier_is_logistic_regression(n_classes):
    X, y = data(n_classes=n_classes)
    expected = LogisticRegression(C=1 / (0.1 * 60), tol=1e-8).fit(X, y).predict_proba(X)
    assert_allclose(plain(alpha=0.1, **LINEAR).fit(X, y).predict_proba(X), expected, atol=1e-3)


def test_a_linear_regressor_is_ridge_regression_for_each_output():
    Y = np.c_[target, X[:, 3] + 2]
    expected = Ridge(alpha=0.1 * 300).fit(X, Y).predict(X)
    assert_allclose(
        plain(DNNRegressor, alpha=0.1, **LINEAR).fit(X, Y).predict(X), expected, atol=3e-3
    )


def test_a_linear_poisson_regressor_is_the_generalised_linear_model():
    counts = np.random.default_rng(0).poisson(np.exp(1 + target / 2))
    model = plain(DNNRegressor, loss="poisson", **LINEAR | {"scaling": "standard"}).fit(X, counts)
    expected = PoissonRegressor(alpha=0, tol=1e-8).fit(X, counts).predict(X)
    assert_allclose(model.predict(X), expected, rtol=3e-3)
    assert (model.target_center_, model.target_scale_, model.out_activation_) == (0, 1, "exp")


def test_huber_resists_outliers():
    spoiled = with_value(target, slice(10), 100)
    huber, squared = (
        abs(plain(DNNRegressor, loss=loss, **LINEAR).fit(X, spoiled).predict(X) - target).mean()
        for loss in ("huber", "squared_error")
    )
    assert huber < 0.1 and squared > 1


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
def test_outputs_of_different_sizes_are_learned_alike(kind):
    Y = X[:, :2] * [1e6, 1e-3]
    model = small(
        kind,
        max_iter=30,
        hidden_layer_sizes=32,
        **({"pooling": None} if kind is CNNRegressor else {}),
    )
    assert model.fit(X, Y).score(X, Y) > 0.95
    assert model.fit(X, Y[:, :1]).predict(X).shape == (300,)


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [
        ({}, with_value(target, 0, np.nan), "y contains NaN"),
        ({}, with_value(target, 0, np.inf), "y contains infinity"),
        ({}, np.ma.array(target, mask=target > 2), "y contains masked"),
        ({}, ["a"] * 300, "y must hold numbers"),
        ({}, np.arange(300).astype("M8[D]"), "y holds dates"),
        ({}, X.reshape(300, 2, 2), "y must have a value or a row"),
        ({}, target * 1e200, "y contains values too large"),
        ({"scaling": None}, target * 1e100, "y contains values too large"),
        ({"loss": "poisson"}, target, "y has negative values"),
    ],
)
def test_bad_targets_are_named(params, y, message):
    with pytest.raises(ValueError, match=message):
        small(DNNRegressor, **params).fit(X, y)


@every_estimator
@pytest.mark.parametrize("solver", ["adam", "sgd", "rmsprop", "adagrad"])
def test_l1_gives_exact_zeros_and_l2_none(kind, solver):
    X, y = data(kind, n_rows=200)
    model = plain(kind, solver=solver, alpha=0.03, max_iter=20)
    model.set_params(learning_rate_init=0.1 if solver == "adagrad" else 0.01)
    assert (model.set_params(penalty="l1").fit(X, y).coefs_[-2] == 0).mean() > 0.3
    assert model.set_params(penalty="l2", max_iter=3).fit(X, y).coefs_[-2].all()


def test_a_larger_alpha_gives_smaller_weights():
    # Under the largest, early stopping may rightly keep the first epoch.
    network = small(max_iter=20, early_stopping=False)
    models = [clone(network).set_params(alpha=alpha).fit(*data()) for alpha in (0, 0.03, 1)]
    sizes = np.array([[abs(array).sum() for array in model.coefs_] for model in models])
    assert (np.diff(sizes, axis=0) < 0).all()


def test_label_smoothing_caps_confidence():
    y = np.arange(30) % 3
    model = plain(label_smoothing=0.3, **LINEAR).fit(np.eye(3)[y], y)
    assert_allclose(model.predict_proba(np.eye(3)), 0.1 + 0.7 * np.eye(3), atol=1e-3)


def test_fine_tuning_on_one_row_reaches_its_target():
    model = plain(DNNRegressor, max_iter=50).fit([[2]], [4])
    model.set_params(solver="sgd")
    for _ in range(200):
        model.partial_fit([[2]], [1])
    assert_allclose(model.predict([[2]]), 1, rtol=1e-3)
