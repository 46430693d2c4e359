"""Input that could be taken for something else is read rightly, or the user is told."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skdnn import DNNRegressor
from tests.cases.common import MAP_KINDS, friedman, network, problem, silently
from tests.estimators.common import data, every_estimator, outputs

pd = pytest.importorskip("pandas")


@silently
@pytest.mark.parametrize("kind", MAP_KINDS)
@pytest.mark.parametrize("shape", [(12, 30), (20, 20), (30, 12)], ids=str)
def test_channels_first_makes_two_axes_a_signal(kind, shape):
    model = network(kind, data_format="channels_first", max_iter=1)
    assert model.fit(*data(kind, 12, shape=shape)).input_shape_ == shape[::-1]
    assert model.resolved_params_["conv_dims"] == 1


@every_estimator
def test_reordered_integer_column_names_are_an_error(kind):
    X, y = problem(kind, 30)
    frame = pd.DataFrame(X)
    model = pickle.loads(pickle.dumps(network(kind, max_iter=1).fit(frame, y)))
    reordered = frame[frame.columns[::-1]]
    for call in (
        model.score,
        model.partial_fit,
        lambda X, y: model.fit(frame, y, X_val=X, y_val=y),
    ):
        with pytest.raises(ValueError, match="same order"):
            call(reordered, y)
    assert_array_equal(outputs(model, frame), outputs(model, X))
    assert not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize(
    "labels",
    [range(2010, 2018), np.linspace(0, 1, 8), pd.MultiIndex.from_product([["a", "b"], range(4)])],
    ids=["years", "floats", "pairs"],
)
def test_other_labels_are_checked_until_the_next_fit(labels):
    X, y = friedman(30)
    frame = pd.DataFrame(X, columns=labels)
    model = network(DNNRegressor, max_iter=1).fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])
    assert_array_equal(model.fit(X, y).predict(frame.iloc[:, ::-1]), model.predict(X[:, ::-1]))
