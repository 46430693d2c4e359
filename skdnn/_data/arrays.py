"""Arrays from what users hand over, and walks through large ones."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite

CHUNK_VALUES = 2**18


def chunks_of(rows: np.ndarray, X: np.ndarray) -> Iterator[np.ndarray]:
    size = max(1, CHUNK_VALUES * len(X) // X.size)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def open_row_values(values: Any, name: str) -> np.ndarray:
    """Targets, classes or weights as an array of their own kind, with nothing missing."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} contains masked values. Drop those rows, or fill them in.")
    if issparse(values):
        values = values.toarray()
    array = stack(values, name) if isinstance(values, list | tuple) else np.asarray(values)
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
    return array if any(is_text) else stack(array.tolist(), name)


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


def stack(items: Any, name: str) -> np.ndarray:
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
