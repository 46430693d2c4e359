import pickle
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils import Bunch

from skdnn import CNNRegressor, DNNClassifier, DNNRegressor
from skdnn.inspection import _game, _shapley, contributions
from tests.estimators.common import data, messy_frame, plain, small, strict, with_value

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def few_evaluations(monkeypatch):
    monkeypatch.setattr(_shapley, "NARROW_EVALUATIONS", 512)
    monkeypatch.setattr(_shapley, "EVALUATIONS", 512)


def output(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def brute_force(model, X, background):
    """The definition for the first row, through the public methods alone."""
    n, n_rows = X.shape[1], len(background)
    members = np.array(list(product([False, True], repeat=n)))
    sources = np.where(members[:, None], 0, 1 + np.arange(n_rows)[:, None]).reshape(-1, n)
    if isinstance(X, pd.DataFrame):
        both = pd.concat([X[:1], background])
        mixed = pd.DataFrame({x: both[x].array[sources[:, j]] for j, x in enumerate(X)})
    else:
        mixed = np.take_along_axis(np.r_[X[:1], background], sources, axis=0)
    outputs = output(model, mixed)
    worths = outputs.reshape(len(members), n_rows, *outputs.shape[1:]).mean(axis=1)
    shares = [
        [1 / comb(n - 1, sum(own) - 1) if x else -1 / comb(n - 1, sum(own)) for x in own]
        for own in members
    ]
    return np.transpose(shares) @ worths / n


def error(values, exact):
    return np.linalg.norm(values - exact) / np.linalg.norm(exact)


def assert_adds_up(result, model, X, background):
    assert_allclose(result.base_value + result.values.sum(axis=1), output(model, X), atol=1e-5)
    assert_allclose(result.base_value, output(model, background).mean(axis=0), atol=1e-5)


def every_kind(n_rows=200):
    frame, y = messy_frame("pandas", DNNRegressor, n_rows)
    rng = np.random.default_rng(1)
    words = rng.choice(["late", "broken", "fine", "quick", "box", "lid", "red", "old"], (n_rows, 6))
    vectors = rng.normal(size=(n_rows, 3))
    others = {"note": list(map(" ".join, words)), "vector": list(vectors), "unused": "same"}
    y = y + (words == "broken").sum(axis=1) + vectors[:, 0]
    return frame[["size", "town", "joined"]].assign(**others), y


@pytest.fixture(scope="module")
def curved():
    """A model with strong interactions among three columns, and its rows."""
    X = np.random.default_rng(0).normal(size=(9000, 6))
    y = X[:, 0] * X[:, 1] + 2 * np.tanh(2 * X[:, 1:4]).prod(axis=1) + X[:, 4]
    model = plain(DNNRegressor, hidden_layer_sizes=(24, 24), batch_size=64, max_iter=8)
    assert model.fit(X, y).score(X, y) > 0.9
    return model, X


def test_every_kind_of_column_gets_its_exact_value():
    X, y = every_kind()
    model = small(DNNRegressor, text_features=["note"], linear_trend=True).fit(X, y)
    assert {"number", "category", "date", "text", "vector"} <= {
        kind for kinds in model.column_kinds_.values() for kind in kinds
    }
    result = contributions(model, X[:2], X[2:12])
    assert_allclose(result.values[0], brute_force(model, X, X[2:12]), atol=1e-5)
    assert result.values[:, :-1].all() and not result.values[:, -1].any()
    assert result.feature_names.tolist() == list(X)


@pytest.mark.parametrize("n_background", [2000, 9000], ids=["all rows", "a sample"])
def test_sampled_values_are_near_the_exact_ones(curved, n_background):
    model, X = curved
    rows, background = X[3:5], X[:n_background]
    exact = [brute_force(model, rows[i:], background) for i in range(2)]
    result = contributions(model, rows, background, random_state=0)
    assert 1e-4 < error(result.values, exact) < 0.05
    assert_adds_up(result, model, rows, background)


def test_a_few_wild_background_rows_are_charged_to_their_column(few_evaluations):
    X, y = data(DNNRegressor, 5000, shape=(40,))
    model = plain(DNNRegressor, hidden_layer_sizes=()).fit(X[:500], y[:500])
    background = with_value(X, np.s_[:2, 1], 3000)
    slopes = model.predict(np.eye(40)) - model.predict(np.zeros((1, 40)))
    result = contributions(model, X[:5], background, random_state=0)
    assert error(result.values, slopes * (X[:5] - background.mean(axis=0))) < 0.1


@pytest.mark.parametrize(
    ("kind", "params", "target", "names"),
    [
        (DNNClassifier, {}, lambda y: np.where(y > 0, "yes", "no"), ["yes"]),
        (DNNClassifier, {}, lambda y: np.digitize(y, [-1, 1]) + 5, [5, 6, 7]),
        (DNNClassifier, {}, lambda y: np.c_[y > 0, y > 1], [0, 1]),
        (DNNRegressor, {"loss": "poisson"}, lambda y: np.exp(y).round(), [0]),
        (DNNRegressor, {"loss": "quantile", "quantile": [0.1, 0.9]}, lambda y: y, [0.1, 0.9]),
        (DNNRegressor, {}, lambda y: np.c_[y, 5 - y], [0, 1]),
    ],
)
def test_values_add_up_to_each_kind_of_output(kind, params, target, names, few_evaluations):
    X, y = data(DNNRegressor, 300)
    model = small(kind, **params).fit(X, target(y))
    for background in X[:5], X[:80], X:
        result = contributions(model, X[:3], background, random_state=0)
        assert result.values.shape == (3, 4, len(names))[: 2 + (len(names) > 1)]
        assert result.output_names.tolist() == names
        assert_adds_up(result, model, X[:3], background)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_libraries_agree_and_an_unused_column_gets_zero(library, in_pipeline, few_evaluations):
    X, y = messy_frame("pandas", DNNRegressor)
    X["serial"] = [f"S-{number:05}" for number in range(len(X))]
    model = small(DNNRegressor)
    model = (make_pipeline(FunctionTransformer(), model) if in_pipeline else model).fit(X, y)
    module = pytest.importorskip(library)
    convert = {"pandas": pd.DataFrame, "polars": getattr(module, "from_pandas", None)}
    other = convert.get(library, getattr(module, "table", None))(X)
    result = contributions(model, other[:3], other, random_state=0)
    assert_allclose(result.values, contributions(model, X[:3], X, random_state=0).values)
    assert_adds_up(result, model, X[:3], X)
    assert result.values[:, 0].all() and not result.values[:, -1].any()


def test_a_seed_fixes_a_row_whatever_is_beside_it(curved, few_evaluations):
    model, X = curved
    values = contributions(model, X[:3], X, random_state=0).values
    assert_array_equal(
        contributions(model, X[2:3].tolist(), X, random_state=0).values[0], values[2]
    )
    assert (contributions(model, X[:3], X, random_state=1).values != values).all()


def test_small_slabs_change_nothing(curved, few_evaluations, monkeypatch):
    model, X = curved
    expected = contributions(model, X[:1], X[:40], random_state=0).values
    monkeypatch.setattr(_game, "SLAB_VALUES", 50)
    monkeypatch.setattr(_shapley, "SLAB_VALUES", 100)
    assert_allclose(contributions(model, X[:1], X[:40], random_state=0).values, expected)


def test_sparse_rows_get_the_values_of_dense_ones():
    X, y = data(DNNRegressor, shape=(12,))
    X[abs(X) < 1] = 0
    rows = sparse.csr_array(X)
    model = small(DNNRegressor, max_iter=20).fit(rows, y)
    for n_background in 3, 8:  # exact, and sampled
        values = contributions(model, rows[:1], rows[1 : 1 + n_background].tocoo(), random_state=0)
        assert error(values.values[0], brute_force(model, X, X[1 : 1 + n_background])) < 0.02


def test_a_wide_sparse_table_costs_only_its_entries(few_evaluations):
    rng = np.random.default_rng(0)
    entries = np.ones(1000), (np.arange(1000) // 5, rng.integers(200_000, size=1000))
    X = sparse.csr_matrix(entries, (200, 200_000))
    model = small(DNNRegressor).fit(X, rng.normal(size=200))
    result = contributions(model, X[:2], X, random_state=0)
    assert_adds_up(result, model, X[:2], X)
    assert result.values[X[:2].nonzero()].all()
    assert not result.values[:, X.getnnz(axis=0) == 0].any()


@pytest.mark.parametrize("container", ["default", "pandas"])
def test_a_searched_pipeline_is_explained_in_its_own_columns(container):
    X, y = every_kind()
    X = X.assign(size=X["size"].fillna(0), other=y[::-1]).drop(columns=["vector", "unused"])
    seen = []

    def lengths(notes):
        seen.append(len(notes))
        return notes.str.len().to_frame()

    columns = make_column_transformer(
        (make_pipeline(StandardScaler(), PCA()), ["size", "other"]),
        (OneHotEncoder(sparse_output=False, handle_unknown="ignore"), [1]),
        (FunctionTransformer(lengths), "note"),
        *[(TfidfVectorizer(), "note")] * (container == "default"),
    )
    if container == "pandas":
        columns.set_output(transform="pandas")
    pipeline = make_pipeline(columns, "passthrough", make_pipeline(small(DNNRegressor)))
    model = GridSearchCV(pipeline, {}, cv=2).fit(X, y)
    seen.clear()
    result = contributions(model, X[:2], X[2:12])
    assert sum(seen) < 20  # and not once for each mixture
    assert_allclose(result.values[0], brute_force(model, X, X[2:12]), atol=1e-5)
    assert result.feature_names.tolist() == list(X) and not result.values[:, 2].any()


def test_the_result_is_a_bunch_whose_values_are_not_a_method(curved):
    model, X = curved
    result = pickle.loads(pickle.dumps(contributions(model, X[:1], X[1:3])))
    assert isinstance(result, Bunch) and result.values is result["values"]
    assert result.feature_names[5] == "x5"


def test_bad_input_is_named():
    X, y = data(DNNRegressor)
    X = pd.DataFrame(X, columns=list("abcd"))
    model = strict(DNNRegressor).fit(X, y)
    pipeline = make_pipeline(StandardScaler(), strict(DNNRegressor)).fit(X, y)
    centred = make_pipeline(FunctionTransformer(lambda x: x - x.mean()), small(DNNRegressor))
    images, _ = data(CNNRegressor)
    for estimator, rows, background, kind, message in [
        (model, X.iloc[0], X, ValueError, r"X must be a table .* such as X\[:1\]"),
        (model, X, None, ValueError, "background must be a table"),
        (model, X, X[:0], ValueError, "background is empty"),
        (model, X, X[list("abdc")], ValueError, "In background: The feature names"),
        (model, X, X.assign(c=np.nan), ValueError, "background contains NaN, in column 'c'"),
        (model, X.assign(c=np.inf), X, ValueError, "X contains infinity"),
        (pipeline, X, X[list("abc")], ValueError, "background must have the columns of X"),
        (pipeline, X, X.to_numpy(), TypeError, "one library; got pandas and numpy"),
        (pipeline, X, X.assign(c=np.nan), ValueError, "background contains NaN"),
        (centred.fit(X, y), X[:2], X, ValueError, "may read other rows"),
        (small(DNNRegressor), X, X, NotFittedError, "not fitted"),
        (Ridge().fit(X, y), X, X, TypeError, "got Ridge"),
        (small(CNNRegressor).fit(images, y), images, images, TypeError, "need a DNN"),
    ]:
        with pytest.raises(kind, match=message):
            contributions(estimator, rows, background)
