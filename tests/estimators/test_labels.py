"""Labels as people hold them, and several labels a row."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import DataConversionWarning

from skdnn import CNNClassifier, DNNClassifier
from tests.estimators.common import all_weights, data, small, with_value

X, y = data(n_classes=2)
WORDS = np.array(["no", "yes"])[y]
LABELS = {
    "strings": (WORDS, "U"),
    "list of strings": (WORDS.tolist(), "U"),
    "object strings": (WORDS.astype(object), "O"),
    "object ints": (y.astype(object), "i"),
    "bool": (y > 0, "b"),
    "minus one and seven": (8 * y - 1, "i"),
    "int8": (y.astype(np.int8), "i"),
    "huge uint64": (y.astype(np.uint64) + np.uint64(2**63), "u"),
    "whole floats": (y * 2.0, "f"),
    "categorical strings": (pd.Series(WORDS, dtype="category"), "O"),
    "categorical ints": (pd.Categorical(y, categories=[5, 1, 0]), "i"),
    "nullable ints": (pd.Series(y, dtype="Int64"), "i"),
    "nullable bool": (pd.Series(y > 0, dtype="boolean"), "b"),
    "shuffled index": (pd.Series(y, index=np.arange(len(y))[::-1]), "i"),
    "polars": (pl.Series(WORDS).cast(pl.Categorical), "O"),
}


@pytest.mark.parametrize("scoring", ["loss", None])
@pytest.mark.parametrize("name", LABELS)
def test_early_stopping_takes_any_labels_and_predict_returns_their_kind(name, scoring):
    labels, kind = LABELS[name]
    model = small(early_stopping=True, scoring=scoring).fit(X, labels)
    numbered = small(early_stopping=True, scoring=scoring).fit(X, y)
    assert model.predict(X).dtype.kind == kind
    assert model.predict(X).tolist() == np.unique(np.asarray(labels))[numbered.predict(X)].tolist()
    assert model.validation_scores_ == numbered.validation_scores_


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "requires y"),
        (1, "y must be an array"),
        (y[:5], "inconsistent numbers of samples: 60 and 5"),
        (y * 0, "1 class"),
        (X[:, 0], "continuous"),
        (with_value(y * 1.0, 3, np.nan), "y contains NaN"),
        (with_value(y * 1.0, 3, np.inf), "y contains infinity"),
        (["a", np.nan] * 30, "y contains NaN"),
        (["a", None] * 30, "y contains NaN or None"),
        (pd.Series([1, None] * 30, dtype="Int64"), "y contains NaN"),
        (pd.Series(["a", None] * 30, dtype="string"), "y contains NaN"),
        (np.ma.array(y, mask=y == 0), "masked"),
        (["a", 1] * 30, "mixes strings"),
        (np.c_[y, y + 1], "MultiOutputClassifier"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        small().fit(X, labels)


def test_a_column_of_labels_is_flattened_with_a_warning():
    with pytest.warns(DataConversionWarning):
        model = small().fit(X, y[:, None])
    assert_array_equal(all_weights(model), all_weights(small().fit(X, y)))


def test_rows_sorted_by_class_train_as_well_as_shuffled_rows():
    X, y = data(n_rows=1500)
    order = y.argsort()
    as_sorted = small(max_iter=5, early_stopping=True).fit(X[order], y[order])
    shuffled = small(max_iter=5, early_stopping=True).fit(X, y)
    assert as_sorted.score(X, y) > max(0.9, shuffled.score(X, y) - 0.03)


@pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])
@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_each_label_of_a_multilabel_target_has_its_own_probability(kind, loss):
    X, _ = data(kind, n_rows=200, shape=(4,))
    Y = (X[:, :3] > 0).astype(int)
    model = small(kind, loss=loss, max_iter=40, hidden_layer_sizes=24, early_stopping=True)
    probabilities = model.fit(X, Y).predict_proba(X)
    assert (model.n_outputs_, model.out_activation_) == (3, "logistic")
    assert_allclose(probabilities, expit(model.decision_function(X)))
    assert_allclose(model.predict_log_proba(X), np.log(probabilities), atol=1e-12)
    assert_array_equal(model.predict(X), probabilities > 0.5)
    assert (model.predict(X) == Y).mean() > 0.85


@pytest.mark.parametrize("holder", [sparse.csr_matrix, pd.DataFrame, np.ndarray.tolist])
def test_multilabel_targets_in_other_containers(holder):
    Y = X[:, :3] > 0
    assert_array_equal(all_weights(small().fit(X, holder(Y))), all_weights(small().fit(X, Y * 1)))


def test_multilabel_streams_need_no_classes_but_keep_their_width():
    Y = X[:, :3] > 0
    model = small().partial_fit(X, Y).partial_fit(X, Y, classes=[0, 1, 2])
    with pytest.raises(ValueError, match="3 labels for each row"):
        model.partial_fit(X, Y[:, :2])
