"""What the prediction methods return."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.exceptions import NotFittedError

from skdnn import CNNClassifier
from tests.estimators.common import automatic, data, every_estimator, outputs, plain, small


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_methods_of_a_classifier_agree(n_classes):
    X, y = data(n_classes=n_classes)
    model = small().fit(X, y + 10)
    logits, probabilities = model.decision_function(X), model.predict_proba(X)
    expected = softmax(logits, axis=1) if n_classes > 2 else expit(np.c_[-logits, logits])
    assert logits.shape == ((60, 3) if n_classes > 2 else (60,))
    assert_allclose(probabilities, expected, rtol=1e-14)
    assert_allclose(model.predict_log_proba(X), np.log(expected), rtol=1e-12)
    assert_array_equal(model.predict(X), 10 + probabilities.argmax(axis=1))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_confident_predictions_keep_their_order_and_a_finite_logarithm(n_classes):
    model = plain(hidden_layer_sizes=(), scaling=None).fit(*data(n_classes=n_classes))
    model.coefs_[0][:] = model.intercepts_[0][:] = 0
    model.coefs_[0][0, -1] = 1
    X = np.outer([20, 25, 30, 5000], [1.0, 0, 0, 0])
    assert (np.diff(model.predict_proba(X)[:, -1]) > 0).all()
    assert_allclose(model.predict_log_proba(X)[:, 0], -X[:, 0], rtol=1e-6)
    assert np.isfinite(np.log(model.predict_proba(X.astype(np.float32)))).all()


@every_estimator
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "uint8"])
def test_floats_are_float32_only_for_float32_input(kind, dtype):
    X, y = data(kind)
    model = small(kind).fit(X.astype(np.float32), y)
    methods = ["predict_proba", "predict_log_proba", "decision_function"]
    for name in ["transform", *(methods if hasattr(model, "classes_") else ["predict"])]:
        result = getattr(model, name)(abs(X).astype(dtype))
        assert result.dtype == ("float32" if dtype == "float32" else "float64")


@every_estimator
def test_a_row_gives_the_same_bits_alone_or_in_any_batch(kind):
    X, y = data(kind, n_rows=300)
    model = automatic(kind, max_iter=1).fit(X, y)
    whole = outputs(model, X)
    for size in (1, 7, 97):
        parts = [outputs(model, X[start : start + size]) for start in range(0, 300, size)]
        assert_array_equal(np.concatenate(parts), whole)


@every_estimator
def test_threads_may_predict_with_one_model_at_once(kind):
    X, y = data(kind, n_rows=400)
    model = small(kind).fit(X, y)
    expected, sizes = outputs(model, X), [1, 50, 400] * 40
    model.coefs_ = [array.copy() for array in model.coefs_]  # each thread finds an assignment
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda size: outputs(model, X[-size:]), sizes)
    for size, result in zip(sizes, results, strict=True):
        assert_array_equal(result, expected[-size:])


@pytest.mark.parametrize(
    ("params", "width"),
    [
        ({}, 8),
        ({"head": "gap"}, 4),
        ({"hidden_layer_sizes": ()}, 36),
        ({"activation": "maxout"}, 8),
    ],
)
def test_transform_feeds_the_output_layer(params, width):
    X, y = data(CNNClassifier)
    model = plain(CNNClassifier, dropout=0.3, **params)
    features = model.fit_transform(X, y)
    logits = features @ model.coefs_[-1] + model.intercepts_[-1]
    assert_allclose(logits, model.decision_function(X), atol=1e-5)
    assert model.get_feature_names_out().tolist() == [f"cnnclassifier{i}" for i in range(width)]


@every_estimator
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output(kind, library):
    X, y = data(kind)
    model = small(kind).set_output(transform=library)
    frame = model.fit_transform(X, y)
    assert type(frame).__module__.startswith(library)
    assert list(frame.columns) == model.get_feature_names_out().tolist()
    assert_array_equal(frame.to_numpy(), small(kind).fit_transform(X, y))


def test_set_output_keeps_the_index():
    X, y = data()
    frame = pd.DataFrame(X, index=range(100, 160))
    assert small().set_output(transform="pandas").fit_transform(frame, y).index.equals(frame.index)


@every_estimator
def test_an_unfitted_estimator_says_so(kind):
    for method in (kind().predict, kind().transform):
        with pytest.raises(NotFittedError):
            method(data(kind)[0])
