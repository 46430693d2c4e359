"""Reads infinity, as from a ratio, as a value that lies beyond all the others of its column."""

from typing import Any

import numpy as np

from skdnn._data.arrays import parts_of

LARGEST = float(np.finfo(np.float32).max)


def learn_extremes(
    X: np.ndarray, rows: np.ndarray, signs: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """(2, columns) that stand for −∞ and ∞, and X with them in place.

    They lie half the finite values' range beyond each end of it. No value may pass them in a
    monotonic column, which has one of the `signs`. They clip it, so are as far out as can be unless
    training reads them.
    """
    low, high = np.full((2, X.shape[1]), np.nan)
    is_read = np.zeros((2, X.shape[1]), bool)
    for values in parts_of(X, rows):
        if (is_infinite := np.isinf(ends := _ends(values))).any():
            is_read |= is_infinite & [ends[0] < 0, ends[1] > 0]
            ends = _ends(np.where(np.isinf(values), np.nan, values))
        low, high = np.fmin(low, ends[0]), np.fmax(high, ends[1])
    low, high = np.nan_to_num([low, high]).clip(-LARGEST, LARGEST)
    margin = np.where(high > low, high - low, np.maximum(abs(high), 1)) / 2
    below, above = np.where(is_read | (signs is None or signs == 0), margin, np.inf)
    extremes = np.clip([low - below, high + above], -LARGEST, LARGEST)
    is_known_finite = len(rows) == len(X) and not is_read.any()
    return extremes, X if is_known_finite else replace_infinity(X, extremes)


def _ends(values: np.ndarray) -> np.ndarray:
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def holds_infinity(X: Any) -> bool:
    if not (isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.size):
        return False
    return any(np.isinf(part).any() for part in parts_of(X))


def replace_infinity(X: Any, extremes: np.ndarray | None) -> Any:
    if extremes is None or not holds_infinity(X):
        return X
    low, high = extremes.astype(np.result_type(X, np.float32))
    return np.where(np.isinf(X), np.where(X > 0, high, low), X)
