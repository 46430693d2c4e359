"""The same table gives the same matrix, whatever holds it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils import check_array

from skdnn._inputs.columns.learning import Wishes, may_need_encoder
from tests.data.common import CONTAINERS, frame, learn, mixed_columns, read

COLUMNS = mixed_columns()
FRAME = pd.DataFrame(COLUMNS)
ENCODER, TRAINING = learn(FRAME), read(FRAME)[1]


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers_agree(container):
    X = CONTAINERS[container](COLUMNS)
    encoder = learn(X)
    assert encoder.names(FRAME.columns) == ENCODER.names(FRAME.columns)
    assert_array_equal(encoder.encode(X), ENCODER.encode(FRAME))
    assert_array_equal(read(X)[1], TRAINING)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("n_rows", [1, 12])
def test_a_few_rows_are_encoded_as_among_many(container, n_rows):
    X = CONTAINERS[container](COLUMNS)
    expected = ENCODER.encode(FRAME)
    for start in range(0, 36, 3):
        rows = slice(start, start + n_rows)
        assert_array_equal(ENCODER.encode(X[rows]), expected[rows])


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_row_of_no_weight_is_as_good_as_absent(container):
    weights = (np.arange(len(FRAME)) % 3).astype(float)
    targets = np.arange(len(FRAME)) % 4
    kept = weights > 0
    encoder = learn(CONTAINERS[container](COLUMNS), targets=targets, weights=weights)
    without = learn(FRAME[kept], targets=targets[kept], weights=weights[kept])
    assert_allclose(encoder.encode(FRAME), without.encode(FRAME), atol=1e-4)


def test_no_rows():
    assert ENCODER.encode(FRAME[:0]).shape == (0, len(ENCODER.owners))


def test_the_frame_is_left_as_it_was():
    X = FRAME.copy(deep=True)
    read(X)[1][:] = 0
    pd.testing.assert_frame_equal(X, FRAME)


@pytest.mark.parametrize(
    "X",
    [
        np.ones((2, 2), np.uint8),
        np.ones((2, 2, 2), object),
        np.array(["a", "b"]),
        np.empty((0, 2), object),
        sparse.csr_matrix(np.eye(2)),
        [[1, 2.0], [True, np.float32(4)]],
        [[1, None], [2]],
        [np.ones((2, 2)), np.ones((2, 3))],
        pl.LazyFrame({"a": ["x"]}),
    ],
)
def test_numbers_and_what_is_no_table_are_left_to_the_caller(X):
    assert not may_need_encoder(X, Wishes())


@pytest.mark.parametrize(
    "container", [lambda c: pd.DataFrame(c).convert_dtypes(), pl.DataFrame, pa.table]
)
def test_frames_left_to_the_caller_are_read_properly_by_scikit_learn(container):
    X = container({"a": [1, None], "b": [None, True], "c": [0.5, None]})
    assert not may_need_encoder(X, Wishes())
    values = check_array(X, dtype=np.float64, ensure_all_finite=False)
    assert_array_equal(values, [[1, np.nan, 0.5], [np.nan, 1, np.nan]])


@pytest.mark.parametrize("container", [np.array, list])
def test_numerals_are_numbers_where_everything_is_text(container):
    X = container([["1.5", "a"], ["", "b"], ["3", "a"], ["nan", "a"]])
    assert_array_equal(learn(X).encode(X), [[1.5, 1], [np.nan, 0], [3, 1], [np.nan, 1]])


def test_masked_values_are_missing():
    X = np.ma.masked_equal([[1, 5], [1, 9], [9, 6]], 9)
    assert_array_equal(learn(X, [0]).encode(X), [[1, 5], [1, np.nan], [0, 6]])


def test_columns_are_taken_by_position():
    X = pd.DataFrame([["a", 2], ["a", 3], ["b", 4]], columns=[1, 1], index=[7, 7, 0])
    assert_array_equal(learn(X).encode(X), [[1, 2], [1, 3], [0, 4]])


@pytest.mark.parametrize("listing", [["code"], [1], np.array([1]), [False, True, False]])
def test_listed_columns_are_categories_as_well_as_text(listing):
    X = pd.DataFrame({"size": [1, 2, 3], "code": [7, 7, 8], "text": ["a", "b", "b"]})
    assert learn(X, listing).names(X.columns) == ["size", "code=7", "text=b"]


def test_none_reads_categories_of_numbers_as_numbers():
    X = frame([5, 7], "category")
    assert_array_equal(learn(X, None).encode(X), [[5], [7]])


@pytest.mark.parametrize(
    ("X", "listing", "message"),
    [
        (frame(["1", "a"]), None, "Column 'c' of X: 'a' is not a number, and categorical_features"),
        (frame([1, 2]), ["d"], "names 'd', which is no column"),
        (np.eye(2), ["d"], "give indices"),
        (np.eye(2), [2], "index 2, but the columns of X run from 0 to 1"),
        (np.eye(2), [True], "mask of 1 columns, but X has 2"),
        (sparse.csr_matrix(np.eye(2)), [0], "sparse matrix cannot have categorical"),
        (frame(["a", "b", "c"]), "from_dtype", "inconsistent numbers of samples"),
    ],
)
def test_bad_arguments(X, listing, message):
    with pytest.raises(ValueError, match=message):
        learn(X, listing, np.arange(2))


def test_a_row_alone_is_no_table():
    with pytest.raises(ValueError, match="must be a table of 1 columns"):
        learn(frame(["a", "b"])).encode(["a"])
