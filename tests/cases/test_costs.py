"""Memory follows what the data holds."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from skdnn import CNNClassifier, DNNClassifier
from tests.cases.common import MB, network, peak_memory
from tests.estimators.common import assert_same_model, small


def test_a_sparse_fit_costs_no_more_for_unused_columns():
    def costs(width):
        columns = np.random.default_rng(0).integers(100, size=500) * (width // 100)
        X = sparse.csr_array((np.ones(500), columns, np.arange(0, 501, 5)), (100, width))
        model = network(DNNClassifier, max_iter=1)
        return np.array([peak_memory(model.fit, X, np.arange(100) % 2), len(pickle.dumps(model))])

    assert (costs(2**17) < 1.1 * costs(2**13) + 8 * 2**17).all()


def test_sparse_labels_stay_sparse():
    X = np.random.default_rng(0).normal(size=(10_000, 4))
    y = sparse.csr_array((np.ones(10_000, int), np.arange(10_000) % 2000, np.arange(10_001)))
    model = network(DNNClassifier, max_iter=1, batch_size=64, n_networks=1, solver="adam")
    assert peak_memory(model.fit, X, y) < 40 * MB  # y is 80 MB as float32


@pytest.mark.parametrize("scoring", ["loss", "f1_micro"])
def test_sparse_labels_give_the_model_that_dense_ones_do(scoring):
    X = np.random.default_rng(0).normal(size=(60, 4))
    y, weights = (X > 0.5).astype(int), np.arange(60) % 3
    first, second = (
        small(early_stopping=True, scoring=scoring, label_smoothing=0.1).fit(X, labels, weights)
        for labels in (y, sparse.csc_array(y))
    )
    assert_same_model(first.partial_fit(X, y), second.partial_fit(X, sparse.coo_matrix(y)), X)
    assert first.score(X, y) == second.score(X, sparse.csr_matrix(y))


@pytest.mark.parametrize(("kind", "shape"), [(DNNClassifier, (500,)), (CNNClassifier, (20, 25))])
def test_a_scorer_does_not_copy_a_mapped_validation_set(kind, shape, tmp_path):
    X, y = (
        np.memmap(tmp_path / "X", np.float32, "w+", shape=(20_000, *shape)),
        np.arange(20_000) % 2,
    )
    model = small(kind, max_iter=1, scoring="accuracy", **{"strides": 4} if shape[1:] else {})
    assert peak_memory(model.fit, X[:8], y[:8], X_val=X, y_val=y) < X.nbytes / 2


class Enough(Exception):
    pass


@pytest.mark.parametrize("params", [{}, {"filters": (32, 64), "head": "gap"}], ids=str)
def test_the_automatic_batch_follows_the_size_of_a_sample(params, monkeypatch):
    """Training on such images is slow, so this stops when the buffers have been made."""

    def stop(*arguments):
        raise Enough

    def fit():
        with pytest.raises(Enough):
            CNNClassifier(**params).fit(images, np.arange(16) % 2)

    monkeypatch.setattr("skdnn._training.run.run_epochs", stop)
    images = np.random.default_rng(0).integers(256, size=(16, 512, 512, 3), dtype=np.uint8)
    assert peak_memory(fit) < 3000 * MB
