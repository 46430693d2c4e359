"""What fit learns about the columns, and awkward columns under the default scaling."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from skdnn import CNNClassifier, DNNRegressor
from tests.estimators.common import all_weights, data, plain, small, with_value

X, y = data(n_rows=400)
WITH_GAPS = with_value(X, (slice(0, None, 5), 2), np.nan)


def test_standard_scaling_is_by_column_or_by_channel():
    model = small(scaling="standard").fit(X, y)
    assert_allclose([model.center_, model.scale_], [X.mean(axis=0), X.std(axis=0)])
    images, labels = data(shape=(6, 6, 3))
    model = small(CNNClassifier).fit(images, labels)
    assert_allclose([model.center_, model.scale_], [images.mean((0, 1, 2)), images.std((0, 1, 2))])


def test_robust_scaling_uses_the_quartiles():
    lower, median, upper = np.quantile(X, [0.25, 0.5, 0.75], 0, method="averaged_inverted_cdf")
    model = small(scaling="robust").fit(X, y)
    assert_allclose([model.center_, model.scale_], [median, upper - lower])


def test_an_outlier_does_not_flatten_a_column_that_is_mostly_zero():
    flags = (X > 1) * 1.0
    model = small(scaling="robust").fit(with_value(flags, (0, 0), 1e9), y)
    assert_array_equal(model.scale_, 0.5)


AWKWARD = {
    "timestamps": X * 1e-3 + 1.7e9,
    "constant columns": np.c_[X, np.zeros(400), np.full(400, 1e9 + 0.1)],
    "outlier": with_value(X, (0, 0), 1e9),
    "tiny": X * 1e-30,
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_columns_do_no_harm(name):
    model = small(hidden_layer_sizes=32, max_iter=30)
    clean = model.fit(X[:300], y[:300]).score(X[300:], y[300:])
    held = AWKWARD[name]
    assert model.fit(held[:300], y[:300]).score(held[300:], y[300:]) > max(0.8, clean - 0.06)


def test_standard_scaling_keeps_the_last_digits_of_a_timestamp():
    shifted = small(scaling="standard").fit(X + 1.7e9, y)
    assert_allclose(all_weights(shifted), all_weights(clone(shifted).fit(X, y)), atol=1e-4)


def test_a_target_in_the_millions_trains_like_one_near_zero():
    target = X[:, 0] + X[:, 1]
    model = small(DNNRegressor, scaling="auto")
    near_zero = model.fit(X, target).predict(X)
    assert_allclose((model.fit(X, 5e6 + 1e6 * target).predict(X) - 5e6) / 1e6, near_zero, atol=1e-4)


def test_imputation_is_the_training_median_and_an_indicator():
    model = plain(missing_values="impute", scaling=None).fit(WITH_GAPS, y)
    medians, missing = np.nanmedian(WITH_GAPS, axis=0), np.isnan(WITH_GAPS)
    by_hand = np.c_[np.where(missing, medians, WITH_GAPS), missing[:, 2]]
    expected = plain(scaling=None).fit(by_hand, y)
    assert_allclose(model.medians_, medians)
    assert model.indicator_columns_.tolist() == [2]
    assert_array_equal(model.predict_proba(WITH_GAPS), expected.predict_proba(by_hand))
    # A column that was whole in training has no indicator.
    assert_allclose(
        model.predict_proba([[np.nan, 0, 0, 0]]), model.predict_proba([[medians[0], 0, 0, 0]])
    )


@pytest.mark.parametrize(
    "held",
    [
        np.ma.array(X, mask=np.isnan(WITH_GAPS)),
        np.where(np.isnan(WITH_GAPS), None, X).tolist(),
        pd.DataFrame(WITH_GAPS).astype("Float64"),
        pd.DataFrame(WITH_GAPS).astype("Float64").to_numpy(object, na_value=pd.NA),
        sparse.csr_array(WITH_GAPS),
    ],
    ids=["masked", "None", "nullable", "NA", "sparse"],
)
def test_every_mark_of_a_missing_value_is_imputed(held):
    model = plain(missing_values="impute", scaling=None)
    expected = model.fit(WITH_GAPS, y).predict_proba(WITH_GAPS)
    assert_allclose(model.fit(held, y).predict_proba(held), expected, atol=1e-5)


@pytest.mark.parametrize("scaling", ["standard", "robust"])
def test_imputation_takes_an_empty_column_and_infinity(scaling):
    model = small(missing_values="impute", scaling=scaling, embedding="periodic", max_iter=10)
    empty = with_value(X, (slice(None), 3), np.nan)
    assert model.fit(empty, y).score(empty, y) > 0.85
    assert model.fit(with_value(empty, (1, 1), np.inf), y).score(empty, y) > 0.85


def test_values_that_differ_only_by_rounding_share_a_bin():
    grades = np.resize([-2, -1, 0, 1e-9, 1, 2], (400, 1))
    exact, rounded = small().fit(grades, y).decision_function([[0], [1e-9]])
    assert rounded == pytest.approx(exact, abs=1e-6)


def test_two_valued_columns_pass_the_embedding():
    model = small(embedding="periodic").fit(np.c_[X[:, 0] > 0, X[:, 1:], np.ones(400)], y)
    assert model.embedded_columns_.tolist() == [1, 2, 3]
