"""X as people hold it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor
from tests.estimators.common import (
    all_weights,
    automatic,
    data,
    every_estimator,
    outputs,
    small,
    strict,
    with_value,
)

X, y = data()
FRAME = pd.DataFrame(X, columns=list("abcd"))


def unaligned(X):
    result = np.ndarray(X.shape, X.dtype, bytearray(X.nbytes + 1), offset=1)
    result[...] = X
    return result


ARRAYS = {
    "list": np.ndarray.tolist,
    "list of arrays": list,
    "series of arrays": lambda X: pd.Series(list(X)),
    "fortran": np.asfortranarray,
    "gaps": lambda X: X.repeat(2, axis=0).repeat(3, axis=-1)[::2, ..., ::3],
    "negative strides": lambda X: np.flip(np.flip(X).copy()),
    "unaligned": unaligned,
    "masked": np.ma.array,
} | {
    dtype: lambda X, dtype=dtype: X.astype(dtype)
    for dtype in ("uint8", "int8", "float16", "int64", "uint64", ">f8", ">i2", "longdouble", "O")
}
ORDERED = pd.CategoricalDtype(ordered=True)
FRAMES = {
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int32"),
    "mixed": lambda X: pd.DataFrame(X).astype({0: "uint8", 1: ORDERED, 2: "float32"}),
    "polars": pl.DataFrame,
    "numerals": lambda X: X.astype(str),
}


def whole_numbers(kind):
    X, y = data(kind)
    return np.rint(abs(X) * 20), y


def assert_read_alike(kind, held, clean, y):
    model, expected = automatic(kind).fit(held, y), automatic(kind).fit(clean, y)
    assert_array_equal(all_weights(model), all_weights(expected))
    assert_array_equal(outputs(model, held), outputs(expected, clean))


@pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])
@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_gives_the_result_of_a_clean_one(kind, name):
    X, y = whole_numbers(kind)
    assert_read_alike(kind, ARRAYS[name](X), X, y)


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_gives_the_result_of_an_array(name):
    X, y = whole_numbers(DNNClassifier)
    assert_read_alike(DNNClassifier, FRAMES[name](X), X, y)


@every_estimator
def test_bool_gives_the_result_of_zeros_and_ones(kind):
    X, y = data(kind)
    assert_read_alike(kind, X > 0, (X > 0) * 1.0, y)


@every_estimator
def test_a_read_only_memory_map_gives_the_result_of_an_array(kind, tmp_path):
    X, y = data(kind)
    np.save(tmp_path / "X.npy", X)
    assert_read_alike(kind, np.load(tmp_path / "X.npy", mmap_mode="r"), X, y)


@every_estimator
@pytest.mark.parametrize("scaling", ["standard", "robust"])
def test_nothing_given_is_modified(kind, scaling):
    given = (*data(kind), np.linspace(1, 2, 60))
    copies = [array.copy() for array in given]
    small(kind, scaling=scaling).fit(*given).predict(given[0])
    for array, original in zip(given, copies, strict=True):
        assert_array_equal(array, original)


@every_estimator
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("scaling", [None, "standard", "robust"])
def test_values_that_are_not_finite_are_named(kind, value, word, scaling):
    X, y = data(kind)
    spoiled = with_value(X, (7, 1), value)
    model = strict(kind, scaling=scaling)
    for weights in (None, np.arange(60) != 7):
        with pytest.raises(ValueError, match=f"X contains {word}"):
            model.fit(spoiled, y, weights)
    model.fit(X, y)
    for call in (model.predict, model.transform, lambda X: model.partial_fit(X, y)):
        with pytest.raises(ValueError, match=f"X contains {word}"):
            call(spoiled)


@pytest.mark.parametrize("scoring", ["loss", None])
def test_nan_is_found_on_either_side_of_the_split(scoring):
    for row in range(10):
        with pytest.raises(ValueError, match="X contains NaN"):
            model = strict(DNNRegressor, scaling=None, early_stopping=True, scoring=scoring)
            model.fit(with_value(X[:10], row, np.nan), X[:10, 0])


@pytest.mark.parametrize("scaling", [None, "standard"])
def test_values_beyond_float32_are_named(scaling):
    with pytest.raises(ValueError, match="too large for float32"):
        small(scaling=scaling).fit(X * 1e200, y)
    with pytest.raises(ValueError, match="too large for float32"):
        small(scaling=scaling).fit(X, y).predict_proba(X * 1e200)


@pytest.mark.parametrize(
    ("held", "message"),
    [
        (FRAME.assign(town="x"), "Column 'town'.*'x' is not a number.*'from_dtype'"),
        (FRAME.assign(town=pd.Categorical(["x"] * 60)), "Column 'town'.*not a number"),
        (pl.DataFrame({"a": X[:, 0], "town": ["x"] * 60}), "Column 'town'.*not a number"),
        ([*X[1:].tolist(), [1, 2, "three", 4]], "NaN, in column 2"),
        (FRAME.assign(pair=[["a", "b"]] * 60), "Column 'pair'.*is a sequence"),
        ([*X[1:].tolist(), [1]], "differ in shape"),
        (np.ma.array(X, mask=X > 2), "X contains NaN"),
        (X.reshape(60, 2, 2), "use a CNN"),
        (X[:, 0], "Reshape your data"),
        (X[:, :0], "0 feature"),
        (X + 1j, "Complex"),
    ],
)
def test_what_is_no_table_of_numbers_is_named(held, message):
    with pytest.raises(ValueError, match=message):
        strict().fit(held, y)


@pytest.mark.parametrize(
    "held",
    [
        FRAME.assign(town="x"),
        FRAME.assign(day=pd.Timestamp("2020")),
        FRAME.assign(day=pd.Timestamp("2020", tz="UTC")),
        X.astype(int).astype("m8[s]"),
    ],
)
def test_only_a_dense_network_takes_text_and_times(held):
    assert small(max_iter=20).fit(held, y).score(held, y) > 0.5
    with pytest.raises(ValueError, match=r"Column ('town'|'day'|0) of X: .* a CNN takes only"):
        small(CNNClassifier).fit(held, y)


@pytest.mark.parametrize("dtype", [str, bytes, object])
@pytest.mark.parametrize("shape", [(20,), (6, 6), (6, 6, 2)], ids=str)
def test_a_cnn_reads_numerals_of_any_shape(shape, dtype):
    clean, y = data(shape=shape)
    numerals = clean.astype(str).astype(dtype)
    model = small(CNNClassifier).fit(numerals, y)
    assert_array_equal(outputs(model, numerals), outputs(small(CNNClassifier).fit(clean, y), clean))
    with pytest.raises(ValueError, match=r"X: .*'red' is not a number, but a CNN takes only"):
        model.predict(with_value(numerals, 3, "red"))


def test_signals_of_unequal_lengths_may_be_numerals():
    clean, y = data(shape=(20,))
    signals = [row[: 10 + number % 9] for number, row in enumerate(clean)]
    model = small(CNNClassifier, head="gap").fit(signals, y)
    assert_array_equal(outputs(model, [x.astype(str) for x in signals]), outputs(model, signals))


@pytest.mark.parametrize("cut", [0, 1])
def test_a_list_of_masked_samples_keeps_its_masks(cut):
    clean, y = data(shape=(20,))
    signals = [np.ma.masked_greater(row[cut * number % 9 :], 2) for number, row in enumerate(clean)]
    with pytest.raises(ValueError, match="contains NaN"):
        small(CNNClassifier, head="gap").fit(signals, y)


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect"):
        small().fit(pl.DataFrame(X).lazy(), y)


def test_prediction_checks_the_columns():
    with pytest.raises(ValueError, match="3 features, but DNNClassifier is expecting 4"):
        small().fit(X, y).predict(X[:, :3])
    model = small().fit(FRAME, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[list("dcba")])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X)
    assert not hasattr(model.fit(X, y), "feature_names_in_")
