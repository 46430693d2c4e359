"""Several networks in one estimator."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.metrics import log_loss

from skdnn import DNNClassifier, DNNRegressor
from skdnn.layers import Activation, Dense
from tests.estimators.common import (
    all_weights,
    assert_same_model,
    automatic,
    data,
    every_estimator,
    outputs,
    partial_fit,
    plain,
    small,
)

X, y = data()
X_VAL, Y_VAL = data(seed=1)


def bag(kind=DNNClassifier, **params):
    return small(kind, **{"n_networks": 3} | params)


def plain_bag(kind=DNNClassifier, **params):
    return plain(kind, **{"n_networks": 3} | params)


def layers_of(model, rows):
    """Each network's hidden vector, and each one's output."""
    x = (rows - model.center_) / model.scale_
    w, b = model.coefs_, model.intercepts_
    hidden = [np.maximum(x @ w[i] + b[i], 0) for i in range(0, len(w), 2)]
    return hidden, [h @ w[2 * i + 1] + b[2 * i + 1] for i, h in enumerate(hidden)]


class Spy:
    """A scorer that keeps the rows that it is asked about."""

    def __init__(self, verdict=lambda call: 0.0):
        self.rows, self.targets, self.weights, self.models = [], [], [], []
        self.verdict = verdict

    def __call__(self, model, rows, targets, sample_weight=None):
        self.rows.append([int(np.flatnonzero((row == X).all(1))[0]) for row in rows])
        self.targets.append(targets)
        self.weights.append(sample_weight)
        self.models.append([w.copy() for w in model.coefs_])
        return self.verdict(len(self.rows) - 1)


@pytest.mark.parametrize(
    ("kind", "targets", "link"),
    [
        (DNNClassifier, y, lambda z, model: softmax(z, axis=1)),
        (DNNClassifier, y > 0, lambda z, model: expit(np.c_[-z, z])),
        (DNNClassifier, X[:, :3] > 0, lambda z, model: expit(z)),
        (DNNRegressor, 9 * X[:, :2], lambda z, m: z * m.target_scale_ + m.target_center_),
    ],
    ids=["classes", "binary", "multilabel", "outputs"],
)
def test_outputs_are_averaged_and_hidden_vectors_are_joined(kind, targets, link):
    model = plain_bag(kind, early_stopping=True, max_iter=40).fit(X, targets)
    hidden, logits = layers_of(model, X)
    assert len({z.tobytes() for z in logits}) == 3
    assert_allclose(outputs(model, X), link(np.mean(logits, axis=0), model), atol=2e-5)
    assert_allclose(model.transform(X), np.hstack(hidden), atol=1e-5)
    assert len(model.get_feature_names_out()) == 24
    assert model.score(X, targets) > 0.8


@every_estimator
@pytest.mark.parametrize("solver", ["adam", "muon", "lbfgs"])
def test_attributes_list_the_networks_one_after_another(kind, solver):
    rows, targets = data(kind)
    params = {"solver": solver, "batch_norm": True, "early_stopping": False}
    alone = small(kind, n_networks=1, **params).fit(rows, targets)
    model = bag(kind, **params).fit(rows, targets)
    for name in ("coefs_", "intercepts_", "batch_norm_means_"):
        own, all_three = getattr(alone, name), getattr(model, name)
        assert [x.shape for x in all_three] == [x.shape for x in own] * 3
        if solver != "lbfgs":  # whose line search is over all the networks
            np.testing.assert_equal(all_three[: len(own)], own)  # the first has the same seed
    assert (model.n_parameters_, model.n_layers_) == (3 * alone.n_parameters_, alone.n_layers_)
    assert model.resolved_params_["n_networks"] == 3


def test_the_loss_curve_is_the_mean_of_the_networks():
    model = plain_bag(learning_rate_init=1e-30, max_iter=2).fit(X, y)
    losses = [log_loss(y, softmax(z, axis=1)) for z in layers_of(model, X)[1]]
    assert_allclose(model.loss_curve_, [np.mean(losses)] * 2, rtol=1e-5)


@pytest.mark.parametrize("hold", [np.array, sparse.csr_array])
def test_importances_count_every_network(hold):
    model = plain_bag(DNNRegressor, hidden_layer_sizes=()).fit(hold(X[:, [0] * 4]), y)
    for number, weights in enumerate(model.coefs_):
        weights[:] = 0
        weights[number, 0] = number + 1
    assert_allclose(model.feature_importances_, np.array([1, 2, 3, 0]) / 6, atol=0.02)


def test_each_network_is_scored_on_its_own_fold():
    spy, weights = Spy(), np.arange(60.0)
    bag(n_networks=5, validation_fraction=0.2, scoring=spy, max_iter=1).fit(X, y, 1 + weights)
    assert sorted(np.concatenate(spy.rows)) == list(range(60))
    for rows, targets, given, coefs in zip(
        spy.rows, spy.targets, spy.weights, spy.models, strict=True
    ):
        assert_array_equal(targets, y[rows])
        assert_array_equal(given, 1 + weights[rows])
        assert (np.bincount(targets).tolist(), len(coefs)) == ([4, 4, 4], 2)


def test_a_network_never_trains_on_its_fold():
    spy = Spy()
    params = {"n_networks": 2, "early_stopping": True, "scoring": spy, "scaling": None}
    first = plain_bag(DNNRegressor, **params).fit(X, X[:, 0])
    spoilt = X[:, 0] + 5 * np.isin(np.arange(60), spy.rows[1])
    second = plain_bag(DNNRegressor, **params).fit(X, spoilt)
    assert_array_equal(first.coefs_[2], second.coefs_[2])
    assert (first.coefs_[0] != second.coefs_[0]).any()


def test_each_network_stops_by_itself_and_keeps_its_best_epoch():
    # They are asked in turn. The first peaks in epoch 1 and stops in 3, and the second in 4 and 6.
    spy = Spy([9, 1, 0, 2, 0, 3, 4, 0, 0].__getitem__)
    model = plain_bag(
        n_networks=2, early_stopping=True, scoring=spy, n_iter_no_change=1, max_iter=20
    )
    model.fit(X, y)
    assert (model.n_iter_, len(model.loss_curve_), len(spy.rows)) == (6, 6, 9)
    assert model.validation_scores_ == [5, 1, 1.5, 2, 0, 0]
    np.testing.assert_equal(model.coefs_, spy.models[0] + spy.models[6])


@pytest.mark.parametrize("scoring", ["loss", "neg_log_loss"])
@pytest.mark.parametrize("average_weights", [False, True])
def test_a_validation_set_scores_the_whole_bag_and_leaves_no_folds(scoring, average_weights):
    weights = 1.0 + Y_VAL
    model = bag(early_stopping=True, scoring=scoring, average_weights=average_weights)
    model.fit(X, y, X_val=X_VAL, y_val=Y_VAL, sample_weight_val=weights)
    loss = log_loss(Y_VAL, model.predict_proba(X_VAL), sample_weight=weights)
    assert model.best_validation_score_ == model.validation_scores_[-1] == pytest.approx(-loss)
    assert_same_model(model, clone(model).set_params(early_stopping=False).fit(X, y), X)


def test_without_early_stopping_there_are_no_folds():
    model = bag(early_stopping=False).fit(X, y)
    assert (model.t_, model.validation_scores_) == (3 * 60, None)


def test_rows_of_no_weight_are_absent_and_only_ratios_matter():
    weights = np.r_[1.0 + y, np.zeros(60)]
    padded = bag(early_stopping=True).fit(np.r_[X, X_VAL], np.r_[y, Y_VAL], 4 * weights)
    assert_same_model(padded, bag(early_stopping=True).fit(X, y, weights[:60]), X)


def test_weights_reach_every_network():
    weights = np.tile([1, 9], 30)
    model = plain_bag(DNNRegressor, max_iter=40).fit(
        np.zeros((60, 1)), np.tile([0, 1], 30), weights
    )
    for z in layers_of(model, np.zeros((1, 1)))[1]:
        assert z * model.target_scale_ + model.target_center_ == pytest.approx(0.9, abs=0.05)


@every_estimator
def test_a_warm_start_and_partial_fit_carry_every_network_on(kind):
    rows, targets = data(kind)
    expected = plain_bag(kind, max_iter=4, dropout=0.2).fit(rows, targets)
    warm = plain_bag(kind, max_iter=2, dropout=0.2, warm_start=True)
    assert_same_model(warm.fit(rows, targets).fit(rows, targets), expected, rows)
    streamed = partial_fit(plain_bag(kind, dropout=0.2).fit(rows, targets), rows, targets)
    assert_same_model(streamed, expected, rows)
    assert streamed.loss_curve_ == warm.loss_curve_ == expected.loss_curve_


def test_a_warm_start_keeps_the_folds_and_the_number_of_networks():
    spy = Spy()
    model = bag(early_stopping=True, scoring=spy, max_iter=1, warm_start=True).fit(X, y).fit(X, y)
    assert spy.rows[:3] == spy.rows[3:]
    with pytest.raises(ValueError, match="n_networks is now 2"):
        model.set_params(n_networks=2).fit(X, y)


@pytest.mark.parametrize("kind", [DNNClassifier, DNNRegressor])
def test_partial_fit_moves_each_network_of_a_default_bag(kind):
    model = automatic(kind).fit(*data(kind))
    before = [w.copy() for w in model.coefs_]
    partial_fit(model, *data(kind, seed=1))
    assert model.resolved_params_["n_networks"] > 1
    assert all((old != new).any() for old, new in zip(before, model.coefs_, strict=True))


def test_there_is_one_network_under_lbfgs_in_a_stream_in_a_linear_model_and_of_layers():
    asked = {"solver": "lbfgs"}, {"hidden_layer_sizes": ()}, {"layers": [Dense(8), Activation()]}
    models = [automatic(**x).fit(X, y) for x in asked]
    for model in [*models, partial_fit(automatic(), X, y)]:
        assert model.resolved_params_["n_networks"] == 1


@pytest.mark.parametrize("targets", [[0, 1], [0, 1, 2, 2], [0] * 58 + [1, 2], list(range(30))])
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_tiny_tables_and_rare_classes(targets):
    probabilities = automatic().fit(X[: len(targets)], targets).predict_proba(X)
    assert probabilities.shape == (60, len(set(targets)))
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)


def test_sparse_rows_give_the_dense_bag():
    first, second = (
        plain_bag(scaling="max_abs", early_stopping=True).fit(x, y)
        for x in (X, sparse.csr_array(X))
    )
    assert_allclose(all_weights(first), all_weights(second), atol=1e-5)


def test_an_edit_of_one_network_reaches_the_predictions():
    model = bag().fit(X, y)
    before = model.decision_function(X)
    model.intercepts_[-1] += 3
    assert_allclose(model.decision_function(X), before + 1, atol=1e-5)


def test_a_bag_that_diverges_says_so_and_stays_as_it_was():
    model = plain_bag(solver="sgd").fit(X, y)
    with pytest.raises(ValueError, match="diverged"):
        model.set_params(learning_rate_init=1e30, warm_start=True).fit(X, y)
    assert_same_model(model, plain_bag(solver="sgd").fit(X, y), X)


def test_calibration_scales_every_output_layer_by_the_best_factor():
    noisy = np.where(np.arange(60) % 8, Y_VAL, 2 - Y_VAL)
    raw, calibrated = (
        plain_bag(max_iter=30, calibrate=x).fit(X, y, X_val=X_VAL, y_val=noisy)
        for x in (False, True)
    )
    factor = calibrated.coefs_[1][0, 0] / raw.coefs_[1][0, 0]
    logits = raw.decision_function(X_VAL)
    offsets = calibrated.decision_function(X_VAL) - factor * logits
    assert_allclose(offsets - offsets[0], 0, atol=1e-5)
    trials = (x * factor * logits + offsets for x in (0.85, 1, 1.15))
    losses = [log_loss(noisy, softmax(trial, axis=1)) for trial in trials]
    assert factor < 0.8 and np.argmin(losses) == 1
