"""A callback sees the fit as it is at that moment."""

import inspect

import numpy as np
import pytest
from sklearn.base import clone

from skdnn import DNNClassifier, DNNRegressor
from tests.cases.common import friedman, network, problem
from tests.estimators.common import every_estimator, outputs

callback = pytest.importorskip("sklearn.callback")


class Collector(callback.FitCallback):
    def setup(self, estimator, context):
        self.models, self.models_at_start = [], []

    def teardown(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context, *, fitted_estimator=None):
        self.models_at_start.append(fitted_estimator)

    def on_fit_task_end(self, estimator, context, *, fitted_estimator=None):
        self.models.append(fitted_estimator)


def test_a_scoring_monitor_works_beside_a_validation_set():
    is_new = "scoring_train" in inspect.signature(callback.ScoringMonitor).parameters
    monitor = callback.ScoringMonitor(**{"scoring_train" if is_new else "scoring": "accuracy"})
    X, y = problem(DNNClassifier, 40)
    model = network(DNNClassifier, max_iter=2).set_callbacks(monitor)
    model.fit(X, y, X_val=X[:9], y_val=y[:9], sample_weight_val=np.ones(9))
    log = monitor.get_logs()
    rows = log.train_scores if is_new else log.data
    assert [row["accuracy"] for row in rows if row["task_name"] == "fit"] == [model.score(X, y)]


@every_estimator
def test_each_model_under_lbfgs_keeps_its_own_weights(kind):
    (X, y), collector = problem(kind, 20), Collector()
    params = {"solver": "lbfgs", "tol": None}
    network(kind, max_iter=3, **params).set_callbacks(collector).fit(X, y)
    after_one = network(kind, max_iter=1, **params).fit(X, y)
    assert (outputs(collector.models[0], X) == outputs(after_one, X)).all()
    whole_fit, first, second, _ = (outputs(model, X) for model in collector.models_at_start)
    assert (first == whole_fit).all() and (second == outputs(after_one, X)).all()


def test_a_refit_s_models_have_the_new_feature_names_or_none():
    (X, y), collector = friedman(30), Collector()
    frame = pytest.importorskip("pandas").DataFrame(X)
    model = network(DNNRegressor, max_iter=1).set_callbacks(collector)
    model.fit(frame.add_prefix("old"), y).fit(frame.add_prefix("new"), y)
    assert collector.models[0].feature_names_in_[0] == "new0"
    model.fit(X, y)
    assert not hasattr(collector.models[0], "feature_names_in_")


def test_a_callback_follows_sgd_through_its_trials_of_step_sizes():
    X, collector = np.random.default_rng(0).normal(size=(100, 1000)), Collector()
    model = DNNRegressor((), solver="sgd", max_iter=10, random_state=0).set_callbacks(collector)
    model.fit(X, X[:, 0])
    assert (collector.models[-1].predict(X) == model.predict(X)).all()
    step = model.resolved_params_["learning_rate_init"]
    assert step < clone(model).fit(X[:, :2], X[:, 0]).resolved_params_["learning_rate_init"]
