"""Opens the containers whose contents scikit-learn's validation would misread or not explain."""

import sys
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite

from skdnn._data.columns import Encoder
from skdnn._data.columns.column import NumpyColumn
from skdnn._data.columns.measuring import measure_column
from skdnn._data.columns.messages import naming
from skdnn._data.columns.tables import holds_only_numbers, open_values

_FOR_A_CNN = "a CNN takes only numbers. Convert it, or use a DNN for a table of mixed columns."


def is_frame(X: Any) -> bool:
    return hasattr(type(X), "columns") and hasattr(type(X), "dtypes")


def refuse_lazy_frame(X: Any, name: str) -> None:
    if is_frame(X) and not hasattr(type(X), "__len__"):
        raise TypeError(f"{name} is a lazy frame; call its collect() first.")


def open_samples(X: Any, name: str, takes_maps: bool) -> Any:
    """X with NaN for whatever is marked as missing. A frame stays a frame."""
    if isinstance(X, np.ma.MaskedArray):
        return fill_masked(X)
    if isinstance(X, list | tuple):
        X = _stack(list(map(fill_masked, X)), name)
    elif getattr(X, "ndim", None) == 1 and getattr(X, "dtype", None) == np.dtype(object):
        X = _stack(list(map(fill_masked, X)), name)  # such as a Series of images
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


def open_row_values(values: Any, name: str) -> np.ndarray:
    """Targets, classes or weights as an array of their own kind, with nothing missing."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} contains masked values. Drop those rows, or fill them in.")
    if issparse(values):
        values = values.toarray()
    array = _stack(values, name) if isinstance(values, list | tuple) else np.asarray(values)
    if array.ndim == 0:
        raise ValueError(f"{name} must be an array or a list; got {values!r}.")
    if array.dtype.kind not in "OT":
        return array
    array = array.astype(object, copy=False)
    if _is_missing(array).any():
        raise ValueError(f"{name} contains NaN or None. Drop those rows, or fill them in.")
    is_text = [isinstance(value, str) for value in array.flat]
    if any(is_text) and not all(is_text):
        raise ValueError(f"{name} mixes strings with other values. Convert them to one type.")
    return array if any(is_text) else _stack(array.tolist(), name)


def open_numbers(values: Any, name: str) -> np.ndarray:
    """Targets or weights as finite float64."""
    array = open_row_values(values, name)
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations; convert them to numbers.")
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}.")
    try:
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    assert_all_finite(array, input_name=name)
    return array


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


def _stack(items: Any, name: str) -> np.ndarray:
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
