"""verbose, and scikit-learn's callbacks."""

import inspect
import io
import re
import sys

import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline

from tests.estimators.common import assert_same_model, data, partial_fit, plain, small

try:
    from sklearn.callback import FitCallback, ScoringMonitor
except ImportError:
    FitCallback = object

X, y = data()
one_or_a_bag = pytest.mark.parametrize("n_networks", [1, 3])
needs_callbacks = pytest.mark.skipif(
    not hasattr(small(), "set_callbacks"), reason="this scikit-learn has no callbacks"
)


def test_a_fit_is_silent_by_default(capsys):
    small().fit(X, y)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@one_or_a_bag
def test_output_that_is_no_terminal_gets_plain_lines(capsys, solver, n_networks):
    model = small(verbose=1, solver=solver, n_networks=n_networks).fit(X, y, X_val=X, y_val=y)
    assert capsys.readouterr().out.splitlines() == [
        f"Epoch {i + 1}/3: loss {loss:.6g}, validation score {model.validation_scores_[i]:.6g}"
        for i, loss in enumerate(model.loss_curve_)
    ] + ["Kept the weights of epoch 3, the best."]


@one_or_a_bag
def test_a_terminal_gets_one_bar(monkeypatch, n_networks):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", Terminal())
    monkeypatch.setattr(sys, "stderr", Terminal())
    model = small(verbose=True, n_networks=n_networks).fit(X, y, X_val=X, y_val=y)
    last = sys.stderr.getvalue().split("\r")[-1]
    assert re.search(rf"3/3 \[[\d:]+<[\d:]+.*loss {model.loss_:.6g}, validation score", last)
    assert sys.stderr.getvalue().count("\n") == 1
    assert_same_model(model, small(n_networks=n_networks).fit(X, y, X_val=X, y_val=y), X)


class Recorder(FitCallback):
    def __init__(self, stop_after=None):
        self.events, self.models, self.stop_after = [], [], stop_after

    def setup(self, estimator, context):
        self.events.append("setup")

    def teardown(self, estimator, context):
        self.events.append("teardown")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"begin {context.task_name}")

    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        self.events.append(f"end {context.task_name}")
        self.models.append(fitted_estimator)
        return len(self.models) == self.stop_after


@needs_callbacks
@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@one_or_a_bag
def test_a_callback_sees_each_epoch_s_model_and_may_stop_the_fit(solver, n_networks):
    recorder, params = Recorder(stop_after=2), {"solver": solver, "n_networks": n_networks}
    model = plain(**params, max_iter=9).set_callbacks(recorder).fit(X, y)
    epochs = ["begin epoch", "end epoch"] * 2
    assert recorder.events == ["setup", "begin fit", *epochs, "end fit", "teardown"]
    assert model.n_iter_ == 2
    for seen, n_epochs in zip(recorder.models, [1, 2, 2], strict=True):
        assert_same_model(seen, plain(**params, max_iter=n_epochs).fit(X, y), X)


@needs_callbacks
def test_a_callback_is_torn_down_after_partial_fit_and_after_a_failure():
    recorder = Recorder()
    model = partial_fit(small(solver="sgd", weight_decay=0.0).set_callbacks(recorder), X, y)
    with pytest.raises(ValueError, match="diverged"):
        model.set_params(learning_rate_init=1e30).fit(X, y)
    assert recorder.events.count("setup") == recorder.events.count("teardown") == 2


def monitors_validation():
    return "scoring_val" in inspect.signature(ScoringMonitor).parameters


def accuracies(rows):
    return [row["accuracy"] for row in rows if row["task_name"] == "epoch"]


@needs_callbacks
def test_scikit_learn_s_scoring_monitor_works_in_a_pipeline():
    monitor = ScoringMonitor(
        **{"scoring_train" if monitors_validation() else "scoring": "accuracy"}
    )
    pipeline = make_pipeline(small(early_stopping=False).set_callbacks(monitor)).fit(X, y)
    log = monitor.get_logs()
    scores = accuracies(log.train_scores if monitors_validation() else log.data)
    assert (len(scores), scores[-1]) == (3, pipeline.score(X, y))


@needs_callbacks
@pytest.mark.parametrize("routing", [False, True])
def test_a_callback_need_not_want_the_weights_or_the_validation_set(routing):
    recorder, weights = Recorder(), 1.0 + y
    with config_context(enable_metadata_routing=routing):
        model = small().set_callbacks(recorder)
        model.fit(X, y, sample_weight=weights, X_val=X, y_val=y, sample_weight_val=weights)
        model.partial_fit(X, y, sample_weight=weights)
    assert recorder.events.count("end epoch") == 4


@needs_callbacks
def test_the_validation_set_is_routed_to_a_scoring_monitor():
    if not monitors_validation():
        pytest.skip("needs scikit-learn 1.10")
    with config_context(enable_metadata_routing=True):
        monitor = ScoringMonitor(scoring_val="accuracy")
        monitor.set_on_fit_task_end_request(X_val=True, y_val=True)
        model = small(scoring="accuracy").set_callbacks(monitor)
        model.fit(X[:40], y[:40], X_val=X[40:], y_val=y[40:])
    assert accuracies(monitor.get_logs().val_scores) == list(model.validation_scores_)
