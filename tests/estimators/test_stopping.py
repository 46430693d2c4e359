"""Validation rows, early stopping, tol and the warning about convergence."""

import warnings
from itertools import count

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer, log_loss

from skdnn import DNNRegressor
from tests.estimators.common import (
    all_weights,
    assert_same_model,
    automatic,
    data,
    every_estimator,
    plain,
    small,
    with_value,
)

pytestmark = pytest.mark.filterwarnings("error")
X, y = data()


def peaking_at(epoch):
    epochs = count(1)
    return lambda *_: -abs(next(epochs) - epoch)


def test_the_split_is_stratified_and_a_class_of_one_row_stays_in_training():
    held = []
    labels = np.repeat([0, 1, 2, 3], [200, 40, 2, 1])
    model = small(early_stopping=True, validation_fraction=0.1, n_networks=1, max_iter=1)
    model.set_params(scoring=lambda _, X, y: held.extend(y) or 0).fit(data(n_rows=243)[0], labels)
    assert np.bincount(held, minlength=4).tolist() == [20, 4, 1, 0]
    assert model.t_ == 243 - 25


def test_validation_rows_are_not_trained_on():
    held = []
    X, y = data(DNNRegressor)
    model = plain(DNNRegressor, early_stopping=True, validation_fraction=0.2, max_iter=1)
    model.set_params(scoring=lambda _, X, y: held.extend(y) or 0).fit(X, y)
    kept = ~np.isin(y, held)
    assert len(held) == 12
    assert_same_model(model, plain(DNNRegressor, max_iter=1).fit(X[kept], y[kept]), X)


@every_estimator
@pytest.mark.parametrize("scoring", ["loss", None])
def test_ten_rows_fit(kind, scoring):
    model = automatic(kind, early_stopping=True, scoring=scoring, learning_rate="cosine")
    assert np.isfinite(model.fit(*data(kind, n_rows=10)).validation_scores_).sum() == 2


def test_too_few_rows_to_split_is_an_error():
    with pytest.raises(ValueError, match="early_stopping has no rows to hold out"):
        small(early_stopping=True).fit(X[:3], [0, 1, 2])


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", get_scorer("f1_macro")])
def test_a_frame_and_a_scorer_give_no_warning_about_names(scoring):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = small(early_stopping=True, scoring=scoring, learning_rate="cosine")
    assert model.fit(frame, y).feature_names_in_.tolist() == list("abcd")
    assert len(model.fit(frame, y, X_val=frame, y_val=y).validation_scores_) == 3


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_the_best_epoch_is_restored(solver):
    params = {"solver": solver, "batch_norm": True}
    model = plain(early_stopping=True, scoring=peaking_at(3), n_iter_no_change=2, **params)
    model.set_params(max_iter=50).fit(X, y, X_val=X, y_val=y)
    assert model.validation_scores_ == [-2, -1, 0, -1, -2, -3]
    assert (model.n_iter_, model.best_validation_score_) == (6, 0)
    assert_same_model(model, plain(max_iter=3, **params).fit(X, y), X)


def test_without_early_stopping_a_validation_set_is_only_scored():
    model = plain(scoring=peaking_at(1), n_iter_no_change=1, max_iter=6)
    assert len(model.fit(X, y, X_val=X, y_val=y).validation_scores_) == 6
    unscored = plain(max_iter=6).fit(X, y)
    assert_same_model(model, unscored, X)
    assert unscored.validation_scores_ is unscored.best_validation_score_ is None


@pytest.mark.parametrize("scoring", ["loss", "neg_log_loss"])
def test_the_score_is_minus_the_weighted_loss(scoring):
    X_val, y_val = data(seed=1)
    weights = np.arange(60.0)
    model = small(scoring=scoring).fit(X, y, X_val=X_val, y_val=y_val, sample_weight_val=weights)
    expected = -log_loss(y_val, model.predict_proba(X_val), sample_weight=weights)
    assert_allclose(model.validation_scores_[-1], expected, rtol=1e-5)


