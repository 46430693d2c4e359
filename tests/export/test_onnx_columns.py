"""A model of mixed columns has an input for each, and ONNX Runtime encodes them as we do."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from skdnn import DNNClassifier, DNNRegressor, to_onnx
from skdnn._io.onnx import feeds
from skdnn._io.onnx.encodings import add_encoder
from skdnn._io.onnx.tables import add_column_inputs
from skdnn._io.onnx.writer import Writer
from tests.data.common import learn
from tests.export.networks import LABELS, N_ROWS, VALUES, mixed_frame, samples, small
from tests.export.runtime import assert_agrees, feed, input_types, open_session, run


def assert_encodes(training, new=None, listed="from_dtype"):
    """The graph of the encoder alone gives its matrix, which is returned."""
    training = pd.DataFrame({"a": training})
    new = training if new is None else pd.DataFrame({"a": new})
    encoder = learn(training, listed, np.arange(len(training)) % 3)
    expected, writer = encoder.encode(new), Writer()
    feeds.give_to_encoder(fields := add_column_inputs(writer, ["a"], ()), encoder)
    x = add_encoder(writer, fields, encoder)
    writer.add_output("matrix", x, expected.shape[1:], np.float64)
    session = open_session(writer.to_model("encoder"))
    for inputs in (feed(session, new), feeds.feed([fields[0].tensor], new)):
        assert_allclose(session.run(None, inputs)[0], expected, rtol=1e-14, atol=1e-9)
    return expected


def test_each_column_has_an_input_of_its_own_type():
    X = mixed_frame()
    estimator = small(DNNClassifier).fit(X, LABELS)
    model = to_onnx(estimator)
    types = [np.float32] * 3 + [object] * 3 + [np.float64] * 3
    assert list(input_types(model).items()) == list(zip(X, types, strict=True))
    assert {tuple(x.shape) for x in open_session(model).get_inputs()} == {("n_samples", 1)}
    assert model == to_onnx(estimator, X[:1])


def test_new_values_and_gaps_where_training_had_none():
    estimator = small(DNNClassifier).fit(mixed_frame(200).dropna()[:N_ROWS], LABELS)
    X = mixed_frame(40)
    X.loc[0, "town"] = X.loc[0, "colour"] = "unseen"
    assert_agrees(estimator, X)


def test_model_fitted_on_polars():
    X = mixed_frame().drop(columns="code")
    estimator = small(DNNRegressor).fit(pl.from_pandas(X), VALUES)
    assert_agrees(estimator, X)


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ([3, 7, 2**62 + 1], [2**62 + 1, 2**62, 3]),
        ([3, 7, 9], [3.0, np.nan, 7.0, 7.5]),
        ([3.0, np.nan, 1e20], [3, 4, 10**20]),
        ([0.1, 0.25, -3.3], np.float32([0.1, -3.3, 0.2])),
        (np.float32([0.1, 0.25, -3.3]), [0.1, -3.3, 0.2]),
        ([True, False, None], [False, True]),
        (["007", "1.1", "1.10"], ["007", "7", "1.10", "1.1"]),
        (["None", "a", None], ["None", None, "", "a"]),
        (["名", "a b", "a\tb"], ["名", "a b", "a\tb", "A B", "a b ", "N/A"]),
        (pd.to_datetime(["2020-01-01", "2021-03-04", None]), None),
    ],
    ids=str,
)
def test_category_is_known_by_its_value(training, new):
    matrix = assert_encodes(pd.Series(training).repeat(5), new, listed=["a"])
    assert len(np.unique(matrix, axis=0)) > 1


def test_every_usual_spelling_of_a_gap():
    X = pd.DataFrame({"a": ["x", "y", None] * 8})
    estimator = small(DNNRegressor).fit(X, VALUES)
    gaps = np.array([[""], [None], [np.nan], [pd.NA], [pd.NaT]], dtype=object)
    (found,) = open_session(to_onnx(estimator)).run(None, {"a": gaps})
    assert_allclose(found, np.repeat(estimator.predict(X[2:3]), len(gaps), axis=0), atol=1e-5)


def test_many_levels_make_no_more_nodes():
    def export(n_levels):
        X = pd.DataFrame({"a": [f"level {row % n_levels}" for row in range(5 * n_levels)]})
        y = np.random.RandomState(0).normal(size=len(X))
        estimator = small(DNNRegressor, hidden_layer_sizes=(), max_iter=1, batch_size=1000)
        assert_agrees(estimator.fit(X, y), X[::37])
        return to_onnx(estimator)

    few, many = export(100), export(20_000)
    assert len(many.graph.node) == len(few.graph.node)
    assert many.ByteSize() < 40 * 20_000


def test_dates_through_leap_years_and_before_1970():
    days = np.arange("1895-01-01", "2105-01-01", dtype="datetime64[D]").astype("datetime64[s]")
    dates = days + np.resize([0, 1, 43_200, 86_399], len(days))
    dates[5] = "NaT"
    assert assert_encodes(dates).shape[1] == 5


def test_dates_keep_their_milliseconds():
    dates = pd.date_range("2024-05-05 12:00", periods=N_ROWS, freq="50ms")
    assert len(np.unique(assert_encodes(dates)[:, 0])) == N_ROWS


def test_zoned_dates_are_read_on_their_wall_clock():
    X = pd.DataFrame(
        {"a": pd.date_range("2024-03-30", periods=N_ROWS, freq="5h", tz="Europe/Paris")}
    )
    estimator = small(DNNRegressor).fit(X, VALUES)
    assert_agrees(estimator, X)
    assert "Europe/Paris" in to_onnx(estimator).graph.input[0].doc_string


def test_digits_that_are_read_both_ways():
    codes = pd.Series([f"{k % 12:03}" for k in range(120)])
    matrix = assert_encodes(codes, ["007", "7", "345", None, "N/A"])
    assert_allclose(matrix[:, 0], [7, 7, 345, np.nan, np.nan])


def test_an_identifier_a_stream_s_late_levels_and_infinity():
    ids = np.arange(600) // 6
    X = pd.DataFrame({"id": [f"c{k}" for k in ids], "x": np.random.RandomState(0).rand(600)})
    estimator = small(DNNRegressor).fit(X, np.sin(ids * 9.0))
    assert "id:known" in estimator.encoded_feature_names_
    assert_agrees(estimator, pd.DataFrame({"id": ["c1", "new", "c2"], "x": [0, np.inf, -np.inf]}))
    stream, X = small(DNNRegressor), X[:N_ROWS]
    for part in (X.assign(id="a", x=np.nan), X):
        stream.partial_fit(part, VALUES)
    assert_agrees(stream, X)


def test_a_vector_is_one_wide_input():
    X = pd.DataFrame({"v": list(samples(3))})
    estimator = small(DNNRegressor).fit(X, VALUES)
    (found,) = open_session(to_onnx(estimator)).run(None, {"v": samples(3)})
    assert_allclose(found, estimator.predict(X), atol=1e-5)


def test_free_text_is_refused_by_name():
    X = pd.DataFrame({"review": [f"{['good', 'bad'][k % 2]} film number {k}" for k in range(99)]})
    with pytest.raises(ValueError, match=r"Column 'review'.*text_features=None"):
        to_onnx(small(DNNClassifier).fit(X, np.arange(99) % 2))


def test_columns_that_yield_nothing():
    X = pd.DataFrame({"id": [f"row{row}" for row in range(N_ROWS)], "same": "a"})
    estimator = small(DNNRegressor).fit(X, VALUES)
    assert_allclose(run(estimator, X)["variable"], estimator.predict(X), atol=1e-5)
    X["x"] = samples()
    assert_agrees(estimator.fit(X, VALUES), X)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["a b", "a_b", "prix (€)/m²", "X"], None),
        (["constant_0", "Cast_0", "Cast_0_", "LabelEncoder_0"], None),
        (
            ["label", "label_", "probabilities", "variable"],
            "label__ label_ probabilities_ variable",
        ),
        (["", "x0", "a\0b", "a_b"], "x0_ x0 a_b_ a_b"),
        ([7, 0, 1, 2], "x0 x1 x2 x3"),
    ],
    ids=ascii,
)
def test_names_never_collide(labels, names):
    X = mixed_frame()[["size", "colour", "town", "count"]].set_axis(labels, axis=1)
    estimator = small(DNNClassifier).fit(X, LABELS)
    assert list(input_types(to_onnx(estimator))) == (names.split() if names else labels)
    assert_agrees(estimator, X)


def test_regressor_keeps_the_name_of_its_output():
    X = mixed_frame()[["size", "colour"]].set_axis(["variable", "label"], axis=1)
    estimator = small(DNNRegressor).fit(X, VALUES)
    assert list(input_types(to_onnx(estimator))) == ["variable_", "label"]
    assert_agrees(estimator, X)


def test_array_with_listed_categories():
    X = np.c_[samples(), LABELS].astype(np.float32)
    estimator = small(DNNRegressor, categorical_features=[1]).fit(X, VALUES)
    assert input_types(to_onnx(estimator)) == {"x0": np.float32, "x1": object}
    assert_agrees(estimator, X)


def test_numbers_alone_keep_one_input_in_any_container():
    X = pd.DataFrame(samples(2), columns=["a", "b"]).astype(object)
    estimator = small(DNNClassifier).fit(X, LABELS)
    assert list(input_types(to_onnx(estimator))) == ["X"]
    assert_agrees(estimator, X)
