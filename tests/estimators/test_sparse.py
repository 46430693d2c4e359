"""Sparse X."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from tests.estimators.common import automatic, data, outputs, plain, small, with_value

X, y = data(shape=(12,))
X = X * (abs(X) > 0.8)
CSR = sparse.csr_array(X)


@pytest.mark.parametrize("kind", [DNNClassifier, DNNRegressor])
@pytest.mark.parametrize(
    "holder", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix]
)
@pytest.mark.parametrize("params", [{}, {"hidden_layer_sizes": ()}, {"early_stopping": True}])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_sparse_and_dense_rows_give_the_same_model(kind, holder, params):
    model = plain(kind, scaling=None, alpha=1e-3, **params)
    expected = outputs(model.fit(X, y), X)
    model.fit(holder(X), y)
    assert_allclose(outputs(model, holder(X)), expected, atol=1e-5)
    assert_allclose(outputs(model, X), expected, atol=1e-5)


def test_automatic_scaling_only_shrinks_large_columns():
    held = sparse.csr_array(np.c_[X[:, 0] / 10, X[:, 1] * 10, np.zeros(60)])
    model = automatic().fit(held, y)
    assert_allclose(model.scale_, [1, abs(X[:, 1]).max() * 10, 1])
    assert not model.center_.any()
    assert model.resolved_params_["embedding"] is None


def test_standard_scaling_does_not_centre():
    model = small(scaling="standard").fit(CSR, y)
    assert_allclose(model.scale_, X.std(axis=0))
    assert not model.center_.any()


def test_duplicate_and_unsorted_entries_are_summed_in_a_copy():
    held = sparse.csr_matrix(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    model = small().fit(held, [0, 1])
    assert_allclose(outputs(model, held), outputs(model, [[2, 0, 4], [0, 4, 0]]), atol=1e-6)
    assert_array_equal(held.indices, [2, 0, 2, 1])


def test_a_network_fitted_on_dense_rows_predicts_sparse_ones_but_does_not_train_on_them():
    model = small(embedding="periodic").fit(X, y)
    assert_array_equal(model.predict_proba(CSR), model.predict_proba(X))
    with pytest.raises(ValueError, match="sparse X"):
        model.partial_fit(CSR, y)


@pytest.mark.parametrize(
    ("params", "held", "message"),
    [
        ({"embedding": "periodic"}, CSR, "embedding='periodic'"),
        (
            {"missing_values": "error"},
            sparse.csr_array(with_value(X, (0, 0), np.nan)),
            "X contains NaN",
        ),
        ({"scaling": "standard"}, CSR * 1e300, "too large"),
        ({"scaling": None}, CSR * 1e300, "too large"),
    ],
)
def test_errors_name_their_cause(params, held, message):
    with pytest.raises(ValueError, match=message):
        small(**params).fit(held, y)


def test_an_index_outside_the_matrix_is_refused():
    broken = CSR.copy()
    broken.indices[0] = 10**6
    with pytest.raises(ValueError, match="ind"):
        small().fit(CSR, y).predict(broken)


def test_a_cnn_needs_dense_samples():
    with pytest.raises(TypeError, match="dense data is required"):
        small(CNNClassifier).fit(CSR, y)
