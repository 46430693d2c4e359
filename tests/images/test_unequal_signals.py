"""Lists of signals of unequal lengths, through the estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from skdnn import CNNClassifier, CNNRegressor
from tests.cases.common import peak_memory
from tests.export.networks import outputs, small
from tests.export.runtime import assert_agrees

pytestmark = pytest.mark.filterwarnings("error")

y = np.arange(32) % 2


def waves(seed=0, longest=60):
    """The second class is faster, and a length says nothing about the class."""
    rng = np.random.default_rng(seed)
    times = [rng.uniform(0, 9) + np.arange(rng.integers(20, longest)) for _ in y]
    return [
        np.c_[np.sin(t * (0.3 + label)), np.cos(t / 9)] for t, label in zip(times, y, strict=True)
    ]


@pytest.mark.parametrize("kind", [CNNClassifier, CNNRegressor])
def test_the_default_network_predicts_a_signal_alike_in_any_company(kind):
    fitted = pickle.loads(pickle.dumps(kind(max_iter=2, random_state=0).fit(waves(), y)))
    X = waves(1, longest=150)[:6]
    together = outputs(fitted, X)
    assert np.ptp(together, axis=0).max() > 1e-3
    assert_allclose(np.concatenate([outputs(fitted, [x]) for x in X]), together, atol=1e-5)
    assert_allclose(outputs(fitted, X[0][None]), together[:1], atol=1e-5)


def test_it_learns_under_cross_validation():
    estimator = small(CNNClassifier, head="gap", kernel_size=5, max_iter=40)
    assert cross_val_score(estimator, waves(), y, cv=2).min() > 0.9


def test_each_container_and_layout_gives_one_model():
    X = waves()
    estimator = small(CNNClassifier, head="gap", data_format="auto")
    expected = estimator.fit(X, y).predict_proba(X)
    assert_allclose(estimator.center_, np.vstack(X).mean(axis=0))
    for other in ([x.T for x in X], [x.tolist() for x in X], pd.Series(X)):
        assert_array_equal(estimator.fit(other, y).predict_proba(other), expected)


def test_validation_and_streams_take_other_lengths():
    estimator, longer = small(CNNClassifier, head="gap", scoring="loss"), waves(1, longest=150)
    estimator.fit(waves(), y, X_val=longer, y_val=y)
    loss = -np.log(estimator.predict_proba(longer)[np.arange(len(y)), y]).mean()
    assert estimator.validation_scores_[-1] == pytest.approx(-loss, rel=1e-4)
    assert estimator.partial_fit(longer, y).loss_ == pytest.approx(loss, rel=0.1)


def test_bad_signals_are_named():
    X, estimator = waves(), small(CNNClassifier, head="gap")
    with pytest.raises(ValueError, match="pools globally"):
        small(CNNClassifier, head="fc").fit(X, y)
    with pytest.raises(ValueError, match=r"In signal 1 of X: .*NaN"):
        estimator.fit([X[0], X[1] * np.nan, *X[2:]], y)
    with pytest.raises(ValueError, match=r"In signal 1 of X: .*0 sample"):
        estimator.fit([X[0], X[1][:0], *X[2:]], y)
    with pytest.raises(ValueError, match="X has 1 channels, but training had 2"):
        estimator.fit(X, y).predict([x[:, :1] for x in X])


def with_long(X, length=3000):
    return [*X, np.random.default_rng(0).normal(size=(length, 2))], np.append(y, 1)


@pytest.mark.parametrize("kind", [CNNClassifier, CNNRegressor])
def test_a_long_signal_sets_no_rule_and_no_shape(kind):
    alone, beside = (
        kind(max_iter=1, weight_decay=0.01).fit(*data)
        for data in [(waves(), y), with_long(waves())]
    )
    assert beside.resolved_params_ == alone.resolved_params_
    assert (beside.input_shape_, beside.n_parameters_) == (alone.input_shape_, alone.n_parameters_)


@pytest.mark.parametrize("kind", [CNNClassifier, CNNRegressor])
@pytest.mark.parametrize("X", [waves(), [x[:20] for x in waves()]], ids=["unequal", "equal"])
def test_at_weight_zero_it_has_no_influence(kind, X):
    weights = np.append(np.ones(len(y)), 0)
    without = kind(max_iter=2, random_state=0).fit(X, y, weights[:-1])
    beside = kind(max_iter=2, random_state=0).fit(*with_long(X), weights)
    assert_array_equal(outputs(beside, X), outputs(without, X))
    if kind is CNNClassifier:
        beside.partial_fit(*with_long(X), sample_weight=weights)
        assert_array_equal(outputs(beside, X), outputs(without.partial_fit(X, y), X))


def test_it_adds_only_its_own_memory():
    estimator, (X, labels) = CNNClassifier(max_iter=1), with_long(waves(), 5000)
    one_long = peak_memory(lambda: estimator.fit(X, labels))
    assert one_long < 1.5 * peak_memory(lambda: clone(estimator).fit([*X[:3], X[-1]], y[:4]))
    many = X[:-1] * 10
    apart = peak_memory(lambda: estimator.predict(many)) + peak_memory(
        lambda: estimator.predict(X[-1:])
    )
    assert peak_memory(lambda: estimator.predict([*many, X[-1]])) < 1.2 * apart


def test_length_may_tell_the_classes_apart():
    """Parts normalised each by its own statistics would hide the level that goes with a length."""
    rng = np.random.default_rng(0)
    X = [rng.normal(label, 1, rng.integers(20, 30) * (1 + 7 * label)) for label in np.tile(y, 2)]
    estimator = small(CNNClassifier, head="gap", batch_norm=True, max_iter=30).fit(X[:32], y)
    assert estimator.score(X[32:], y) > 0.9


@pytest.mark.parametrize("fits", [True, False], ids=["fit", "predict"])
def test_a_signal_past_the_limit_is_refused_before_any_copy(fits):
    estimator = small(CNNClassifier, head="gap").fit(waves(), y)
    X = [*waves()[1:], np.broadcast_to(0.0, (2**26 + 1, 2))]

    def refuse():
        with pytest.raises(ValueError, match="134,217,730 values; the limit is 134,217,728"):
            estimator.fit(X, y) if fits else estimator.predict(X)

    assert peak_memory(refuse) < 10**7


def test_a_signal_whose_maps_would_pass_the_limit_is_refused():
    estimator = small(CNNClassifier, head="gap", filters=1024, max_iter=1).fit(waves(), y)
    with pytest.raises(ValueError, match=r"For a signal of length 140,000, .*the limit is"):
        estimator.predict([np.zeros((140_000, 2))])


def test_maps_and_exports_are_as_wide_as_the_longest_signal_s():
    X = waves()
    estimator = small(CNNClassifier, head="gap", transform_layer="convolution_0").fit(X, y)
    n_features = len(estimator.get_feature_names_out())
    assert estimator.transform(X).shape == (32, n_features)
    assert estimator.transform(X[:1]).shape == (1, n_features)
    longest = max(X, key=len)
    assert_agrees(estimator, np.array([longest, -longest]))


def test_a_wild_value_is_clipped_wherever_it_lies():
    (X, labels), longer = with_long(waves(), 500), waves(1, longest=400)
    X[-1][-1, 0] = -999
    estimator = small(CNNClassifier, head="gap").fit(X, labels)
    first, second = ([np.vstack([x, [wild, 0]]) for x in longer] for wild in (-999, -5000))
    assert_array_equal(outputs(estimator, first), outputs(estimator, second))
