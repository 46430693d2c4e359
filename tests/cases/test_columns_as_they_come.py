"""A frame as a file's reader leaves it is learnt as well as a tidy one."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn import DNNClassifier, DNNRegressor
from tests.cases.common import network
from tests.data.common import reviews
from tests.estimators.common import small

pytestmark = pytest.mark.filterwarnings("error")


def regressor(**params):
    return network(DNNRegressor, **{"n_networks": 2} | params)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_an_unseen_value_is_neither_of_two_levels(rng):
    X = pd.DataFrame({"smoker": rng.choice(["no", "yes"], 400, p=[0.8, 0.2]), "x": rng.random(400)})
    model = regressor().fit(X, 100.0 * (X.smoker == "yes") + X.x)
    later = pd.DataFrame({"smoker": ["No", "YES ", None, "unknown", "ex"], "x": 0.0})
    assert_allclose(model.predict(later), [0, 100, 20, 20, 20], atol=8)


def test_case_and_padding_change_nothing(rng):
    X = pd.DataFrame({"city": rng.choice(["Paris", "Oslo", "Rome"], 200), "x": rng.random(200)})
    y = X.city.str.len() + X.x
    expected = small(DNNRegressor).fit(X, y).predict(X)
    untidy = X.assign(city=X.city.mask(X.index % 12 == 0, X.city + " "))
    found = small(DNNRegressor).fit(untidy, y).predict(X.assign(city=X.city.str.upper()))
    assert_array_equal(found, expected)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%b %d, %Y %I:%M %p"])
def test_dates_as_text_give_the_model_of_dates(form):
    X = pd.DataFrame({"when": pd.date_range("2023", periods=200, freq="41h")})
    y, text = X.when.dt.hour + X.when.dt.day, X.assign(when=X.when.dt.strftime(form))
    model = pickle.loads(pickle.dumps(small(DNNRegressor).fit(text, y)))
    assert model.column_kinds_ == {"when": ("date",)}
    assert_array_equal(model.predict(text[:3]), small(DNNRegressor).fit(X, y).predict(X[:3]))


@pytest.mark.parametrize("stray", ["?", "#DIV/0!", "ask Bob"])
@pytest.mark.parametrize("write", [str, "{} kg".format, lambda x: str(x).replace(".", ",")])
def test_numbers_as_text_give_the_model_of_numbers(write, stray, rng):
    X = pd.DataFrame({"weight": [np.nan, *rng.uniform(0, 900, 179).round(1)], "x": rng.random(180)})
    text, y = X.assign(weight=[stray, *map(write, X.weight[1:])]), rng.random(180)
    found, expected = (small(DNNRegressor).fit(x, y).predict(x) for x in (text, X))
    assert_array_equal(found, expected)


@pytest.mark.parametrize("is_code", [False, True])
def test_digits_are_a_size_or_a_code(is_code, rng):
    values = rng.integers(100 if is_code else 10**5, size=1500)
    X, y = pd.DataFrame({"c": values.astype(str)}), np.sin(values * 9.0) if is_code else values
    model = regressor().fit(X[:1200], y[:1200])
    assert model.score(X[1200:], y[1200:]) > 0.9
    assert model.column_kinds_["c"] == ("number", "category")[: 1 + is_code]


def test_the_same_instants_in_another_zone():
    when = pd.date_range("2023", periods=300, freq="29h", tz="dateutil/America/New_York")
    X, in_utc = pd.DataFrame({"when": when}), pd.DataFrame({"when": when.tz_convert("UTC")})
    model = pickle.loads(pickle.dumps(small(DNNRegressor).fit(X, when.hour)))
    assert_array_equal(model.predict(in_utc), model.predict(X))


@pytest.mark.parametrize("days", [(1, 2, 3), (15,)])
def test_an_effect_on_some_days_of_the_month(days, rng):
    X = pd.DataFrame({"day": pd.date_range("2020", periods=4 * 365)})
    y = 5 * X.day.dt.day.isin(days) + rng.normal(0, 0.2, len(X))
    assert regressor().fit(X[:1095], y[:1095]).score(X[1095:], y[1095:]) > 0.85


@pytest.mark.parametrize("call", ["partial_fit", "fit"])
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (np.nan, lambda k: 1000 + 10.0 * k),
        (np.nan, lambda k: np.array(["a", "b", "c"])[k]),
        (None, lambda k: np.array(["2024-01-01", "2024-01-02", "2024-01-03"])[k]),
        ("a", lambda k: np.array(["a", "b", "c"])[k]),
        (pd.Timestamp("2024"), lambda k: pd.Timestamp("2024") + pd.to_timedelta(k, "D")),
    ],
    ids=["numbers", "levels", "dates", "more levels", "more dates"],
)
def test_a_column_that_was_dull_in_the_first_part(first, later, call, rng):
    model = regressor(n_networks=1, warm_start=call == "fit", max_iter=3)
    for part in range(12):
        k, x = rng.integers(3, size=400) * (part > 0), rng.normal(size=400)
        X, y = pd.DataFrame({"c": later(k) if part else first, "x": x}), x + 3 * (k == 1)
        getattr(model, call)(X, y)
    assert pickle.loads(pickle.dumps(model)).score(X, y) > 0.9


def test_a_stream_that_is_sorted_by_its_category_learns_each_level(rng):
    model, levels = regressor(n_networks=1), np.repeat(np.arange(6), 50)
    X, y = pd.DataFrame({"c": [f"k{k}" for k in levels]}), np.sin(2.0 * levels)
    for start in range(0, 300, 100):
        model.partial_fit(X[start : start + 100], y[start : start + 100])
    for _ in range(30):
        model.partial_fit(X, y)
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("container", [pa.RecordBatch.from_pydict, pa.table, pl.DataFrame])
@pytest.mark.parametrize("second", [[3.0, None, 5.0, 1.0], ["u", "v", "u", None]])
def test_swapped_columns_are_refused(container, second):
    columns, y = {"a": [1.0, 2.0, 3.0, 4.0], "b": second}, np.arange(4.0)
    model = small(DNNRegressor).fit(container(columns), y)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert_array_equal(model.predict(container(columns)), model.predict(pd.DataFrame(columns)))
    with pytest.raises(ValueError, match="same order"):
        model.predict(container(dict(reversed(columns.items()))))


@pytest.mark.parametrize("scaling", ["robust", "standard"])
@pytest.mark.parametrize("container", [np.float32, lambda X: pd.DataFrame(X).assign(c="a")])
def test_infinity_is_an_extreme_value(container, scaling, rng):
    X = rng.uniform(-1, 1, (600, 2))
    X[::10, 0], X[5::50, 0] = np.inf, -np.inf
    y, given = np.tanh(X[:, 0]) + X[:, 1], container(X.copy())
    given = given.rename(columns=str) if hasattr(given, "rename") else given
    assert regressor(scaling=scaling).fit(given, y).score(given, y) > 0.95
    finite = np.isfinite(X[:, 0])
    assert regressor(scaling=scaling).fit(given[finite], y[finite]).score(given, y) > 0.7
    assert_array_equal(np.asarray(given)[::10, 0], np.inf)


@pytest.mark.parametrize("fill", [np.nan, 1.0])
@pytest.mark.parametrize("n_sparse", [1, 2])
def test_pandas_sparse_columns_with_any_fill(fill, n_sparse, rng):
    X = pd.DataFrame(np.where(rng.random((60, 2)) < 0.7, fill, rng.random((60, 2))))
    held = X.astype(dict.fromkeys(range(n_sparse), pd.SparseDtype(float, fill)))
    found, expected = (small(DNNRegressor).fit(x, np.arange(60)).predict(x) for x in (held, X))
    assert_array_equal(found, expected)


@pytest.mark.parametrize("container", [pa.table, pa.RecordBatch.from_pydict, pd.DataFrame])
@pytest.mark.parametrize("first", [[1, 2, 3] * 4, ["u", "v", "w"] * 4])
def test_a_gap_that_is_refused_is_named(container, first):
    whole, gappy = (container({"a": first, "b": [1.0, x] * 6}) for x in (2.0, None))
    model, y = small(DNNRegressor, missing_values="error"), np.arange(12)
    for call in (
        lambda: model.fit(gappy, y),
        lambda: model.fit(whole, y, X_val=gappy, y_val=y),
        lambda: model.fit(whole, y).predict(gappy),
    ):
        with pytest.raises(ValueError, match="contains NaN, in column 'b'"):
            call()


def test_reviews_and_a_vector_are_read_unaided(rng):
    (texts, labels), vectors = reviews(900), rng.normal(size=(900, 5))
    X = pd.DataFrame({"<b>review": texts, "vector": list(vectors), "row": "same"})
    y = 2 * labels + (vectors[:, 3] > 0)
    model = network(DNNClassifier, n_networks=2).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.75
    assert model.column_kinds_ == {"<b>review": ("text",), "vector": ("vector",), "row": ()}
    assert "<td>&lt;b&gt;review</td><td>text</td>" in model._repr_html_()
    assert b"superb" not in pickle.dumps(model)
    again = network(
        DNNClassifier, n_networks=2, text_features=model.resolved_params_["text_features"]
    )
    assert_array_equal(again.fit(X[:600], y[:600]).predict_proba(X), model.predict_proba(X))
