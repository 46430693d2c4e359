"""Lists of signals of unequal lengths, through the estimators."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

from skdnn import CNNClassifier, CNNRegressor
from tests.export.networks import outputs, small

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
