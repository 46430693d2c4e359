"""Fitted attributes describe the network, and editing them edits it."""

import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import log_loss

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from tests.estimators.common import assert_same_model, data, every_estimator, outputs, plain, small

X, y = data()


def test_the_attributes_of_a_dense_network():
    model = plain(hidden_layer_sizes=(5, 6)).fit(X, y)
    assert [array.shape for array in model.coefs_] == [(4, 5), (5, 6), (6, 3)]
    assert [array.shape for array in model.intercepts_] == [(5,), (6,), (3,)]
    assert (model.n_layers_, model.n_outputs_, model.out_activation_) == (4, 3, "softmax")
    assert (model.n_iter_, model.t_, model.n_parameters_) == (3, 180, 25 + 36 + 21)
    assert (model.loss_, model.best_loss_) == (model.loss_curve_[2], min(model.loss_curve_))
    model.fit(X, y > 0)
    assert (model.coefs_[-1].shape, model.out_activation_) == ((6, 1), "logistic")


@pytest.mark.parametrize("params", [{"learning_rate_init": 1e-12}, {"solver": "lbfgs"}])
def test_the_loss_includes_the_penalty(params):
    model = plain(alpha=0.1, **params).fit(X, y)
    penalty = 0.05 * sum((array**2).sum() for array in model.coefs_)
    assert_allclose(model.loss_, log_loss(y, model.predict_proba(X)) + penalty, rtol=1e-5)


def test_the_attributes_are_enough_to_compute_a_dense_prediction():
    model = plain(activation="prelu", batch_norm=True).fit(X, y)
    z = (X - model.center_) / model.scale_ @ model.coefs_[0] + model.intercepts_[0]
    z = (z - model.batch_norm_means_[0]) / np.sqrt(model.batch_norm_variances_[0] + 1e-5)
    z = z * model.batch_norm_scales_[0] + model.batch_norm_offsets_[0]
    logits = np.where(z > 0, z, model.slopes_[0] * z) @ model.coefs_[1] + model.intercepts_[1]
    assert_allclose(model.decision_function(X), logits, atol=1e-5)


def test_kernels_pieces_and_flattening_are_in_the_documented_order():
    X, y = data(shape=(6, 7, 2))
    params = {"kernel_size": (2, 3), "padding": "valid", "pooling": None, "scaling": None}
    model = plain(CNNClassifier, activation="maxout", hidden_layer_sizes=(), **params).fit(X, y)
    windows = sliding_window_view(X, (2, 3), axis=(1, 2))
    maps = np.einsum("nyxchw,hwco->nyxo", windows, model.coefs_[0]) + model.intercepts_[0]
    assert_allclose(model.transform(X), maps.reshape(60, -1, 2).max(axis=2), atol=1e-5)


@every_estimator
def test_assigned_weights_take_effect_and_are_copied(kind):
    X, y = data(kind)
    model, donor = plain(kind).fit(X, y), plain(kind, random_state=1).fit(X, y)
    outputs(model, X)
    model.coefs_ = tuple(array.astype(np.float64) for array in donor.coefs_)
    model.intercepts_ = donor.intercepts_
    assert_same_model(pickle.loads(pickle.dumps(model)), donor, X)
    assert_same_model(model, donor, X)
    assert not np.shares_memory(model.intercepts_[0], donor.intercepts_[0])


def test_training_starts_from_assigned_weights():
    model = small(learning_rate_init=1e-12).fit(X, y)
    model.coefs_[0] = np.ones((4, 8))
    assert_allclose(model.partial_fit(X, y).coefs_[0], 1)


ARRAYS = [
    *("coefs_", "intercepts_", "slopes_", "center_", "scale_", "medians_"),
    *(f"batch_norm_{name}_" for name in ("scales", "offsets", "means", "variances")),
    *(f"embedding_{name}_" for name in ("gains", "frequencies", "phases", "weights")),
    *("target_center_", "target_scale_"),
]


