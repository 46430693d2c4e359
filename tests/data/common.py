"""Tables and shorthands for the tests of the column encoder."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from skdnn._data.rows import Folds, Split
from skdnn._inputs.columns import Encoder
from skdnn._inputs.reader import Lesson
from skdnn._inputs.samples import Reading
from skdnn._inputs.tables import TableReader

PARIS = ZoneInfo("Europe/Paris")


def lesson(targets, weights=None, groups=None, are_given=False, is_stream=False):
    """Its four folds take the rows, or else the groups, in turn."""
    rows = np.arange(len(targets)) if weights is None else np.flatnonzero(weights)
    turns = (np.arange(len(rows)) if groups is None else groups[rows]) % 4
    splits = [Split(rows[turns != k], rows[turns == k]) for k in range(4)]
    return Lesson(targets, weights, 0, is_stream, lambda *_: Folds(splits, are_given))


def read(X, categorical_features="from_dtype", targets=None, text_features="auto", **options):
    """A reader, and the matrix that it trains on."""
    targets = np.arange(len(X)) % 3 % 2 if targets is None else targets
    reading = Reading("DNN", False, "impute", categorical_features, text_features)
    return TableReader.learn(X, reading, lesson(targets, **options))


def learn(X, *arguments, **options):
    """The encoder, even where a model would do without one."""
    reader, _ = read(X, *arguments, **options)
    return reader.encoder or Encoder.of_numbers(reader.width)


def frame(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


def mixed_columns(n_rows=300):
    """Lists of Python values of every kind, each with gaps."""
    rng = np.random.default_rng(0)
    makers = {
        "real": lambda k: k / 7,
        "whole": lambda k: k,
        "flag": lambda k: k % 3 == 0,
        "price": lambda k: Decimal(k) / 4,
        "colour": lambda k: ["red", "green", "blue"][k % 3],
        "city": lambda k: f"city {k % 40}",
        "day": lambda k: date(1969, 1, 1) + timedelta(k),
        "moment": lambda k: datetime(2020, 1, 1) + k * timedelta(hours=7, microseconds=3),
        "local": lambda k: datetime(2020, 1, 1, 4 + k % 20, tzinfo=PARIS) + timedelta(k),
        "wait": lambda k: timedelta(minutes=k - 100),
        "opens": lambda k: time(k % 24, k % 60),
        "note": lambda k: f"{['late', 'early'][k % 2]} and {['wet', 'dry', 'torn'][k % 3]} {k}",
        "empty": lambda k: None,
    }
    return {
        name: [make(k) if k % 11 else None for k in rng.integers(1000, size=n_rows).tolist()]
        for name, make in makers.items()
    }


def _rows(columns):
    return list(zip(*columns.values(), strict=True))


def _polars(columns):
    return pl.from_arrow(pa.table(columns))  # older constructors turn every time zone into UTC


def _pyarrow(columns):
    try:
        pc.local_timestamp(pa.array([0], pa.timestamp("s", "Europe/Paris")))
    except pa.ArrowInvalid:
        pytest.skip("pyarrow finds no time-zone database here, as under wine.")
    return pa.table(columns)


CONTAINERS = {
    "pandas": pd.DataFrame,
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "categories": lambda columns: pd.DataFrame(columns).astype({"city": "category"}),
    "arrow-backed": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": _polars,
    "polars categories": lambda columns: _polars(columns).cast({"city": pl.Categorical}),
    "pyarrow": _pyarrow,
    "array": lambda columns: np.array(_rows(columns), dtype=object),
    "rows": _rows,
}


def reviews(n_rows, seed=0):
    """Texts of chance words, of which a few mostly agree with the label."""
    rng = np.random.default_rng(seed)
    moods = np.array([["dreadful", "boring", "awful"], ["superb", "moving", "delightful"]])
    filler = ["".join(x) for x in np.random.default_rng(0).choice(list("aeioubcdfgk"), (300, 5))]
    labels = rng.integers(2, size=n_rows)
    told = moods[
        labels[:, None] ^ (rng.random((n_rows, 3)) < 0.2), rng.integers(3, size=(n_rows, 3))
    ]
    words = rng.permuted(np.hstack([told, rng.choice(filler, (n_rows, 9))]), axis=1)
    return list(map(" ".join, words)), labels
