"""What one cell of a table holds, whichever library made it."""

import math
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any, Literal
from uuid import UUID

import numpy as np

from skdnn._inputs.columns.messages import quote

Kind = Literal["missing", "text", "number", "date", "duration", "time"]
Value = None | str | int | float | datetime | timedelta | time

EPOCH = datetime(1970, 1, 1)
SECOND = 1e6  # in microseconds, the unit of all that is measured on a clock
HOUR = 3600 * SECOND
DAY = 24 * HOUR


def read_cell(cell: Any) -> tuple[Kind, Value]:
    """The cell's kind, and its value in a type of the standard library."""
    if isinstance(cell, Enum):
        return read_cell(cell.value)
    if isinstance(cell, str):
        return ("text", cell) if cell else ("missing", None)
    if isinstance(cell, float):
        return ("number", cell) if cell == cell else ("missing", None)
    if isinstance(cell, int):
        return "number", cell
    if is_missing(cell):
        return "missing", None
    if isinstance(cell, datetime):
        return "date", cell
    if isinstance(cell, date):
        return "date", datetime.combine(cell, time())
    if isinstance(cell, timedelta):
        return "duration", cell
    if isinstance(cell, time):
        return "time", cell
    return read_cell(_simplify(cell))


def measure(value: Value) -> float:
    """A value other than text as a number. Dates count from 1970, on their own wall clock."""
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, datetime):
        # Not a subtraction, which pandas refuses for dates that are centuries apart.
        return (value.toordinal() - EPOCH.toordinal()) * DAY + measure(value.time())
    if isinstance(value, timedelta):
        return float((value.days * 86400 + value.seconds) * 10**6 + value.microseconds)
    if isinstance(value, time):
        return ((value.hour * 60 + value.minute) * 60 + value.second) * 1e6 + value.microsecond
    return math.nan


def is_missing(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return cell is None or (pandas is not None and (cell is pandas.NA or cell is pandas.NaT))


def is_interval(cell: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(cell, pandas.Interval)


def _simplify(cell: Any) -> Any:
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return cell.astype(f"{cell.dtype.kind}8[us]").item()
    if isinstance(cell, np.bool_ | np.integer):
        return cell.item()
    if isinstance(cell, Decimal) and cell.is_finite() and cell == int(cell):
        return int(cell)  # a long code keeps all its digits
    if isinstance(cell, Real | Decimal):
        return float(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, UUID):
        return str(cell)
    if is_interval(cell):
        return _middle(cell)
    if (pandas := sys.modules.get("pandas")) and isinstance(cell, pandas.Period):
        return cell.start_time
    if isinstance(cell, complex | np.complexfloating):
        raise ValueError(f"Complex data not supported; got {quote(cell)}.")
    if isinstance(cell, list | tuple | np.ndarray):
        raise ValueError(
            f"{quote(cell)} is a sequence, but the column is not one of vectors. Those hold "
            f"numbers, and the same count in every row."
        )
    raise TypeError(  # scikit-learn's checks look for "argument must be", "string" and "number"
        f"{quote(cell)} is a {type(cell).__name__}, but the argument must be a table with a "
        f"string, a number or a date in each cell."
    )


def _middle(interval: Any) -> Any:
    """An unbounded interval lies just past its one end, so that neighbours stay in order."""
    if interval.left == -math.inf:
        return interval.right - 1
    return interval.left + 1 if interval.right == math.inf else interval.mid