@pytest.mark.parametrize("name", ARRAYS)
def test_an_edit_in_place_equals_an_assignment(name):
    params = {"activation": "prelu", "batch_norm": True, "embedding": "periodic"}
    gaps = np.where(X > 1.5, np.nan, X)
    edited, assigned = (
        small(DNNRegressor, missing_values="impute", **params).fit(gaps, y) for _ in range(2)
    )
    before, value = edited.predict(gaps), getattr(edited, name)
    is_list = isinstance(value, list)
    setattr(assigned, name, [array + 0.5 for array in value] if is_list else value + 0.5)
    for array in value if is_list else [value]:
        array += 0.5
    assert abs(edited.predict(gaps) - before).max() > 1e-3
    assert_array_equal(edited.predict(gaps), assigned.predict(gaps))


def test_an_edit_reaches_a_convolution_that_has_already_predicted():
    X, y = data(shape=(8, 8, 16))
    model = plain(CNNClassifier, filters=(16, 16), data_format="channels_last").fit(X, y)
    assert model.predict_proba(X).std(axis=0).min() > 0
    model.coefs_[1][:] = 0
    assert not np.ptp(model.predict_proba(X), axis=0).any()


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (DNNClassifier, "coefs_", None),
        (DNNClassifier, "coefs_", [np.ones((4, 8))]),
        (DNNClassifier, "coefs_", [np.ones((8, 4)), np.ones((8, 3))]),
        (DNNClassifier, "coefs_", [np.full((4, 8), np.nan), np.ones((8, 3))]),
        (DNNClassifier, "intercepts_", [np.ones(8), np.full(3, 1e300)]),
        (DNNClassifier, "center_", np.ones(5)),
        (DNNClassifier, "scale_", np.zeros(4)),
        (DNNClassifier, "classes_", np.arange(9)),
        (DNNRegressor, "target_scale_", np.ones(3)),
        (DNNRegressor, "target_center_", np.array([np.nan])),
    ],
)
def test_a_bad_assignment_is_named_at_the_next_call(kind, name, value):
    model = plain(kind, scaling="robust").fit(X, y)
    setattr(model, name, value)
    for call in (model.score, model.partial_fit):
        with pytest.raises(ValueError, match=name):
            call(X, y)


def test_nan_written_in_place_is_not_blamed_on_x():
    model = small().fit(X, y)
    model.coefs_[1][0, 0] = np.nan
    for call in (model.score, model.partial_fit):
        with pytest.raises(ValueError, match="coefs_ contains NaN"):
            call(X, y)


def test_feature_importances_are_shares_of_each_column_s_effect():
    rows = np.c_[X[:, 0], 10 * X[::-1, 0], X[:, 0] - 5]
    model = plain(DNNRegressor, hidden_layer_sizes=()).fit(rows, y)
    model.coefs_[0][:, 0] = 1, -3, 0  # on the scaled columns
    assert_allclose(model.feature_importances_, [0.25, 0.75, 0], atol=0.02)
    assert not hasattr(plain(), "feature_importances_")


def test_feature_importances_for_sparse_rows_are_shares_of_the_first_layer_s_norm():
    model = plain().fit(sparse.csr_array(X), y)
    norms = np.linalg.norm(model.coefs_[0], axis=1)
    assert_allclose(model.feature_importances_, norms / norms.sum(), rtol=1e-6)


def test_indicator_and_embedding_rows_count_for_their_column():
    gaps = np.c_[X[:, 0] > 0, X[:, 1], np.where(X[:, 2] > 1, np.nan, X[:, 2])]
    model = plain(embedding="periodic", missing_values="impute").fit(gaps, y)
    model.coefs_[0][model.n_features_in_ + 1 :: 2] = model.coefs_[0][:3] = 0
    assert model.feature_importances_.tolist() == [0, 0, 1]
    assert not np.ptp(model.predict_proba(np.c_[X[:, :2], np.ones(60)]), axis=0).any()
