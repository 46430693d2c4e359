"""Opens frames, arrays and lists of rows as columns."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from scipy.sparse import issparse

from skdnn._inputs.columns.column import (
    Column,
    NarwhalsColumn,
    NumpyColumn,
    PandasColumn,
    is_plain_dtype,
)

# Up to here, reading every cell is quicker than asking a frame for each of its columns.
FEW_ROWS = 50
ZEROS = ("0", "0.0", "False")
NUMBER_TYPES = (int, float, np.bool_, np.floating, np.unsignedinteger, np.int32, np.int64)


class Table(NamedTuple):
    labels: Sequence[Any]
    columns: Sequence[Column]
    n_rows: int


def is_frame(X: Any) -> bool:
    return is_pandas_dataframe(X) or is_polars_dataframe(X) or _is_arrow(X)


def labels_of(X: Any) -> list[Any] | None:
    """None unless X is a frame."""
    return list(X.column_names if _is_arrow(X) else X.columns) if is_frame(X) else None


def holds_only_numbers(X: Any) -> bool:
    """Whether the dtypes alone show that scikit-learn's validation will read X properly."""
    if is_pandas_dataframe(X):
        # A sparse matrix can leave out nothing but zeros.
        return all(
            x.kind in "biufc" and str(getattr(x, "fill_value", 0)) in ZEROS for x in X.dtypes
        )
    if is_frame(X):
        return all(map(is_plain_dtype, wrap(X).schema.values()))
    if isinstance(X, list | tuple):
        return all(map(_is_numeric_row, X))
    return _is_numeric_array(X)


def as_frame_or_array(X: Any) -> Any:
    """X as something with a shape, which is not 2D unless X is a table."""
    if is_frame(X):
        return X
    if issparse(X):
        raise ValueError(
            "A sparse matrix cannot have categorical features. Pass a dense array or a frame, "
            "or encode those columns first."
        )
    if isinstance(X, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(X), np.array(None), X.data.astype(object))
    if not isinstance(X, list | tuple):
        return np.asarray(X)
    try:
        return np.array(X, dtype=object)  # beside a string, NumPy would turn numbers into strings
    except ValueError:  # arrays of unequal shapes
        return np.empty(len(X), dtype=object)


def is_all_text(X: Any) -> bool:
    """Whether X, as from `csv.reader`, has no other way to hold a number than as text."""
    if isinstance(X, list | tuple):
        return all(isinstance(cell, str) for row in X for cell in row)
    return isinstance(X, np.ndarray) and X.dtype.kind in "UST"


def open_table(X: Any, rows: np.ndarray | None = None) -> Table:
    """The columns of a frame or a 2D array, cut down to `rows` if those are given."""
    if is_pandas_dataframe(X):
        X = X if rows is None else X.iloc[rows]
        return Table(X.columns.tolist(), [PandasColumn(data) for _, data in X.items()], len(X))
    if is_frame(X):
        X = wrap(X) if rows is None else wrap(X)[rows]
        return Table(X.columns, [NarwhalsColumn(data) for data in X.iter_columns()], len(X))
    X = X if rows is None else X[rows]
    return Table(range(X.shape[1]), [NumpyColumn(data) for data in X.T], len(X))


def open_values(X: Any) -> Table:
    """As `open_table`, for a reader that has no use for the dtypes."""
    if not is_frame(X) or not 0 < len(X) <= FEW_ROWS:
        return open_table(X)
    if is_pandas_dataframe(X):
        labels, columns = X.columns.tolist(), _pandas_cells(X)
    else:
        frame = wrap(X)
        labels, columns = frame.columns, list(map(list, zip(*frame.rows(), strict=True)))
    return Table(labels, [Column(cells) for cells in columns], len(X))


def _is_arrow(X: Any) -> bool:
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and isinstance(X, pyarrow.Table | pyarrow.RecordBatch)


def wrap(X: Any) -> Any:
    """narwhals takes no batch of records."""
    return nw.from_native(sys.modules["pyarrow"].table(X) if _is_arrow(X) else X)


def _pandas_cells(X: Any) -> list[list[Any]]:
    cells = X.to_numpy()
    if cells.dtype.kind in "mM":  # asked for objects, pandas 2 would make integers of these
        return [list(column) for column in cells.T]
    # A dtype in common may have rounded long integer codes.
    return (cells if cells.dtype == object else X.to_numpy(dtype=object)).T.tolist()


def _is_numeric_array(X: Any) -> bool:
    return getattr(getattr(X, "dtype", None), "kind", "O") in "biufc"


def _is_numeric_row(row: Any) -> bool:
    if isinstance(row, list | tuple):
        return all(issubclass(kind, NUMBER_TYPES) for kind in set(map(type, row)))
    return _is_numeric_array(row)
