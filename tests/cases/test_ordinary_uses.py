"""Things that work with other estimators work with these."""

import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits, load_iris

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.cases.common import friedman, network, problem, silently
from tests.estimators.common import assert_same_model, every_estimator, with_value

both_classifiers = pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])


def test_pandas_na_in_a_column_of_objects_is_a_gap():
    pd = pytest.importorskip("pandas")
    X, y = friedman(40)
    frame, X = (
        pd.DataFrame(with_value(X.astype(object), (3, 1), pd.NA)),
        with_value(X, (3, 1), np.nan),
    )
    first, second = (
        network(DNNRegressor, max_iter=1, missing_values="impute").fit(x, y) for x in (frame, X)
    )
    assert_array_equal(first.predict(frame), second.predict(X))


@both_classifiers
@pytest.mark.parametrize("dtype", [int, bool])
def test_labels_held_as_objects_can_be_scored(kind, dtype):
    X, y = problem(kind, 40)
    labels = y.astype(dtype).astype(object)
    model = network(kind, max_iter=1).fit(X, labels)
    assert model.score(X, labels) == np.mean(model.predict(X) == y)


@both_classifiers
@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score"])
def test_a_class_of_one_row_can_be_scored(kind, scoring):
    if scoring == "neg_brier_score":
        pytest.importorskip("sklearn", "1.7", reason="the Brier score takes only two classes")
    X, y = problem(kind, 40)
    model = network(kind, max_iter=2, scoring=scoring).fit(X, with_value(y, 0, 2))
    assert -3 < model.best_validation_score_ < 0


def test_a_class_that_the_validation_rows_lack_leaves_their_log_loss_as_it_is():
    X, y = problem(DNNClassifier, 40)
    model = network(DNNClassifier, max_iter=1, scoring="neg_log_loss")
    model.fit(X, with_value(y, 0, 2), X_val=X, y_val=y)
    expected = model.predict_log_proba(X)[np.arange(40), y].mean()
    assert model.best_validation_score_ == pytest.approx(expected, rel=1e-5)


@silently
@every_estimator
@pytest.mark.parametrize("early_stopping", ["auto", False])
def test_a_validation_fraction_of_zero_holds_no_rows_out(kind, early_stopping):
    model = network(kind, max_iter=1, early_stopping=early_stopping)
    model.set_params(validation_fraction=0.0).fit(*problem(kind, 40))
    assert (model.t_, model.validation_scores_) == (40, None)


@every_estimator
@pytest.mark.parametrize("stream", [None, object()], ids=["none", "bare"])
def test_verbose_needs_nothing_of_stderr(kind, stream, capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        network(kind, max_iter=1, verbose=1).fit(*problem(kind, 20))
    assert capsys.readouterr().out.startswith("Epoch 1/1")


class Counting:
    def fit(self, X, y):
        self.n_fits_ = getattr(self, "n_fits_", 0) + 1
        return super().fit(X, y)


class CountingDNN(Counting, DNNRegressor):
    pass


class CountingCNN(Counting, CNNRegressor):
    pass


@pytest.mark.parametrize("kind", [CountingDNN, CountingCNN])
def test_a_subclass_keeps_its_own_fitted_attributes(kind):
    X, y = problem(kind, 20)
    model = network(kind, max_iter=1).fit(X, y).fit(X, y).partial_fit(X, y)
    loaded = pickle.loads(pickle.dumps(model))
    assert model.n_fits_ == loaded.n_fits_ == 2
    assert_same_model(model, loaded, X)


@pytest.mark.parametrize("kind", [DNNRegressor, CNNRegressor])
@pytest.mark.parametrize("mean", [13, 1000])
def test_sgd_learns_counts_at_its_automatic_step_size(kind, mean):
    X, y = problem(kind, 200)
    rates = y * mean / y.mean()
    model = network(kind, solver="sgd", loss="poisson", max_iter=15, n_networks=1)
    counts = np.random.default_rng(0).poisson(rates)
    score = model.fit(X, counts).score(X, rates)
    assert score > 0.6 * model.set_params(solver="auto").fit(X, counts).score(X, rates) > 0.2


@pytest.mark.parametrize(
    "params", [{"hidden_layer_sizes": ()}, {"activation": "identity"}], ids=str
)
def test_sgd_fits_a_wide_linear_model_at_its_automatic_step_size(params):
    X = np.random.default_rng(0).normal(size=(200, 1000))
    y = X[:, :10].sum(axis=1)
    model = network(DNNRegressor, solver="sgd", max_iter=15, early_stopping=False, **params)
    assert model.fit(X, y).score(X, y) > 0.9


def test_sgd_streams_digits_at_a_high_step_size():
    X, y = load_digits(n_class=3, return_X_y=True)
    model = network(DNNClassifier, solver="sgd", learning_rate_init=0.2)
    for _ in range(30):
        model.partial_fit(X[:200] / 16, y[:200], classes=[0, 1, 2])
    assert model.score(X[:200] / 16, y[:200]) > 0.95


@both_classifiers
def test_a_generous_max_iter_beside_early_stopping_is_only_a_cap(kind):
    X, y = load_iris(return_X_y=True)
    model = network(kind, early_stopping=True, n_networks=1)
    first, second = (model.set_params(max_iter=cap).fit(X, y).n_iter_ for cap in (3000, 30_000))
    assert first == second < 300
    assert model.score(X, y) > 0.8
