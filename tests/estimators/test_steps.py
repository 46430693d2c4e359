"""partial_fit and warm starts."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from tests.estimators.common import (
    all_weights,
    assert_same_model,
    automatic,
    data,
    every_estimator,
    is_cnn,
    outputs,
    partial_fit,
    plain,
    small,
)

X, y = data()
COPIES = [lambda model: model, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]


@every_estimator
@pytest.mark.parametrize("between", COPIES, ids=["same", "deepcopy", "pickle"])
@pytest.mark.parametrize("solver", ["adam", "sgd", "rmsprop", "adagrad"])
def test_epochs_give_the_same_bits_however_they_are_called(kind, between, solver):
    X, y = data(kind)
    extra = {"random_shift": 1, "random_flip": True} if is_cnn(kind) else {"embedding": "periodic"}
    whole = plain(kind, solver=solver, activation="rrelu", dropout=0.2, batch_norm=True, **extra)
    whole.set_params(penalty="elasticnet", alpha=1e-3)
    weights = np.linspace(1, 3, len(y))
    streamed, warm = clone(whole), clone(whole).set_params(warm_start=True, max_iter=1)
    for _ in range(3):
        streamed = between(partial_fit(streamed, X, y, sample_weight=weights))
        warm = between(warm.fit(X, y, weights))
    whole.fit(X, y, weights)
    for model in (streamed, warm):
        assert_same_model(model, whole, X)
        assert (model.loss_curve_, model.t_) == (whole.loss_curve_, 180)


def test_invscaling_carries_on():
    warm = plain(learning_rate="invscaling", warm_start=True).fit(X, y).fit(X, y)
    assert_same_model(warm, plain(learning_rate="invscaling", max_iter=6).fit(X, y), X)


@pytest.mark.parametrize("duplicate", COPIES[1:])
def test_a_copy_is_independent(duplicate):
    model = small().fit(X, y)
    twin = duplicate(model)
    twin.coefs_[0][:] = twin.center_[:] = 0
    twin.partial_fit(X, y)
    assert_same_model(model.partial_fit(X, y), small().fit(X, y).partial_fit(X, y), X)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_a_warm_start_runs_max_iter_further_epochs(solver):
    model = small(warm_start=True, solver=solver).fit(X, y)
    model.set_params(max_iter=5).fit(X, y)
    assert (model.n_iter_, len(model.loss_curve_)) == (5, 8)
    assert model.loss_curve_[3] < model.loss_curve_[2]


@pytest.mark.parametrize("solvers", [("adam", "sgd"), ("adam", "lbfgs"), ("lbfgs", "adam")])
def test_a_warm_start_may_change_the_solver(solvers):
    model = automatic(warm_start=True, solver=solvers[0], max_iter=5).fit(X, y)
    model.set_params(solver=solvers[1]).fit(X, y)
    fresh = automatic(solver=solvers[1]).fit(X, y)
    assert model.loss_ < model.loss_curve_[0]
    for name in ("learning_rate_init", "dropout"):
        assert model.resolved_params_[name] == fresh.resolved_params_[name]


def test_a_warm_start_may_change_the_noise():
    noisy, usual = (small(warm_start=True).fit(X, y) for _ in range(2))
    noisy.set_params(dropout=0.2)
    assert (all_weights(noisy.fit(X, y)) != all_weights(usual.fit(X, y))).any()


def test_a_stream_learns_a_class_that_appears_late_one_row_at_a_time():
    X, y = data(n_rows=300)
    model = small().partial_fit(X[y < 2], y[y < 2], classes={2, 1, 0})
    for row in list(range(300)) * 2:
        model.partial_fit(X[row : row + 1], y[row : row + 1])
    assert (model.predict(X[y == 2]) == 2).mean() > 0.8


@every_estimator
def test_a_stream_may_start_with_one_row(kind):
    X, y = data(kind)
    classes = {"classes": [0, 1, 2]} if hasattr(kind, "predict_proba") else {}
    model = automatic(kind).partial_fit(X[:1], y[:1], **classes).partial_fit(X, y)
    assert np.isfinite(outputs(model, X)).all()
    assert (model.n_iter_, model.t_) == (1, 61)


def test_partial_fit_follows_fit_and_makes_no_split():
    model = small(validation_fraction=0.2, learning_rate="cosine").fit(X, y)
    assert model.partial_fit(X, y).t_ == 3 * 48 + 60


def test_the_first_call_fixes_scaling_and_every_auto():
    model = partial_fit(automatic(), X, y)
    center, resolved = model.center_.copy(), model.resolved_params_
    X_more, y_more = data(n_rows=5000)
    model.partial_fit(X_more + 5, y_more)
    assert_array_equal(model.center_, center)
    assert model.resolved_params_ == resolved


@pytest.mark.parametrize("schedule", ["linear", "cosine", "one_cycle"])
def test_a_stream_has_no_horizon_so_its_rate_is_constant(schedule):
    model = partial_fit(small(learning_rate=schedule, learning_rate_init=0.01), X, y)
    assert_same_model(model, partial_fit(small(learning_rate_init=0.01), X, y), X)


def test_classes_are_checked():
    with pytest.raises(ValueError, match="classes must be passed"):
        small().partial_fit(X, y)
    with pytest.raises(ValueError, match="classes contains NaN"):
        small().partial_fit(X, y, classes=[0, 1, 2, np.nan])
    model = partial_fit(small(warm_start=True), X, y)
    with pytest.raises(ValueError, match="differs from the first call"):
        model.partial_fit(X, y, classes=[0, 1, 2, 3])
    for method in (model.partial_fit, model.fit):
        with pytest.raises(ValueError, match=r"labels \[41\]"):
            method(X[:2], [0, 41])


def test_a_stream_keeps_its_number_of_outputs():
    with pytest.raises(ValueError, match="y has 4 outputs, but the network has 1"):
        small(DNNRegressor).partial_fit(X, y).partial_fit(X, X)


def test_lbfgs_has_no_partial_fit():
    assert not hasattr(small(solver="lbfgs"), "partial_fit")


@every_estimator
def test_fit_on_another_shape_starts_afresh(kind):
    X, y = data(kind, n_classes=2, shape=(7,))
    model = small(kind, activation="prelu").fit(*data(kind))
    model.set_params(activation="relu").fit(X, y)
    assert_same_model(model, small(kind).fit(X, y), X)
    assert not hasattr(model, "slopes_")


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (DNNClassifier, "hidden_layer_sizes", (9,)),
        (DNNClassifier, "activation", "tanh"),
        (DNNClassifier, "batch_norm", True),
        (DNNClassifier, "scaling", None),
        (DNNClassifier, "embedding", "periodic"),
        (DNNClassifier, "missing_values", "error"),
        (DNNClassifier, "categorical_features", [0]),
        (DNNClassifier, "input_gains", True),
        (DNNClassifier, "residual", True),
        (DNNRegressor, "linear_trend", True),
        (DNNRegressor, "loss", "poisson"),
        (CNNClassifier, "filters", 5),
        (CNNClassifier, "kernel_size", 5),
        (CNNClassifier, "pooling", None),
        (CNNClassifier, "head", "gap"),
        (CNNClassifier, "conv_dims", 1),
    ],
)
def test_a_changed_architecture_is_an_error_that_names_the_parameter(kind, name, value):
    X, y = data(kind)
    model = plain(kind, warm_start=True).fit(X, y)
    before, original = outputs(model, X), model.get_params()
    model.set_params(**{name: value})
    for call in (model.fit, model.partial_fit, model.score):
        with pytest.raises(ValueError, match=f"{name} is now"):
            call(X, y)
    assert "coefs_" in dir(model)
    assert_array_equal(outputs(model.set_params(**original), X), before)


def test_a_list_of_sizes_edited_in_place_stops_a_warm_start():
    model = small(hidden_layer_sizes=[8], warm_start=True).fit(X, y)
    model.predict(X)
    model.hidden_layer_sizes.append(3)
    with pytest.raises(ValueError, match="hidden_layer_sizes is now"):
        model.fit(X, y)


def test_a_change_that_shapes_nothing_leaves_predictions_alone():
    model = small().fit(X, y)
    model.set_params(hidden_layer_sizes=8, negative_slope=0.5, dropout=0.5, solver="sgd")
    assert_same_model(model, small().fit(X, y), X)
