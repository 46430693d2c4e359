"""What each kind of column becomes."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn._inputs.columns.tables import FEW_ROWS
from tests.data.common import CONTAINERS, PARIS, frame, learn

nan = np.nan
both_paths = pytest.mark.parametrize("repeats", [1, FEW_ROWS + 1], ids=["few rows", "many rows"])


def encode(encoder, X, repeats):
    return encoder.encode(pd.concat([X] * repeats))[: len(X)]


@both_paths
@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([1, 2.5, pd.NA, None, nan, pd.NaT, True], object, [1, 2.5, nan, nan, nan, nan, 1]),
        ([Decimal("0.1"), Decimal("NaN"), np.inf], object, [0.1, nan, np.inf]),
        ([30, 10, None], pd.CategoricalDtype([30, 10], ordered=True), [30, 10, nan]),
        ([timedelta(hours=36), None], "timedelta64[ns]", [1.5, nan]),
        ([time(6, 30), None], object, [6.5, nan]),
        ([pd.Interval(0, 1), pd.Interval(1, np.inf), None], "interval", [0.5, 2, nan]),
    ],
)
def test_numbers(values, dtype, expected, repeats):
    X = frame(values, dtype)
    assert_array_equal(encode(learn(X), X, repeats)[:, 0], expected)


@both_paths
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_parts_of_dates(unit, repeats):
    X = frame(["1969-12-31 18:30", "2024-03-01 06:00", None], f"datetime64[{unit}]")
    encoder = learn(X)
    assert encoder.names(["c"]) == [
        "c:elapsed",
        "c:weekday",
        "c:day_of_month",
        "c:day_of_year",
        "c:hour",
    ]
    expected = [[-5.5 / 24, 2, 31, 365, 18.5], [19783.25, 4, 1, 61, 6], [nan] * 5]
    assert_allclose(encode(encoder, X, repeats), expected)


@both_paths
def test_periods_start_at_their_first_moment_and_constant_parts_are_left_out(repeats):
    X = frame(["1970-01-05", "1970-01-14", None], "period[W]")
    assert_array_equal(encode(learn(X), X, repeats), [[4, 5, 5], [11, 12, 12], [nan] * 3])


@both_paths
@pytest.mark.parametrize("zone", [PARIS, timezone(timedelta(hours=2))], ids=str)
def test_dates_are_read_in_the_zone_of_training(zone, repeats):
    X = frame([datetime(2024, 6, 1, 1, tzinfo=zone), datetime(2024, 7, 3, 23, tzinfo=zone)])
    encoder = learn(X)
    expected = encoder.encode(X)
    assert expected[:, -1].tolist() == [1, 23]
    for other in X.c.dt.tz_convert("Asia/Tokyo"), X.c.dt.tz_localize(None), X.c.astype(str):
        assert_array_equal(encode(encoder, other.to_frame(), repeats), expected)


def test_dates_beyond_nanoseconds():
    X = frame([date(1, 1, 1), date(9999, 12, 31)], object)
    assert_array_equal(learn(X).encode(X), [[-719162, 0, 1, 1], [2932896, 4, 31, 365]])


def test_one_hot_columns_are_for_common_levels_and_missing_is_one():
    X = frame(["b"] * 50 + ["a"] * 50 + [None] * 5 + ["rare"] * 4)
    encoder = learn(X)
    assert encoder.names(["c"]) == ["c=a", "c=b", "c:missing"]
    assert encoder.is_one_hot.all()
    new = frame(["b", nan, "", "rare", "unseen"], object)
    average = np.array([50, 50, 5]) / 109
    assert_allclose(encoder.encode(new), [[0, 1, 0], [0, 0, 1], [0, 0, 1], average, average])


def test_two_levels_are_one_column_where_an_unseen_value_lies_between():
    encoder = learn(frame(["no", "no", "yes"]))
    assert_allclose(encoder.encode(frame(["no", "yes", "maybe"])), [[1], [0], [2 / 3]])


def test_a_tiny_table_keeps_its_categories():
    assert learn(frame(list("aabbccd"))).names(["c"]) == ["c=a", "c=b", "c=c"]


def test_many_levels_add_a_statistic():
    X = pd.DataFrame({"x": np.arange(400), "c": np.arange(400) % 41})
    encoder = learn(X, ["c"])
    assert encoder.owners.tolist() == [0] + [1] * 33
    assert encoder.is_one_hot.tolist() == [False] + [True] * 32 + [False]
    assert encoder.names(X.columns)[-1] == "c:target"


CODES = [
    ([3, 4, 5], "int64"),
    ([3, 4, 5], "float32"),
    ([3, 4, 5], "Int8"),
    ([3, 4, 5], pd.CategoricalDtype([9, 5, 4, 3])),
    (["3", "4", "5"], "string"),
    (["003", "4.0", Decimal(5)], object),
]


@both_paths
@pytest.mark.parametrize("trained", CODES)
def test_a_category_is_known_by_its_value(trained, repeats):
    encoder = learn(pd.concat([frame(*trained)] * 5), ["c"])
    for given in CODES:
        assert_array_equal(encode(encoder, frame(*given), repeats), np.eye(3))


@pytest.mark.parametrize(
    ("common", "other", "same"),
    [
        (0.1, 0.2, np.float32(0.1)),
        (True, False, "TRUE"),
        (2**60 + 1, 2**60, str(2**60 + 1)),
        ("1.10", "1.1", "1.10"),
        (date(2020, 1, 2), date(2020, 1, 3), pd.Timestamp("2020-01-02")),
        (pd.Interval(0, 10), pd.Interval(4, 6), pd.Interval(0.0, 10.0)),
        (b"a", "b", "a"),
    ],
)
def test_values_that_are_one_category_and_values_that_are_two(common, other, same):
    encoder = learn(frame([common] * 50 + [other] * 5, object), [0])
    assert_array_equal(encoder.encode(frame([same, other], object)), [[1], [0]])


@both_paths
def test_long_codes_keep_their_digits_beside_floats(repeats):
    X = pd.DataFrame({"code": [2**60 + 1, 2**60 + 1, 2**60], "x": 0.5})
    assert encode(learn(X, ["code"]), X, repeats)[:, 0].tolist() == [1, 1, 0]


def test_a_number_beside_its_text_is_one_level():
    assert learn(frame([3.0, "3.0", "x"], object)).parts[0].encoding.levels == ("3.0", "x")


def test_an_unordered_category_of_numbers_is_no_number():
    assert learn(frame([5, 5, 7], "category")).names(["c"]) == ["c=5"]


@both_paths
def test_a_column_of_gaps_may_have_any_dtype(repeats):
    X = pd.DataFrame({"text": ["a", None, None], "day": pd.date_range("2020", periods=3)})
    gaps = pd.DataFrame({"text": [nan], "day": [nan]})
    assert_array_equal(encode(learn(X), gaps, repeats), [[1, nan, nan, nan, nan]])


def test_columns_that_say_nothing_leave_a_constant():
    X = pd.DataFrame({"id": [f"id{i}" for i in range(50)], "same": "a", "empty": nan})
    encoder = learn(X)
    assert encoder.names(X.columns) == ["id:constant"]
    assert_array_equal(encoder.encode(X.assign(empty="text")), np.zeros((50, 1)))


@both_paths
def test_text_in_a_column_of_numbers_is_read_if_it_is_unambiguous(repeats):
    encoder = learn(frame([1, 2], object))
    assert_array_equal(encode(encoder, frame(["1.5", " 2 ", ""]), repeats), [[1.5], [2], [nan]])


@pytest.mark.parametrize("n_rows", [1, FEW_ROWS + 1])
@pytest.mark.parametrize(
    ("trained", "given", "message"),
    [
        ([1, 2], "1,500", "'1,500' may be 1500 or 1.5"),
        ([1, 2], "x" * 10**5, r"'x{36}\.\.\. is not a number"),
        ([1, 2], datetime(2020, 1, 1), "2020-01-01.* is not a number"),
        ([date(2020, 1, 1), date(2020, 1, 2)], "01/02/2020", "'01/02/2020' may be 2020-02-01"),
        ([date(2020, 1, 1), date(2020, 1, 2)], 5, "5 is not a date"),
    ],
    ids=range(5),
)
def test_a_value_of_another_kind_is_named(trained, given, message, n_rows):
    with pytest.raises(ValueError, match=f"^Column 'c' of X_val: {message}"):
        learn(frame(trained, object)).encode(frame([given] * n_rows), "X_val")


@pytest.mark.parametrize("container", ["pandas", "arrow-backed", "polars"])
def test_cells_that_hold_several_values(container):
    with pytest.raises(TypeError, match=r"Column 'c'.*argument must be .* string.* number"):
        learn(CONTAINERS[container]({"c": [{"foo": "bar"}] * 2}))
    with pytest.raises(ValueError, match=r"Column 'c' of X: \['a', 'b'\] is a sequence"):
        learn(CONTAINERS[container]({"c": [["a", "b"]] * 2}))
    with pytest.raises(ValueError, match=r"Column 'c' of X: \[3\] is not a vector of 2 numbers"):
        learn(CONTAINERS[container]({"c": [[1, 2], [3]]}))


@pytest.mark.parametrize("container", ["pandas", "arrow-backed", "polars", "pyarrow", "rows"])
@pytest.mark.parametrize("repeats", [1, FEW_ROWS])
def test_vectors(container, repeats):
    cells = [None, [1.0, 2.0], [3.0, None]]
    X = CONTAINERS[container]({"c": cells * repeats, "x": [5, 6, 7] * repeats})
    assert learn(X).kinds() == [("vector",), ("number",)]
    assert_array_equal(learn(X).encode(X)[:3], [[nan, nan, 5], [1, 2, 6], [3, nan, 7]])


@pytest.mark.parametrize("write", [np.array, tuple, str, lambda x: str(np.array(x)), pd.Series])
def test_vectors_in_other_forms(write):
    X = frame([write([1.5, -2]), write([0, 1e-3]), None], object)
    assert_array_equal(learn(X).encode(X), [[1.5, -2], [0, 1e-3], [nan, nan]])
