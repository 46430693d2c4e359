"""The warning about text that was not meant to be categories."""

import pandas as pd
import pytest

from tests.data.common import frame, learn

pytestmark = pytest.mark.filterwarnings("error")

PRICES = [f"{k * 1.25}" for k in range(30)]
DAYS = pd.date_range("2024-01-01", periods=30)
DATE_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*PRICES, "?"], r"numbers, but '\?' is not one.*na_values"),
        ([*PRICES, " "], "numbers, but ' ' is not one"),
        ([*PRICES, "1,5"], "numbers, but '1,5' is not one"),
        ([*PRICES, "1 500"], "numbers, but '1 500' is not one"),
        ([*PRICES, "x" * 10**5], r"numbers, but 'x+\.\.\. is not one"),
        ([1, 2, 3, "?"], r"numbers, but '\?' is not one"),
        ([price.replace(".", ",") for price in PRICES], "numbers, but '0,0' is not one"),
        ([f"${price}" for price in PRICES], r"numbers, but '\$0.0' is not one"),
        (PRICES, "numbers held as text, such as '0.0'"),
        *[(DAYS.strftime(form), "dates held as text.*to_datetime") for form in DATE_FORMATS],
        ([*DAYS, "unknown"], "dates held as text, such as '2024-01-01'"),
        ([f"parcel {k} came late and was wet" * 99 for k in range(30)], "free text.*Tfidf"),
    ],
)
def test_misread_columns(values, message):
    X = frame(values, object)
    with pytest.warns(UserWarning, match=f"Column 'c' of X .* looks like {message}") as caught:
        learn(X)
    assert len(caught) == 1
    assert len(str(caught[0].message)) < 400
    learn(X, ["c"])  # whoever asks for categories is not warned
    learn(X.astype(str).astype("category"))


@pytest.mark.parametrize(
    "values",
    [
        ["red", "green", "?", None],
        ["1", "2", "3", "4", "5+"],
        ["K", *map(str, range(1, 13))],
        ["0-9", "10-19", "20-29", "30-39"],
        [f"{k:05}" for k in range(0, 9000, 90)],
        [f"A{k}" for k in range(100)],
        [f"1.{k}.10" for k in range(12)],
        ["Jan", "Feb", "Mar", "Apr"],
        [f"I agree with this on a scale of {k}" for k in range(5)] * 2,
    ],
)
def test_ordinary_categories(values):
    learn(frame(values))
