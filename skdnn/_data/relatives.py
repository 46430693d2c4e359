"""Finds the rows that must share a fold, so that validation does not reward memorising."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._data.arrays import chunks_of

# With fewer distinct rows or more copies, rows are equal because the columns have few values.
FEWEST_ORIGINALS, LEAST_ORIGINAL_SHARE, MOST_COPIES = 50, 0.2, 20


def find_groups(X: Any, rows: np.ndarray) -> np.ndarray:
    """A number for each of the rows, counted from zero in the order of first appearance."""
    originals = find_originals(X, rows)
    counts = np.bincount(originals)
    are_copies = np.count_nonzero(counts) >= max(FEWEST_ORIGINALS, LEAST_ORIGINAL_SHARE * len(rows))
    is_copy = are_copies & (counts[originals] <= MOST_COPIES)
    return np.unique(np.where(is_copy, originals, np.arange(len(rows))), return_inverse=True)[1]


def find_originals(X: Any, rows: np.ndarray) -> np.ndarray:
    """For each of the rows, the place among them of the first with the same features."""
    rng = np.random.default_rng(0)
    if issparse(X):
        digests = (X @ rng.random(X.shape[1]))[rows]
    else:
        factors = rng.integers(2**63, size=X[:1].size, dtype=np.uint64) * 2 + 1
        parts = (_bits(X[chunk]).reshape(len(chunk), -1) for chunk in chunks_of(rows, X))
        digests = np.concatenate([part @ factors for part in parts])
    _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
    return firsts[groups]


def _bits(values: np.ndarray) -> np.ndarray:
    """The same for both zeros, and for every NaN."""
    values = np.asarray(values).astype(np.float64) + 0.0
    values[np.isnan(values)] = np.nan
    bits = values.view(np.uint64)
    return bits ^ (bits >> np.uint64(32))  # round numbers differ only in their high bits
