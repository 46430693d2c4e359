"""ONNX Runtime gives the estimators' own predictions."""

import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor, to_onnx
from skdnn._graph.activations import ACTIVATIONS
from tests.export.networks import (
    ALL_CASES,
    LABELS,
    TRAINING,
    VALUES,
    samples,
    small,
    table_with_gaps,
)
from tests.export.runtime import assert_agrees, run
from tests.images.resnet import write_resnet


def with_lively_weights(estimator):
    """A barely trained sigmoid network is nearly constant, which would hide a wrong early layer."""
    random = np.random.RandomState(0)
    gain = 3 if estimator.activation == "sigmoid" else 0.7
    estimator.coefs_ = [
        random.normal(0, gain * np.sqrt(x.shape[-1] / x.size), x.shape) for x in estimator.coefs_
    ]
    estimator.intercepts_ = [random.normal(0, 0.3, x.shape) for x in estimator.intercepts_]
    return estimator


@pytest.mark.parametrize("name", ALL_CASES)
def test_each_kind_of_estimator(name):
    estimator, X, y = ALL_CASES[name]
    estimator = clone(estimator).fit(X, y)
    assert_agrees(estimator, X)
    assert_agrees(estimator, X[:1])


@pytest.mark.parametrize("batch_norm", [False, True])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_tables(activation, batch_norm):
    X, params = samples(7), {"negative_slope": -0.3, "maxout_pieces": 3}
    estimator = small(DNNClassifier, activation=activation, batch_norm=batch_norm, **params)
    assert_agrees(with_lively_weights(estimator.fit(X, LABELS)), X)


@pytest.mark.parametrize("shape", [(9, 10, 2), (19, 2)], ids=["images", "signals"])
@pytest.mark.parametrize(
    ("activation", "pooling", "head"),
    [
        *((activation, "max", "fc") for activation in ACTIVATIONS),  # which may pool first
        *product(["silu", "maxout"], ["max", "average", "sum", "l2", None], ["gap"]),
        *product(["prelu"], ["average", "sum", "l2", None], ["fc"]),
    ],
)
def test_convolutions(activation, pooling, head, shape):
    X, params = samples(*shape), {"activation": activation, "pooling": pooling, "head": head}
    estimator = small(CNNClassifier, conv_dims=len(shape) - 1, max_iter=1, **params)
    assert_agrees(with_lively_weights(estimator.fit(X, LABELS)), X)


@pytest.mark.parametrize(
    ("shape", "params"),
    [
        ((9, 8), {}),
        ((2, 3), {"kernel_size": 5, "pool_size": 4}),
        ((3, 9, 8), {"data_format": "channels_first", "scaling": "robust"}),
        ((48,), {"input_shape": (4, 6, 2), "scaling": None}),
        ((48,), {"input_shape": (2, 4, 6), "data_format": "channels_first"}),
        ((6, 8), {"input_shape": (4, 4, 3), "hidden_layer_sizes": ()}),
        ((21,), {"conv_dims": 1, "kernel_size": 4, "strides": 3}),
        ((3, 21), {"conv_dims": 1, "data_format": "channels_first", "dilation": 3}),
        ((13, 14), {"kernel_size": (2, 4), "strides": (2, 1), "dilation": (1, 2)}),
        ((13, 14), {"kernel_size": (3, 2), "padding": "valid", "dilation": (1, 2)}),
        ((13, 14), {"pool_size": (3, 2), "pool_stride": (2, 1), "pooling": "sum"}),
        ((13, 14), {"pool_size": (1, 2), "pool_stride": 3, "pooling": "l2"}),
        ((9, 8), {"convs_per_stage": 2, "mlpconv_layers": 1, "batch_norm": True}),
        ((9, 8), {"activation": "maxout", "maxout_pieces": 3, "batch_norm": True}),
        ((9, 8), {"image_size": (20, 5)}),
        ((2, 9, 8), {"image_size": 6, "data_format": "channels_first", "average_flips": True}),
        ((21, 2), {"conv_dims": 1, "image_size": 34, "average_flips": True, "n_networks": 2}),
        ((16, 16), {"filters": (16, 17), "batch_norm": True, "dropout": 0.2}),
    ],
    ids=str,
)
def test_geometry(shape, params):
    X = samples(*shape)
    estimator = small(CNNRegressor, **{"activation": "silu"} | params)
    assert_agrees(estimator.fit(X, VALUES), X)


@pytest.mark.parametrize("embedding", [None, "periodic", "piecewise"])
@pytest.mark.parametrize("scaling", [None, "standard", "robust", "max_abs"])
@pytest.mark.parametrize("trained_on", [table_with_gaps(), samples(5)], ids=["gaps", "no gaps"])
def test_scaling_and_imputation(trained_on, scaling, embedding):
    estimator = small(DNNClassifier, scaling=scaling, embedding=embedding, missing_values="impute")
    X = table_with_gaps()
    X[::4, 1] = np.nan
    assert_agrees(estimator.fit(trained_on, LABELS), X)


def test_centre_keeps_its_float64_digits():
    X = samples(3).astype(np.float64) * 300 + 1.7e9
    estimator = small(DNNClassifier).fit(X, LABELS)
    assert abs(estimator.center_ - estimator.center_.astype(np.float32)).max() > 1
    assert_agrees(estimator, X.astype(np.float32))


def test_soft_clip_takes_any_finite_outlier():
    X = samples(3) / 100
    estimator = small(DNNClassifier, scaling="robust").fit(X, LABELS)
    X[0, 0], X[1, 1], X[2, 2] = 3e38, -1e25, 1e9
    assert_agrees(estimator, X)


