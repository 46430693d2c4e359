"""Numbers, dates, times and levels are read alike however they are written."""

import io
import os
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.data.common import frame, learn

pytestmark = pytest.mark.filterwarnings("error")

N_ROWS = 80
N_FRAMES = 2000 if os.environ.get("SKDNN_THOROUGH") == "1" else 60
GAPS = ["", " ", "?", "N/A", "NULL", "-", "#DIV/0!", "nan"]


def swap_marks(text):
    return text.translate(str.maketrans(".,", ",."))


def numbers(rng):
    values = (rng.lognormal(6, 2, N_ROWS) * rng.choice([-1, 1, 1], N_ROWS)).round(2)
    forms = ["{}", " {:.2f} ", "{:,.2f}", "{:+.2f}", "{:.12e}", "${:,.2f}", "{} kg", "{:,.2f} €"]
    return values.tolist(), [
        *(form.format for form in forms),
        lambda x: swap_marks(f"{x}"),
        lambda x: swap_marks(f"{x:,.2f} €"),
        lambda x: f"{x:,.2f}".replace(",", "\u202f").replace(".", ","),
        lambda x: f"{x:,.2f}".replace(",", "'").replace("-", "−"),
        lambda x: f"({-x:,.2f})" if x < 0 else f"{x:,.2f}",
    ]


def counts(rng):
    return rng.integers(3000, size=N_ROWS).tolist(), ["{:,}".format, "{}.0".format, "{} km".format]


def flags(rng):
    return (rng.random(N_ROWS) < 0.4).tolist(), [str, lambda x: str(x).upper()]


def strftimes(*forms):
    return [lambda x, form=form: x.strftime(form) for form in forms]


def days(rng):
    values = pd.Timestamp("2021") + pd.to_timedelta(rng.integers(1200, size=N_ROWS), "D")
    return list(values), [
        *strftimes("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y"),
        *strftimes("%d-%b-%y", "%b %d, %Y", "%A, %d %B %Y", "%Y-%m-%d 00:00:00"),
        lambda x: f"{x.month}/{x.day}/{x.year}",
    ]


def moments(rng):
    values = pd.Timestamp("2021") + pd.to_timedelta(rng.integers(10**6, size=N_ROWS), "min")
    forms = "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y, %H:%M:%S.%f"
    zoned = "%Y-%m-%dT%H:%M:%SZ", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%d %H:%M EST"
    return list(values), strftimes(*forms, *zoned, "%a %b %d %H:%M:%S %Y")


