"""Opens the containers whose contents scikit-learn's validation would misread or not explain."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_into_series, is_pandas_dataframe

from skdnn._data.arrays import stack
from skdnn._inputs.columns import Encoder
from skdnn._inputs.columns.column import NumpyColumn
from skdnn._inputs.columns.measuring import measure_column
from skdnn._inputs.columns.messages import naming
from skdnn._inputs.columns.tables import holds_only_numbers, is_frame, open_values, wrap
from skdnn._rules import brief

_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif")
_FOR_A_CNN = "a CNN takes only numbers. Convert it, or use a DNN for a table of mixed columns."


def refuse_unreadable(X: Any, name: str, takes_maps: bool) -> None:
    """For the mistakes that a reader would report only by their symptoms."""
    if hasattr(type(X), "collect") and not hasattr(type(X), "__len__"):
        raise TypeError(f"{name} is a lazy frame; call its collect() first.")
    shape: Any = (len(X),) if isinstance(X, list | tuple) else getattr(X, "shape", ())
    if 0 in shape[:2]:  # scikit-learn's checks want its own words
        raise ValueError(
            f"{name} is empty: it has 0 {'feature' if shape[0] else 'sample'}(s) "
            f"(shape={tuple(shape)}) while a minimum of 1 is required."
        )
    may_be_files = takes_maps or shape[1:] in ((), (1,))  # beside other columns, they are labels
    if may_be_files and (paths := [x for x in _first_cells(X) if _is_picture_file(x)]):
        raise ValueError(
            f"{name} holds paths, such as {brief(str(paths[0]))}, but an estimator takes numbers. "
            f"Put skdnn.images.ImageLoader before a CNN, or skdnn.images.ImageFeatures before a "
            f"DNN, in a pipeline."
        )


def _first_cells(X: Any) -> Sequence[Any]:
    if is_frame(X):
        return () if holds_only_numbers(X) else first_row(X)
    if is_into_series(X):
        return nw.from_native(X, series_only=True)[:1].to_list()
    if isinstance(X, np.ndarray):
        return X.flat[:1].tolist() if X.dtype.kind in "OTU" else ()
    return X[:1] if isinstance(X, list | tuple) else [X]


def first_row(frame: Any) -> Sequence[Any]:
    return frame.iloc[0].tolist() if is_pandas_dataframe(frame) else wrap(frame).row(0)


def _is_picture_file(cell: Any) -> bool:
    return isinstance(cell, PathLike) or (
        isinstance(cell, str) and cell.lower().endswith(_PICTURE_SUFFIXES)
    )


def open_samples(X: Any, name: str, takes_maps: bool) -> Any:
    """X with NaN for whatever is marked as missing. A frame stays a frame."""
    if isinstance(X, np.ma.MaskedArray):
        return fill_masked(X)
    if isinstance(X, list | tuple):
        X = stack(list(map(fill_masked, X)), name)
    elif getattr(X, "ndim", None) == 1 and getattr(X, "dtype", None) == np.dtype(object):
        X = stack(list(map(fill_masked, X)), name)  # such as a Series of images
    is_table = is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)
    if is_table and 0 not in X.shape and not holds_only_numbers(X):
        if takes_maps:
            return _table_as_numbers(X, name)
        return Encoder.of_numbers(X.shape[1]).encode(X, name)
    return map_as_numbers(X, name) if takes_maps else X


def fill_masked(X: Any) -> Any:
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.result_type(X, np.float32)), np.nan)
    return X


def map_as_numbers(X: Any, name: str) -> Any:
    """An array of text or objects, of any shape, is read as a table's cells are."""
    if not (isinstance(X, np.ndarray) and X.dtype.kind in "OSTU"):
        return X
    with suppress(TypeError, ValueError, OverflowError):
        if X.dtype.kind == "O":
            return X.astype(np.float64)  # far quicker, if they are plain numbers
    try:
        return measure_column(NumpyColumn(X.ravel()), "number", reason=_FOR_A_CNN).reshape(X.shape)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"In {name}: {error}") from error


def _table_as_numbers(X: Any, name: str) -> np.ndarray:
    table, numbers = open_values(X), np.empty(X.shape)
    for place, (label, column) in enumerate(zip(table.labels, table.columns, strict=True)):
        with naming(label, name):
            numbers[:, place] = measure_column(column, "number", reason=_FOR_A_CNN)
    return numbers