def test_network_fitted_on_sparse_rows_or_a_frame():
    X = np.maximum(samples(3), 0)
    assert_agrees(small(DNNClassifier).fit(sparse.csr_matrix(X), LABELS), X)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    estimator = small(DNNClassifier).fit(frame, LABELS)
    assert_allclose(run(estimator, X)["probabilities"], estimator.predict_proba(frame), atol=1e-5)


def test_network_that_holds_few_of_a_sparse_matrix_s_columns():
    X = np.zeros((len(LABELS), 5000), np.float32)
    X[:, [4, 900, 4999]] = samples(3)
    estimator = small(DNNClassifier).fit(sparse.csr_matrix(X), LABELS)
    X[:, 5] = 9
    assert to_onnx(estimator).ByteSize() < 5000
    assert_agrees(estimator, X)
    assert len(estimator.coefs_[0]) == 5000  # to show them, it takes in all the columns
    assert_agrees(estimator, X)


@pytest.mark.parametrize(
    ("shape", "data_format"),
    [((9, 8, 3), "auto"), ((9, 8), "auto"), ((1, 9, 8), "channels_first")],
    ids=["colour", "grey", "grey first"],
)
def test_pretrained_resnet(shape, data_format, tmp_path):
    X = np.random.RandomState(0).uniform(size=(len(LABELS), *shape)).astype(np.float32)
    params = {"image_size": 33, "average_flips": True, "data_format": data_format, "freeze": "all"}
    estimator = CNNClassifier(pretrained=write_resnet(tmp_path), **params | TRAINING)
    assert_agrees(estimator.fit(X, LABELS), X)


@pytest.mark.parametrize(
    ("classes", "dtype"),
    [
        (np.array(["é", "no", "yes"]), object),
        (np.array(["no", "yes"], dtype=object), object),
        (np.array([False, True]), bool),
        (np.array([-1, 7], dtype=np.int8), np.int64),
        (np.array([0, 9, 255], dtype=np.uint8), np.int64),
        (np.array([1, 2**63 + 1], dtype=np.uint64), np.uint64),
        (np.array([1.0, 2.0, 5.0], dtype=np.float32), np.float64),
    ],
    ids=str,
)
def test_labels(classes, dtype):
    X = samples(3)
    estimator = small(DNNClassifier, max_iter=20).fit(X, np.resize(classes, len(X)))
    assert_agrees(estimator, X)
    labels = run(estimator, X)["label"]
    assert labels.dtype == dtype
    assert set(labels.tolist()) == set(classes.tolist())


@pytest.mark.parametrize("y", [VALUES[:, 0], VALUES], ids=["one output", "two outputs"])
@pytest.mark.parametrize("loss", ["squared_error", "quantile", "poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("hidden_layer_sizes", [(), (6,)])
def test_regressors(hidden_layer_sizes, loss, y):
    X = samples(3)
    estimator = small(DNNRegressor, hidden_layer_sizes=hidden_layer_sizes, loss=loss, max_iter=20)
    assert_agrees(estimator.fit(X, y), X)


def test_piecewise_features_and_gains_in_a_bag():
    X = samples(4)
    X[:, 1], X[:, 2] = X[:, 1] > 1, X[:, 2].round() // 3  # no bins, and fewer than the others
    params = {"embedding": "piecewise", "input_gains": True, "n_networks": 3}
    estimator = with_lively_weights(small(DNNClassifier, **params).fit(X, LABELS))
    random = np.random.RandomState(0)
    for array in estimator.embedding_increments_ + estimator.input_gains_:
        array[:] = random.normal(size=array.shape)
    assert_agrees(estimator, np.vstack([X, 2 * X - 3]))


@pytest.mark.parametrize("y", [VALUES[:, 0], VALUES], ids=["one output", "two outputs"])
def test_trend_goes_on_past_the_training_rows_but_ignores_gaps_and_faults(y):
    X = samples(3)
    X[:, 0] = VALUES[:, 0]
    estimator = small(DNNRegressor, linear_trend=True, scaling="robust").fit(X, y)
    X[0, 0], X[1, 0], X[2, 0] = 30, np.nan, 1e20
    assert_agrees(estimator, X)
    assert run(estimator, X)["variable"][0, 0] == pytest.approx(30, rel=0.05)


def test_quantiles_never_cross():
    X = samples(3)
    estimator = small(DNNRegressor, loss="quantile", quantile=[0.2, 0.5, 0.8]).fit(X, VALUES[:, 0])
    estimator.intercepts_[-1][:] = [5, -5, 0]
    assert_agrees(estimator, X)
    assert (np.diff(run(estimator, X)["variable"]) > 0).all()


def test_assigned_weights_are_exported():
    X = samples(3)
    estimator = small(DNNRegressor, hidden_layer_sizes=(), scaling=None).fit(X, VALUES[:, 0])
    estimator.coefs_, estimator.intercepts_ = [np.array([[0], [2], [0]])], [np.array([1])]
    assert_allclose(run(estimator, X)["variable"][:, 0], 2 * X[:, 1] + 1, atol=1e-6)


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(NotFittedError):
        to_onnx(DNNClassifier())
    estimator = small(DNNClassifier).fit(samples(3), LABELS)
    with pytest.raises(TypeError, match="got Ridge"):
        to_onnx(Ridge().fit(samples(3), LABELS))
    estimator.coefs_[0][0, 0] = np.nan
    with pytest.raises(ValueError, match="coefs_ contains NaN"):
        to_onnx(estimator)
    with pytest.raises(ValueError, match="activation is now"):
        to_onnx(estimator.set_params(activation="tanh"))


def test_without_onnx_only_the_call_fails_and_it_says_what_to_install():
    code = (
        "import sys; sys.modules['onnx'] = None; import skdnn; skdnn.to_onnx(skdnn.DNNRegressor())"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.endswith("ImportError: to_onnx needs the onnx package: pip install onnx\n")
