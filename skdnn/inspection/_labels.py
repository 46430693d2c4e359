"""Turns the cells of a user's table into short labels, and into ranks for a scale of colours."""

from contextlib import suppress
from datetime import datetime, time
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.stats import rankdata

from skdnn._inputs.columns.cells import read_cell
from skdnn._inputs.columns.column import Column, NumpyColumn
from skdnn._inputs.columns.kinds.date import Date
from skdnn._inputs.columns.kinds.vector import Vector
from skdnn._inputs.columns.learning import recognise
from skdnn._inputs.columns.tables import is_frame, open_table
from skdnn.inspection._drawing import literally

MOST_CHARACTERS = 28


def columns_of(table: Any, numbers: np.ndarray) -> list[Column]:
    if is_frame(table):
        columns = open_table(table).columns
        return [columns[number] for number in numbers]
    part = table.tocsr()[:, numbers].toarray() if issparse(table) else np.asarray(table)[:, numbers]
    return [NumpyColumn(cells) for cells in part.T]


def one_line(text: Any) -> str:
    """Short, with no line breaks, and never set as a formula."""
    line = " ".join("".join(x if x.isprintable() else " " for x in str(text)).split())
    return literally(line if len(line) <= MOST_CHARACTERS else line[: MOST_CHARACTERS - 1] + "…")


def describe(column: Column, row: int) -> str:
    # NumPy would list nanosecond dates as integers.
    cell = column.data[row] if isinstance(column, NumpyColumn) else column.objects()[row]
    if isinstance(cell, list | tuple | np.ndarray):
        return f"[{len(cell)} values]"
    value = _read(cell)
    if value is None:
        return "missing"
    if isinstance(value, float):  # a year or a code keeps its digits
        return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d" if value.time() == time() else "%Y-%m-%d %H:%M")
    return one_line(value)


def rank(column: Column) -> np.ndarray:
    """From 0 for the lowest number or date to 1 for the highest. Any other cell has NaN."""
    values = _measure(column)
    ranks, is_known = np.full(len(values), np.nan), ~np.isnan(values)
    if is_known.any():
        known = rankdata(values[is_known])
        ranks[is_known] = (known - known.min()) / np.ptp(known) if np.ptp(known) else 0.5
    return ranks


def _read(cell: Any) -> Any:
    try:
        return read_cell(cell)[1]
    except (TypeError, ValueError):  # a vector, or what only a pipeline's step can read
        return type(cell).__name__


def _measure(column: Column) -> np.ndarray:
    """As a network would read it, since a CSV file's dates and prices are text."""
    with suppress(TypeError, ValueError):  # a few dates may be ambiguous, or a cell unreadable
        if (found := recognise(column)) and not isinstance(found, Vector):
            return (found.in_order(column) if isinstance(found, Date) else found).encode(column)[
                :, 0
            ]
    return np.full(len(column), np.nan)
