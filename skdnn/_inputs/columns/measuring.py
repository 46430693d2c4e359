"""Reads a column as numbers of one kind."""

from datetime import tzinfo
from typing import Any

import numpy as np

from skdnn._inputs.columns.cells import Kind, measure, read_cell
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.messages import quote
from skdnn._inputs.columns.spelling import parse

AS_IN_TRAINING = "the column held {kind}s in training. Convert it, or mark it as missing."


def kinds_in(column: Column, parses_text: bool) -> set[Kind]:
    """The kinds of value that the column holds, apart from gaps."""
    if measures := column.measures():
        return set() if np.isnan(measures.values).all() else {measures.kind}
    readings = map(read_cell, column.cells().values)
    kinds = {parse(v)[0] if parses_text and isinstance(v, str) else kind for kind, v in readings}
    return kinds - {"missing"}


def measure_column(
    column: Column, kind: Kind, zone: tzinfo | None = None, reason: str = AS_IN_TRAINING
) -> np.ndarray:
    """`cells.measure` for each row. A cell of another kind is an error, for that `reason`."""
    whole = column.measures()
    if whole and whole.kind == kind and (zone is None or whole.zone in (None, str(zone))):
        return whole.values
    values, codes = column.cells()
    return np.array([_measure_cell(cell, kind, zone, reason) for cell in values], np.float64)[codes]


def _measure_cell(cell: Any, expected: Kind, zone: tzinfo | None, reason: str) -> float:
    kind, value = read_cell(cell)
    if isinstance(value, str):
        kind, value = parse(value)
    if kind not in (expected, "missing"):
        raise ValueError(f"{quote(cell)} is not a {expected}, but {reason.format(kind=expected)}")
    return measure(value, zone)
