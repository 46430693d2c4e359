"""Reads a column as numbers of one kind, and decides which cells may be taken for gaps."""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from skdnn._inputs.columns.cells import Kind, measure, read_cell
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.messages import quote
from skdnn._inputs.columns.spelling import is_gap, parse

AS_IN_TRAINING = "the column held {kind}s in training. Convert it, or mark it as missing."
MANY_VALUES = 15  # fewer may well be grades or sizes, such as 1, 2, 3 and "4+"
MOST_MARKS = 3  # words of the user's own for a gap, however often they occur
MOST_STRAY_SHARE = 0.05
SAMPLE_TEXTS = 100


def kinds_in(column: Column) -> set[Kind]:
    """The kinds of value that the column holds, apart from gaps."""
    if measures := column.measures():
        return set() if np.isnan(measures.values).all() else {measures.kind}
    return column.survey.kinds | ({"text"} if column.survey.texts else set())


def may_hold(column: Column, kind: Kind, read: Callable[[str], Any]) -> bool:
    """A quick look at the column. `read` gives None for a text that is not of this kind."""
    if not (kinds := kinds_in(column)) or kinds - {kind, "text"}:
        return False
    if kind in kinds:
        return True
    texts = list(column.survey.texts)
    sample = texts[:: math.ceil(len(texts) / SAMPLE_TEXTS)]
    return 2 * sum(read(text) is not None for text in sample) >= len(sample)


def are_gaps(strays: Collection[str], column: Column) -> bool:
    """Whether these texts are slips among the column's values, rather than levels of a category."""
    if not strays:
        return True
    survey = column.survey
    n_rows = sum(survey.texts[text] for text in strays)
    n_values = survey.n_values - len(strays)
    is_rare = n_rows <= max(1, MOST_STRAY_SHARE * survey.n_rows) and n_values > 2 * len(strays)
    return is_rare or (n_values > MANY_VALUES and len(strays) <= MOST_MARKS)


def measure_column(column: Column, kind: Kind, reason: str = AS_IN_TRAINING) -> np.ndarray:
    """`cells.measure` for each row. Text must be in the one spelling that `parse` knows."""

    def read(texts: list[str]) -> list[float | None]:
        return [measure(value) if found == kind else None for found, value in map(parse, texts)]

    return measure_with(read, column, kind, reason=reason)


def measure_with(
    read: Callable[[list[str]], list[float | None]],
    column: Column,
    kind: Kind,
    has_strays: bool = False,
    reason: str = AS_IN_TRAINING,
    measure_value: Callable[[Any], float] = measure,
) -> np.ndarray:
    """Each row's number. `read` takes all the texts at once, and gives None for a stray.

    That is a gap if the column `has_strays`, and otherwise an error for that `reason`.
    """
    if (whole := column.measures()) and whole.kind == kind:
        return whole.values
    cells, codes = column.cells()
    numbers, places, texts = [math.nan] * len(cells), [], []
    for place, cell in enumerate(cells):
        found, value = read_cell(cell)
        if found == kind:
            numbers[place] = measure_value(value)
        elif isinstance(value, str):
            if not is_gap(value):
                places.append(place)
                texts.append(value)
        elif found != "missing":
            raise _stray(cell, kind, reason)
    for place, text, number in zip(places, texts, read(texts) if texts else (), strict=True):
        if number is not None:
            numbers[place] = number
        elif not has_strays:
            raise _stray(text, kind, reason)
    return np.array(numbers, np.float64)[codes]


def _stray(cell: Any, kind: Kind, reason: str) -> ValueError:
    return ValueError(f"{quote(cell)} is not a {kind}, but {reason.format(kind=kind)}")
