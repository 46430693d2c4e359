"""Arrays from what users hand over, and walks through large ones."""

import sys
from collections.abc import Iterator
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_polars_series
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite

CHUNK_VALUES = 2**18
WIDEST_STRINGS = 32  # characters of padding that are not worth an array of objects


def chunks_of(rows: np.ndarray, X: np.ndarray) -> Iterator[np.ndarray]:
    size = max(1, CHUNK_VALUES * len(X) // X.size)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def parts_of(X: np.ndarray, rows: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Some distinct rows of X, in chunks to read. If they are all its rows, none is copied."""
    if rows is not None and len(rows) < len(X):
        return (X[chunk] for chunk in chunks_of(rows, X))
    size = max(1, CHUNK_VALUES * len(X) // X.size)
    return (X[start : start + size] for start in range(0, len(X), size))


def open_row_values(values: Any, name: str, may_have_gaps: bool = False) -> np.ndarray:
    """Targets, classes or weights as an array of their own kind.

    Nothing may be missing, unless it `may_have_gaps` and has several columns. A gap is then NaN.
    """
    if issparse(values):
        values = values.toarray()
    elif is_polars_series(values) and nw.from_native(values, series_only=True).dtype == nw.String:
        values = values.to_list()  # it would give NumPy strings of the longest one's width
    array = stack(values, name) if isinstance(values, list | tuple) else np.asarray(values)
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array or a list; got {values!r}.")
    may_have_gaps &= has_several_columns(array)
    if np.ma.is_masked(values):
        if not may_have_gaps:
            raise ValueError(f"{name} contains masked values. Drop those rows, or fill them in.")
        array = np.where(values.mask, np.nan, array)
    if array.dtype.kind not in "OT":
        return array
    array = array.astype(object, copy=False)
    if (is_missing := _is_missing(array)).any():
        if not may_have_gaps:
            raise ValueError(f"{name} contains NaN or None. Drop those rows, or fill them in.")
        array = np.where(is_missing, np.nan, array)
    is_text = [isinstance(value, str) for value in array.flat]
    if any(is_text) and not all(is_text):
        raise ValueError(f"{name} mixes strings with other values. Convert them to one type.")
    return array if any(is_text) else stack(array.tolist(), name)


def open_numbers(values: Any, name: str, may_have_gaps: bool = False) -> np.ndarray:
    """Targets or weights as float64, which is finite but for any gaps."""
    array = open_row_values(values, name, may_have_gaps)
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations; convert them to numbers.")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    try:
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    allow_nan = may_have_gaps and has_several_columns(array)
    assert_all_finite(array, allow_nan=allow_nan, input_name=name)
    return array


def has_several_columns(array: np.ndarray) -> bool:
    return array.ndim == 2 and array.shape[1] > 1


def copy_checked(target: np.ndarray, values: Any, name: str) -> None:
    """Take in an array that a user has assigned, or that a file holds."""
    values = np.asarray(values)
    if values.shape != target.shape or values.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must hold real numbers in the shape {target.shape}; got {values.dtype} in "
            f"the shape {values.shape}."
        )
    with np.errstate(over="ignore"):
        target[...] = values
    if not np.isfinite(target).all():
        raise ValueError(f"{name} contains NaN, infinity or a value too large for {target.dtype}.")


def stack(items: Any, name: str) -> np.ndarray:
    if len(items) and all(isinstance(item, str) for item in items):
        # An array of strings gives every entry the room of the longest.
        widths = np.fromiter(map(len, items), int, len(items))
        is_wasteful = widths.max() > WIDEST_STRINGS + 2 * widths.mean()
        return np.array(items, dtype=object if is_wasteful else str)
    try:
        array = np.asarray(items)
    except ValueError as error:
        raise ValueError(
            f"The samples of {name} differ in shape. Give them one shape, as skdnn.images."
            f"ImageLoader does for images. Signals may differ in length under head='gap'."
        ) from error
    # Beside a string, NumPy turns numbers and NaN into strings too.
    if array.dtype.kind in "US":
        objects = np.array(items, dtype=object)
        if not all(isinstance(value, str | bytes) for value in objects.flat):
            return objects
    return array


def _is_missing(objects: np.ndarray) -> np.ndarray:
    if pandas := sys.modules.get("pandas"):  # its NA cannot be compared
        return pandas.isna(objects)
    return np.equal(objects, np.array(None)) | (objects != objects)