def months(rng):
    values = [pd.Timestamp(2020 + k // 12, 1 + k % 12, 1) for k in rng.integers(40, size=N_ROWS)]
    return values, strftimes("%Y-%m", "%m/%Y", "%B %Y", "%b-%y")


def times(rng):
    return [x.time() for x in moments(rng)[0]], strftimes("%H:%M", "%H:%M:%S", "%I:%M %p")


def durations(rng):
    values = [timedelta(seconds=k) for k in rng.integers(-9999, 300_000, N_ROWS).tolist()]
    return values, [str, lambda x: str(pd.Timedelta(x))]


def cities(rng):
    values = rng.choice(["Paris", "São Paulo", "L'Aquila"], N_ROWS).tolist()
    slips = [str.upper, str.lower, "{} ".format, " {}".format, lambda x: x.replace("ã", "a\u0303")]
    slips += ["{}.".format, lambda x: x.replace("'", "’")]
    return values, [*slips, lambda x: slips[rng.integers(7)](x) if rng.random() < 0.15 else x]


@pytest.mark.parametrize("seed", range(N_FRAMES))
def test_a_random_frame_in_random_spellings_is_read_as_the_clean_one(seed):
    rng, clean, written = np.random.default_rng(seed), {}, {}
    for make in (numbers, counts, flags, days, moments, months, times, durations, cities):
        (values, spellings), gap = make(rng), rng.choice(GAPS)
        spell, is_gap = rng.choice(spellings), rng.random(N_ROWS) < rng.choice([0, 0.1])
        clean[make.__name__] = [None if x else k for k, x in zip(values, is_gap, strict=True)]
        written[make.__name__] = [gap if x is None else spell(x) for x in clean[make.__name__]]
    clean, text = pd.DataFrame(clean), pd.DataFrame(written).to_csv(index=False)
    expected = learn(clean).encode(clean)
    for X in (pd.read_csv(io.StringIO(text)), pl.read_csv(text.encode())):
        encoder = learn(X)
        for found in (encoder.encode(X), encoder.encode(clean), learn(clean).encode(X)):
            assert_allclose(found, expected, rtol=1e-12)
        assert_allclose(encoder.encode(X[seed % N_ROWS :][:1])[0], expected[seed % N_ROWS])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,500", "2,25"], [1.5, 2.25]),
        (["1,500", "1,234,567"], [1500, 1234567]),
        (["1.500", "1.234.567"], [1500, 1234567]),
        (["1,500", "950"], [1500, 950]),
        (["$1,500", "-$2,250"], [1500, -2250]),
        (["1.500", "2.250"], [1.5, 2.25]),
        (["12,34,567", "1.5", "1,5", "2.75"], [1234567, 1.5, 1.5, 2.75]),
        (["900", "1.5k", "2M"], [900, 1500, 2e6]),
        (["1 room", "2 rooms", "3 Rooms"], [1, 2, 3]),
        (["45 m²", "61.5 m2"], [45, 61.5]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1", "2.5", "3", "oops"], [1, 2.5, 3, np.nan]),
        (["25:30", "1:15"], [25.5 / 24, 1.25 / 24]),
        (["12 AM", "2:30pm"], [0, 14.5]),
    ],
    ids=str,
)
def test_columns_of_numbers(texts, expected):
    assert_allclose(learn(frame(texts)).encode(frame(texts))[:, 0], expected)


@pytest.mark.parametrize(
    "texts",
    [
        ["red", "green", "?", None],
        ["yes", "no"],
        ["1", "2", "3", "4", "5+"],
        ["1", "2", "3", "3A"],
        ["K", *map(str, range(1, 13))],
        ["0-9", "10-19", "20-29", "30-39"],
        ["1st", "2nd", "3rd"],
        ["500 g", "1 kg", "2 lb"],
        [f"A{k}" for k in range(20)],
        [f"1.{k}.10" for k in range(12)],
        [f"0{4915112345 + k}" for k in range(12)],
        [f"192.168.100.{100 + k}" for k in range(12)],
        ["Jan", "Feb", "Mar", "Apr"],
        [f"I agree with this on a scale of {k}" for k in range(5)],
    ],
    ids=lambda texts: texts[-1],
)
def test_ordinary_categories(texts):
    assert learn(frame(texts * 6)).kinds() == [("category",)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1,500", "2,250"], "'1,500' may be 1500 or 1.5.*thousands="),
        (["01/02/03", "02/03/04"], r"'01/02/03' may be 2003-02-01 \(day.* or 2003-01-02 \(month"),
        (["01/01/2024", "01/02/2024"], "'01/02/2024' may be 2024-02-01.*2024-01-02.*to_datetime"),
        (["24-03-15", "24-03-16", "24-04-28"], r"'24-03-15' may be .*\(year first\)"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "'01/15/2024' is no date with the day first"),
    ],
)
def test_a_true_doubt_is_an_error_unless_the_column_is_listed(texts, message):
    with pytest.raises(ValueError, match=f"Column 'c' of X: {message}"):
        learn(frame(texts))
    assert learn(frame(texts * 5), ["c"]).kinds() == [("category",)]


@pytest.mark.parametrize(
    ("trained", "given", "expected"),
    [
        (["13/01/1970", "14/01/1970"], "01/02/1970", 31),
        (["01/13/1970", "01/14/1970"], "01/02/1970", 1),
        (["1970-01-13", "1970-01-14"], 19700201, 31),
        (["1970-W02", "1970-W03"], "1970-W04", 18),
        (["1,5", "2,25"], "1,500", 1.5),
        (["1,500.5", "2"], "1,500", 1500),
        (["1.500,5", "2"], "1.500", 1500),
    ],
)
def test_training_s_spelling_settles_a_later_doubt(trained, given, expected):
    assert learn(frame(trained)).encode(frame([given]))[0, 0] == expected


@pytest.mark.parametrize(
    ("trained", "given"),
    [(["1 kg", "2 kg"], "3 lb"), ([0.1, 0.2], "12%"), (["1%", "2%"], 0.5), ([1, 2], "large")],
)
def test_another_unit_is_refused(trained, given):
    with pytest.raises(ValueError, match="Column 'c' of X"):
        learn(frame(trained)).encode(frame([given]))


def test_spellings_stay_apart_where_both_are_common():
    X = frame(["m"] * 30 + ["M"] * 10 + ["s"] * 30 + ["S"] * 2 + ["NA"] * 9 + [None] * 9)
    assert learn(X).names(["c"]) == ["c=s", "c=m", "c=M", "c:missing", "c=NA"]


@pytest.mark.parametrize("write", [lambda x: x.dt.tz_convert("UTC"), lambda x: x.astype(str)])
@pytest.mark.parametrize("zone", ["dateutil/America/New_York", "Asia/Kolkata", "-03:30"])
def test_the_same_instants_in_any_zone(zone, write):
    local = pd.Series(pd.date_range("2024", periods=300, freq="29h", tz=zone))
    expected = learn(naive := frame(local.dt.tz_localize(None))).encode(naive)
    for trained in (local, local.astype(str)):
        assert_array_equal(learn(frame(trained)).encode(frame(write(local))), expected)