@pytest.mark.parametrize("scoring", ["neg_max_error", lambda model, X, y: model.score(X, y)])
def test_a_scorer_that_takes_no_weights_goes_without(scoring):
    X, y = data(DNNRegressor)
    model = small(DNNRegressor, scoring=scoring)
    with pytest.warns(UserWarning, match="takes no sample_weight") as caught:
        model.fit(X, y, X_val=X, y_val=y, sample_weight_val=np.arange(1, 61))
    assert len(caught) == 1
    assert model.validation_scores_[-1] == get_scorer(scoring)(model, X, y)


@pytest.mark.parametrize(("score", "message"), [(np.nan, "gave NaN"), (None, "one number")])
def test_a_score_that_is_no_number_is_an_error(score, message):
    with pytest.raises(ValueError, match=f"scoring=.*{message}"):
        small(early_stopping=True, scoring=lambda *_: score).fit(X, y)


@pytest.mark.parametrize(
    ("params", "metadata"),
    [({"scoring": None}, {}), ({"validation_fraction": 0.3}, {}), ({}, {"X_val": X, "y_val": y})],
)
def test_asking_for_validation_turns_automatic_early_stopping_on(params, metadata):
    model = automatic(learning_rate="cosine", **params).fit(X, y, **metadata)
    assert model.resolved_params_["early_stopping"] is True
    assert len(model.validation_scores_) == 2


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"y_val": None}, "both X_val and y_val"),
        ({"X_val": X[:, :2]}, "X_val"),
        ({"X_val": with_value(X, 0, np.nan)}, "X_val contains NaN"),
        ({"X_val": X * 1e200}, "X_val contains values too large"),
        ({"y_val": y[:5]}, "X_val and y_val"),
        ({"y_val": y + 1}, r"y_val has labels \[3\]"),
        ({"sample_weight_val": y * 0}, "sample_weight_val"),
    ],
)
def test_a_bad_validation_set_is_named(metadata, message):
    warnings.filterwarnings("ignore", "X_val seems to be on another scale")
    with pytest.raises(ValueError, match=message):
        small(missing_values="error", scaling="standard").fit(
            X, y, **{"X_val": X, "y_val": y} | metadata
        )


@pytest.mark.parametrize("patience", [1, 4])
def test_tol_stops_when_patience_runs_out(patience):
    assert plain(tol=9, n_iter_no_change=patience, max_iter=50).fit(X, y).n_iter_ == patience + 2


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_running_out_of_epochs_warns_only_if_a_rule_was_waiting(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        assert plain(solver=solver, tol=1e-9, n_iter_no_change=np.inf).fit(X, y).n_iter_ == 3
    assert plain(solver=solver, tol=None).fit(X, y).n_iter_ == 3


def test_max_fun_bounds_lbfgs():
    with pytest.warns(ConvergenceWarning, match="max_fun"):
        assert small(solver="lbfgs", max_iter=99, max_fun=5, tol=1e-9).fit(X, y).n_iter_ <= 5


@pytest.mark.parametrize("schedule", ["linear", "cosine", "one_cycle"])
def test_a_schedule_with_a_horizon_runs_to_its_end_in_silence(schedule):
    model = plain(learning_rate=schedule, learning_rate_init=1e-9, tol="auto", max_iter=30)
    assert model.fit(X, y).n_iter_ == 30


def test_patience_starts_after_the_peak():
    model = small(learning_rate="one_cycle", early_stopping=True, n_iter_no_change=1, max_iter=40)
    assert 10 < model.set_params(scoring=peaking_at(1)).fit(X, y).n_iter_ < 20


def test_the_adaptive_schedule_lowers_the_rate_before_it_stops():
    params = {"tol": 9, "n_iter_no_change": 1, "max_iter": 99, "solver": "sgd"}
    # Six divisions by five take 0.01 below a millionth, and each waits two epochs.
    assert plain(learning_rate="adaptive", **params).fit(X, y).n_iter_ == 3 + 6 * 2


def test_a_warm_start_extends_the_validation_scores():
    model = small(early_stopping=True, warm_start=True, learning_rate="cosine")
    first, before = model.fit(X, y).validation_scores_, all_weights(model)
    assert_array_equal(model.fit(X, y).validation_scores_[:-3], first)
    assert (all_weights(model) != before).any()
