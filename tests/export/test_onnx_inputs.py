"""`onnx_inputs` reads X as `predict` does, and the model keeps the digits that matter."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor, onnx_inputs, to_onnx
from skdnn.layers import Activation, Concatenate, Conv, Differences, GlobalPool, Pool, Residual
from tests.export.networks import (
    LABELS,
    N_ROWS,
    TRAINING,
    VALUES,
    mixed_frame,
    samples,
    small,
    worded_frame,
)
from tests.export.runtime import assert_agrees, input_types, open_session
from tests.images.resnet import write_resnet

ROWS = np.arange(N_ROWS)


@pytest.mark.parametrize(
    ("column", "dtype"),
    [
        (20240301 + ROWS, np.float64),
        (1.7e9 + 60 * ROWS, np.float64),
        (-121.4 + ROWS / 100, np.float64),
        (0.1 + ROWS // 8 + 1e-5 * (ROWS % 2), np.float64),
        (1e50 * ROWS, np.float64),
        (2000 + ROWS, np.float32),
        (1e9 * ROWS + 1, np.float32),
    ],
    ids=[
        "YYYYMMDD",
        "Unix seconds",
        "longitude",
        "narrow bins",
        "huge",
        "year",
        "large but spread",
    ],
)
def test_a_number_is_float64_only_if_float32_would_blur_it(column, dtype):
    X = pd.DataFrame({"a": column, "b": samples()})
    estimator = small(DNNRegressor, embedding="piecewise").fit(X, VALUES)
    assert input_types(to_onnx(estimator)) == {"X": dtype}
    assert_agrees(estimator, X)
    estimator.fit(X := X.assign(c=["x", "y"] * (N_ROWS // 2)), VALUES)
    assert input_types(to_onnx(estimator)) == {"a": dtype, "b": np.float32, "c": object}
    assert_agrees(estimator, X)


def test_long_numbers_in_signals_vectors_and_an_uncentred_trend():
    X = 1e6 + samples(9).astype(float) / 3
    assert_agrees(small(CNNRegressor, conv_dims=1).fit(X, VALUES), X)
    frame = pd.DataFrame({"v": list(X)})
    assert_agrees(small(DNNRegressor).fit(frame, VALUES), frame)
    estimator = small(DNNRegressor, scaling="max_abs", linear_trend=True)
    assert_agrees(estimator.fit(X[:, :1], X[:, 0] - 1e6), X[:, :1])


@pytest.mark.parametrize("params", [{}, {"loss": "quantile", "quantile": [0.2, 0.8]}], ids=str)
@pytest.mark.parametrize("start", [20240301, 1.7e9])
def test_long_targets_keep_their_digits(start, params):
    X = samples(3).astype(float)
    assert_agrees(small(DNNRegressor, **params).fit(X, start + VALUES[:, 0]), X, np.float64)


def test_infinity_is_replaced_before_wild_values_are_clipped():
    X = np.random.RandomState(0).normal(size=(200, 2))
    X[0, 0] = -999
    estimator = small(DNNRegressor, missing_values="impute").fit(X, X[:, 1])
    assert estimator._current().bounds
    assert_agrees(estimator, np.array([[np.inf, 0], [-np.inf, 0], [1e300, 1]]))


def test_a_frame_that_has_been_through_a_csv_file():
    X = worded_frame().join(mixed_frame(5 * N_ROWS).add_suffix(" 2"))
    read = pd.read_csv(io.StringIO(X.to_csv(index=False)))
    y = np.resize(LABELS, len(X))
    for training in (X, read):
        estimator = small(DNNClassifier, text_features=None, max_iter=1).fit(training, y)
        for new in (X, read, read[:1], pl.from_pandas(read)):
            assert_agrees(estimator, new)


def test_text_is_tidied_as_predict_tidies_it():
    def frame(soils, codes, prices, days):
        columns = {"soil": soils, "code": codes, "price": prices, "day": days}
        return pd.DataFrame({name: x * (N_ROWS // len(x)) for name, x in columns.items()})

    X = frame(["clay", "a\0b", None], ["01", "02", "30", None], ["$1,200", "$3"], ["25/03/2024"])
    X["day"] = [f"{day + 1}/03/2024" for day in ROWS]
    new = frame(["cLay  ", "a\0b", "new", "?"], ["1", "77", "B2", "n/a"], ["$7"], ["01/04/2024"])
    assert_agrees(small(DNNRegressor).fit(X, VALUES), new)


def test_x_is_refused_where_predict_refuses_it():
    for X in (mixed_frame(), pd.DataFrame(samples(2), columns=["a", "b"])):
        estimator = small(DNNClassifier).fit(X, LABELS)
        with pytest.raises(ValueError, match="feature names should match"):
            onnx_inputs(estimator, X.iloc[:, ::-1])
    estimator.set_params(missing_values="error").fit(X, LABELS)
    with pytest.raises(ValueError, match=r"NaN.*'b'"):
        onnx_inputs(estimator, X.assign(b=np.nan))


def test_sparse_rows_and_lists():
    X = np.maximum(samples(3), 0).astype(float)
    estimator = small(DNNClassifier).fit(sparse.csr_matrix(X), LABELS)
    assert_agrees(estimator, sparse.csr_array(X))
    assert_agrees(estimator, X.tolist())


def test_a_timm_body_takes_bytes_or_fractions(tmp_path):
    X = np.random.RandomState(0).randint(0, 256, (N_ROWS, 9, 8, 3), np.uint8)
    estimator = CNNClassifier(pretrained=write_resnet(tmp_path), freeze="all", **TRAINING)
    session = open_session(to_onnx(estimator.fit(X, LABELS)))
    for pixels in (X, X / 255):
        _, found = session.run(None, {"X": pixels.astype(np.float32)})
        assert_allclose(found, estimator.predict_proba(X), atol=1e-5)
    X[0] %= 2  # only its dtype shows that it is nearly black
    assert_agrees(estimator, X)
    assert_agrees(make_pipeline(FrozenEstimator(estimator), Ridge()).fit(X, LABELS), X, atol=1e-4)


def signals(lengths, *channels):
    random = np.random.RandomState(0)
    return [random.normal(size=(length, *channels)) for length in lengths]


BRANCHES = [
    Concatenate([[Conv(2, 3)], [Differences(), Conv(2, 4, dilation=2)]]),
    Concatenate([[Conv(3, 3, strides=2)], [Pool("max")]]),
    Activation("tanh"),
    Residual([Conv(7, 3)]),
    GlobalPool("max"),
]


@pytest.mark.parametrize(
    "params",
    [
        {"head": "gap", "activation": "maxout", "average_flips": True, "n_networks": 2},
        {"head": "gap", "padding": "valid", "pooling": "average", "batch_norm": True},
        {"head": "gap", "strides": 2, "pooling": "l2", "multiscale": True},
        {"layers": BRANCHES},
    ],
    ids=["flips", "valid", "strides", "branches"],
)
def test_unequal_signals_of_any_length(params):
    X = signals(16 + 2 * (ROWS % 5), 2)
    make = CNNRegressor.textbook if "layers" in params else lambda **x: small(CNNRegressor, **x)
    estimator = make(**TRAINING | params).fit(X, VALUES)
    for lengths in ([1, 2, 5], [19, 20, 21, 90], [33]):
        assert_agrees(estimator, signals(lengths, 2))


@pytest.mark.parametrize(
    "arrange", [lambda x: x[:, 0], np.transpose], ids=["flat", "channels first"]
)
def test_other_layouts_of_unequal_signals(arrange):
    X, new = ([arrange(x) for x in signals(lengths, 2)] for lengths in (16 + ROWS, [9, 50]))
    estimator = CNNClassifier(max_iter=1, filters=(3, 4), random_state=0, early_stopping=False)
    assert_agrees(estimator.fit(X, LABELS), new)
    assert_agrees(make_pipeline(FrozenEstimator(estimator), Ridge()).fit(X, LABELS), new)


def test_a_length_that_the_model_cannot_take_is_refused():
    estimator = small(CNNRegressor, head="gap", conv_dims=1).fit(samples(16, 2), VALUES)
    with pytest.raises(ValueError, match="length 20, but an exported model takes only 16"):
        onnx_inputs(estimator, signals([16, 20], 2))
    X = signals(16 + ROWS, 2)
    estimator.set_params(transform_layer="convolution_0").fit(X, VALUES)
    with pytest.raises(ValueError, match="transform_layer"):
        to_onnx(make_pipeline(FrozenEstimator(estimator), Ridge()).fit(X, LABELS), X[:1])
