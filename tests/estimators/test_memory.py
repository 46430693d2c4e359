"""Bounds on memory. The engine's buffers are NumPy's, so tracemalloc sees them."""

import gc
import time
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skdnn import CNNClassifier, DNNRegressor
from skdnn.layers import Conv, GlobalPool
from tests.estimators.common import (
    ESTIMATORS,
    assert_same_model,
    data,
    in_subprocess,
    linux_only,
    plain,
    process_status,
    small,
)

MB = 2**20


def peak_beyond_result(function, *arguments):
    tracemalloc.start()
    try:
        result = function(*arguments)
        return tracemalloc.get_traced_memory()[1] - getattr(result, "nbytes", 0)
    finally:
        tracemalloc.stop()


def repeated(sample, n_rows):
    return np.broadcast_to(sample, (n_rows, *sample.shape))


@pytest.mark.parametrize("method", ["predict", "predict_proba", "predict_log_proba", "transform"])
def test_a_large_prediction_needs_little_beyond_its_result(method):
    X, y = data(n_classes=30, shape=(40,))
    model = small(hidden_layer_sizes=(64, 8), n_threads=2).fit(X, y)
    assert peak_beyond_result(getattr(model, method), repeated(X[0], 300_000)) < 64 * MB


def test_predicting_many_images_needs_little_beyond_the_result():
    X, y = data(shape=(32, 32))
    model = small(CNNClassifier, max_iter=1).fit(X, y)
    assert peak_beyond_result(model.predict, repeated(X[0].astype(np.uint8), 20_000)) < 64 * MB


@pytest.mark.parametrize("scaling", ["standard", "robust"])
def test_a_fit_on_uint8_images_holds_no_float_copy(scaling):
    X = np.random.default_rng(0).integers(256, size=(9000, 64, 64), dtype=np.uint8)
    model = small(CNNClassifier, filters=2, strides=4, max_iter=1, scaling=scaling)
    assert peak_beyond_result(model.fit, X, np.arange(9000) % 2) < X.nbytes


def test_a_stride_does_not_make_a_long_kernel_take_more_memory():
    X = np.random.default_rng(0).normal(size=(2, 20_000)).astype(np.float32)

    def peak(strides):
        layers = [Conv(4, 1), Conv(4, 201, strides=strides), GlobalPool()]
        model = CNNClassifier(layers=layers, max_iter=1, n_threads=1)
        return peak_beyond_result(model.fit, X, [0, 1])

    assert peak(2) < peak(1)


@pytest.mark.parametrize("scaling", ["auto", "standard", "robust"])
def test_sparse_rows_are_never_made_dense(scaling):
    columns = np.random.default_rng(0).integers(50_000, size=20_000)
    X = sparse.csr_array((np.ones(20_000), columns, np.arange(0, 20_001, 10)), (2000, 50_000))
    model = small(scaling=scaling, max_iter=1, batch_size=500, learning_rate="cosine")
    model.set_params(early_stopping=True, missing_values="impute")
    assert peak_beyond_result(model.fit, X, np.arange(2000) % 2) < 48 * MB  # 800 MB when dense
    assert peak_beyond_result(model.predict, X) < 16 * MB


@pytest.mark.parametrize(("network", "row_bytes"), [(plain, 64), (small, 128)])
def test_memory_grows_only_by_bookkeeping_for_each_row(network, row_bytes):
    """A row of X would take 1,000 bytes. The defaults' folds need some more than a plain fit."""

    def peak(n_rows):
        model = network(max_iter=1, batch_size=256)
        return peak_beyond_result(model.fit, repeated(np.ones(250), n_rows), np.arange(n_rows) % 2)

    assert peak(200_000) - peak(20_000) < 180_000 * row_bytes


def fit_a_file_larger_than_the_data_segment(path):
    import resource

    X = np.memmap(path, np.float32, "w+", shape=(40_000, 1000))
    y = np.arange(len(X)) % 1000 == 0
    X[y, 0] = 1
    X = np.memmap(path, np.float32, "r", shape=X.shape)
    allowed = process_status("VmData") + 64 * MB
    resource.setrlimit(resource.RLIMIT_DATA, (allowed, allowed))
    with pytest.raises(MemoryError):
        np.array(X)
    model = small(max_iter=2, batch_size=256, class_weight="balanced", early_stopping=True)
    assert model.set_params(n_threads=1).fit(X, y).score(X, y) == 1


@linux_only
def test_a_memory_map_may_be_larger_than_the_memory_allowed(tmp_path):
    in_subprocess(fit_a_file_larger_than_the_data_segment, str(tmp_path / "X"))


@linux_only
def test_rows_may_lie_beyond_two_to_the_31_elements(tmp_path):
    """The file is mostly a hole, which takes no room."""
    clean, y = data(DNNRegressor, n_rows=20, shape=(8,))
    clean = abs(clean * 50).astype(np.uint8)
    whole = np.memmap(tmp_path / "X", np.uint8, "w+", shape=(20, 2**28))
    for X in (whole[:, :8], whole[::-1, :: 2**25], whole.reshape(8, -1)[:, :20].T):
        X[:] = clean
        model = small(DNNRegressor).fit(X, y)
        assert_same_model(model, small(DNNRegressor).fit(clean, y), clean)
        assert_array_equal(model.predict(X), model.predict(clean))


@linux_only
def test_training_reads_rows_beyond_two_to_the_31_elements(tmp_path):
    clean, y = data(shape=(2**14,))
    clean = (clean > 0).astype(np.uint8)
    X = np.memmap(tmp_path / "X", np.uint8, "w+", shape=(2**18 + 60, 2**14))
    X[-60:] = clean
    weights = np.arange(len(X)) >= 2**18
    model = small().fit(X, np.r_[np.zeros(2**18, int), y], weights)
    assert_same_model(model, small().fit(clean, y), clean)


def fit_predict_and_delete():
    problems = [(kind, *data(kind, n_rows=16)) for kind in ESTIMATORS]

    def measure(n_rounds):
        for number in range(n_rounds):
            kind, X, y = problems[number % 4]
            # Every fifth network is large enough for a second thread.
            sizes = (256, 256) if number % 5 == 0 else 8
            plain(kind, hidden_layer_sizes=sizes, n_threads=2, max_iter=1).fit(X, y).predict(X)
        gc.collect()
        time.sleep(0.05)  # a joined thread takes a moment to leave the count
        return np.array([process_status("VmRSS"), process_status("Threads"), len(gc.get_objects())])

    before = measure(100)
    memory, threads, objects = measure(1000) - before
    assert memory < 3 * MB and threads == 0 and objects < 200, (memory, threads, objects)


@linux_only
def test_a_thousand_rounds_leak_neither_memory_nor_threads():
    in_subprocess(fit_predict_and_delete)
