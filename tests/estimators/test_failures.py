"""A fit that fails says why, and leaves the estimator as it was."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skdnn import CNNClassifier, DNNRegressor
from tests.estimators.common import (
    assert_same_model,
    data,
    every_estimator,
    outputs,
    small,
    strict,
    with_value,
)

DIVERGED = "^Training diverged.*learning_rate_init.*scaling"


def undecayed(kind, **params):
    """Beside weight decay, a step that would diverge is refused at once."""
    return small(kind, weight_decay=0.0, **params)


@every_estimator
@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_divergence_stops_within_the_epoch(kind, solver, capsys):
    with pytest.raises(ValueError, match=DIVERGED):
        undecayed(kind, solver=solver, learning_rate_init=1e25, verbose=1).fit(*data(kind))
    assert not capsys.readouterr().out


@every_estimator
@pytest.mark.parametrize("scoring", ["absent", "loss", None])
def test_divergence_in_the_last_step_is_not_blamed_on_the_input(kind, scoring):
    model = undecayed(kind, solver="sgd", learning_rate_init=1e30, batch_size=60, max_iter=1)
    model.set_params(early_stopping=False)
    if scoring != "absent":
        model.set_params(early_stopping=True, scoring=scoring)
    with pytest.raises(ValueError, match=DIVERGED):
        model.fit(*data(kind))


@every_estimator
@pytest.mark.parametrize("batch_norm", [False, True])
def test_any_step_size_gives_finite_predictions_or_the_error(kind, batch_norm):
    X, y = data(kind)
    for rate in 10.0 ** np.arange(0, 40, 3):
        model = undecayed(kind, solver="sgd", learning_rate_init=rate, batch_norm=batch_norm)
        try:
            model.fit(X, y)
        except ValueError as error:
            assert "diverged" in str(error)
        else:
            assert np.isfinite(outputs(model, X)).all()


def interrupt(*_):
    raise KeyboardInterrupt


@every_estimator
@pytest.mark.parametrize("history", ["unfitted", "fitted", "warm"])
@pytest.mark.parametrize("failure", ["NaN", "divergence", "option", "interrupt"])
def test_a_failed_fit_changes_nothing(kind, history, failure):
    X, y = data(kind)
    model = strict(kind, warm_start=history == "warm")
    if history != "unfitted":
        model.fit(*(data(kind, n_classes=2, shape=(5,)) if history == "fitted" else (X, y)))
    params = {
        "divergence": {"learning_rate_init": 1e30, "weight_decay": 0.0},
        "option": {"solver": "adamm"},
        "interrupt": {"early_stopping": True, "scoring": interrupt},
    }
    before = pickle.dumps(model.set_params(**params.get(failure, {})))
    with pytest.raises(KeyboardInterrupt if failure == "interrupt" else ValueError):
        model.fit(with_value(X, -1, np.nan) if failure == "NaN" else X, y)
    assert pickle.dumps(model) == before


def test_a_stream_carries_on_after_a_failed_call():
    X, y = data(DNNRegressor)
    model = undecayed(DNNRegressor).fit(X, y)
    with pytest.raises(ValueError, match=DIVERGED):
        model.set_params(learning_rate_init=1e30).partial_fit(X, y)
    model.set_params(learning_rate_init="auto").partial_fit(X, y)
    assert_same_model(model, undecayed(DNNRegressor).fit(X, y).partial_fit(X, y), X)


def test_a_valid_kernel_larger_than_its_input_is_refused_with_the_sizes():
    with pytest.raises(ValueError, match=r"Layer 2 \(convolution\).*\(3, 3\).*2×2 input"):
        small(CNNClassifier, filters=(4, 4), padding="valid").fit(*data(CNNClassifier))


def test_while_it_trains_an_estimator_refuses_a_second_fit_and_predicts_as_before():
    X, y = data()
    model = small().fit(X, y)
    before, seen = model.predict_proba(X), []

    def meddle(*_):
        with ThreadPoolExecutor(1) as pool:
            seen.append(
                [pool.submit(call, X, y).exception() for call in (model.fit, model.partial_fit)]
            )
            assert_array_equal(pool.submit(model.predict_proba, X).result(), before)
        return 0

    model.set_params(scoring=meddle, max_iter=2).fit(X, y, X_val=X, y_val=y)
    assert ["already being fitted" in str(error) for error in seen[0]] == [True, True]
    assert_same_model(model, small(max_iter=2, scoring=lambda *_: 0).fit(X, y, X_val=X, y_val=y), X)
