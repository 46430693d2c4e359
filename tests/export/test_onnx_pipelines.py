"""Whole pipelines and searches give their own predictions in ONNX Runtime."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
)

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor, to_onnx
from tests.export.networks import LABELS, VALUES, mixed_frame, samples, small
from tests.export.runtime import assert_agrees, input_types

WORDS = np.array(["ash", "elm", "oak"])[LABELS]


@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler()],
        [SimpleImputer(), PolynomialFeatures(), PCA(3)],
        [make_pipeline(MinMaxScaler(), make_pipeline(SelectKBest(k=2))), "passthrough", None],
        [FeatureUnion([("a", PCA(2)), ("b", "passthrough")], transformer_weights={"a": 3})],
        [make_column_transformer((PCA(1), slice(2, None)), ("drop", [0]), remainder="passthrough")],
        [KMeans(3, random_state=0)],
        [],
    ],
    ids=["scaler", "chain", "nested", "union", "columns", "clusters", "alone"],
)
def test_arrays(steps):
    X = samples(4)
    pipeline = make_pipeline(*steps, small(DNNClassifier)).fit(X, WORDS)
    assert input_types(to_onnx(pipeline, X[:1].astype(float))) == {"X": np.float32}
    assert_agrees(pipeline, X)


@pytest.mark.parametrize(
    "columns",
    [
        slice("b", "c"),
        slice(None, "b"),
        slice("c", None),
        slice(1, None, 2),
        [-1, 0],
        np.array([True, False, False, True]),
        make_column_selector("[bd]"),
    ],
    ids=["names", "up to", "from", "steps", "negative", "mask", "callable"],
)
def test_any_way_to_select_columns(columns):
    X = pd.DataFrame(samples(4), columns=list("abcd"))
    front = make_column_transformer((StandardScaler(), columns), remainder="passthrough")
    assert_agrees(make_pipeline(front, small(DNNRegressor)).fit(X, VALUES), X)


def test_regressor_inside_a_last_pipeline():
    X, last = samples(4), small(DNNRegressor, loss="quantile", quantile=[0.2, 0.8])
    pipeline = make_pipeline(StandardScaler(), make_pipeline(PCA(2), last))
    assert_agrees(pipeline.fit(X, VALUES[:, 0]), X)


def test_flat_images():
    X, network = samples(36), small(CNNClassifier, input_shape=(6, 6, 1))
    assert_agrees(make_pipeline(MinMaxScaler(), network).fit(X, LABELS), X)


@pytest.mark.parametrize("row", [0, 1, 2], ids=["gap in size", "gap in colour", "gap in town"])
def test_column_transformer(row):
    X = mixed_frame()[["size", "count", "is_new", "colour", "town"]]
    X = X.rename(columns={"size": "size (m²)", "count": "label", "colour": "step_0/input0"})
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["label", "size (m²)"]),
        (OneHotEncoder(handle_unknown="ignore"), ["step_0/input0", "label"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OrdinalEncoder()), ["town"]),
        (StandardScaler(), make_column_selector("no such column")),
        remainder="passthrough",
        sparse_threshold=0,
    )
    pipeline = make_pipeline(columns, small(DNNClassifier)).fit(X, WORDS)
    types = input_types(to_onnx(pipeline, X[row : row + 1]))
    assert list(types) == ["size (m²)", "label_", "is_new", "step_0/input0", "town"]
    assert list(types.values()) == [np.float32] * 3 + [object] * 2
    assert_agrees(pipeline, X[row:])


def test_text_and_dates_pass_through_to_the_network():
    X = mixed_frame()
    columns = make_column_transformer((StandardScaler(), ["count"]), remainder="passthrough")
    pipeline = make_pipeline(columns.set_output(transform="pandas"), small(DNNClassifier))
    assert_agrees(pipeline.fit(X, LABELS), X)
    assert input_types(to_onnx(pipeline, X[:1]))["code"] is object


def test_network_reads_an_earlier_step_s_codes_as_categories():
    X = mixed_frame()[["town", "colour"]].fillna("gap")
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    pipeline = make_pipeline(encoder, small(DNNRegressor, categorical_features=[0, 1]))
    pipeline.fit(X, VALUES)
    X.loc[0, "town"] = "unseen"
    assert_agrees(pipeline, X)


def test_a_frame_gives_an_input_for_each_column_and_an_array_gives_one():
    X = pd.DataFrame(samples(3), columns=["a", "b", "c"])
    columns = make_column_transformer((PCA(1), ["c", "a"]), remainder="passthrough")
    pipeline = make_pipeline(columns, small(DNNRegressor)).fit(X, VALUES)
    assert_agrees(pipeline, X)
    assert to_onnx(pipeline, pl.from_pandas(X[:1])) == to_onnx(pipeline, X[:1])
    assert list(input_types(to_onnx(pipeline, X[:1]))) == ["a", "b", "c"]
    assert list(input_types(to_onnx(pipeline, X[:1].to_numpy()))) == ["X"]


@pytest.mark.parametrize(
    "last", [LogisticRegression(), Ridge(), small(DNNRegressor)], ids=lambda x: type(x).__name__
)
def test_network_as_a_transformer(last):
    X = samples(6, 5, 2)
    network = small(CNNClassifier, n_networks=2, transform_layer="convolution_0").fit(X, LABELS)
    assert_agrees(make_pipeline(FrozenEstimator(network), last).fit(X, LABELS), X)


def test_searches():
    X, grid = samples(3), {"activation": ["tanh", "relu"]}
    search = GridSearchCV(small(DNNClassifier), grid, cv=2).fit(X, WORDS)
    assert to_onnx(search) == to_onnx(search.best_estimator_)
    assert_agrees(make_pipeline(StandardScaler(), search).fit(X, WORDS), X)
    pipeline = make_pipeline(PCA(), small(DNNRegressor))
    search = RandomizedSearchCV(pipeline, {"pca__n_components": [1, 2]}, n_iter=2, cv=2)
    assert_agrees(search.fit(X, VALUES), X)
    with pytest.raises(ValueError, match="refit=False"):
        to_onnx(GridSearchCV(small(DNNClassifier), grid, cv=2, refit=False).fit(X, WORDS))
    with pytest.raises(NotFittedError):
        to_onnx(GridSearchCV(small(DNNClassifier), grid))


def test_mistakes_in_the_call(monkeypatch):
    X = pd.DataFrame(samples(3), columns=["a", "b", "c"])
    pipeline = make_pipeline(StandardScaler(), small(DNNClassifier))
    with pytest.raises(NotFittedError):
        to_onnx(pipeline, X[:1])
    pipeline.fit(X, LABELS)
    with pytest.raises(TypeError, match=r"to_onnx\(pipeline, X\[:1\]\)"):
        to_onnx(pipeline)
    with pytest.raises(TypeError, match="must end in a classifier or a regressor"):
        to_onnx(pipeline[:1], X[:1])
    with pytest.raises(ValueError, match="must have the columns"):
        to_onnx(pipeline, X[["b", "a", "c"]])
    for wrong in (samples(3)[0], samples(4), X[:0]):
        with pytest.raises(ValueError, match="must hold a row"):
            to_onnx(pipeline, wrong)
    pipeline = make_pipeline(PCA(), small(DNNClassifier)).fit(X, LABELS)
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    with pytest.raises(ImportError, match="pip install skl2onnx"):
        to_onnx(pipeline, X[:1])
