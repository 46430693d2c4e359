"""Holds rows out for validation."""

from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from skdnn._data.columns.folds import hash_numbers
from skdnn._data.rows import Data
from skdnn._data.samples import CHUNK_VALUES

# With fewer distinct rows or more copies, rows are equal because the columns have few values.
FEWEST_ORIGINALS, LEAST_ORIGINAL_SHARE, MOST_COPIES = 50, 0.2, 20


def hold_out(
    data: Data, fraction: float, stratify: bool, seed: int, n_folds: int = 1
) -> list[tuple[Data, Data]]:
    """Training and validation rows, for folds that are spread evenly over the rows.

    A class has a row on each side of every fold, unless it has only one.
    """
    if not fraction:
        raise ValueError("early_stopping needs a validation_fraction above zero, or X_val.")
    # A copy of a training row would vouch for memorising it, so in a bag copies keep together.
    originals = _find_originals(data) if n_folds > 1 else data.rows
    rows = np.random.default_rng([seed, 1]).permutation(data.rows[originals == data.rows])
    strata = data.codes[rows, 0] if stratify else np.zeros(len(rows), dtype=np.intp)
    order = np.argsort(strata, kind="stable")
    rows, strata, counts = rows[order], strata[order], np.bincount(strata)
    fewest = 1 if stratify or len(rows) < 4 else 2  # R² needs two rows
    quotas = np.minimum(np.maximum(np.rint(fraction * counts), fewest), counts - 1)
    if quotas.max() < 1:
        raise ValueError(
            f"early_stopping has no rows to hold out from {len(rows)} sample(s)"
            f"{', each in a class of its own' if stratify else ''}. Give X_val, or turn it off."
        )
    places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[strata]  # within the class
    folds = []
    for fold in range(n_folds):
        is_held = np.zeros(data.codes.shape[0], bool)
        is_held[rows] = (places - (fold * counts // n_folds)[strata]) % counts[strata] < quotas[
            strata
        ]
        kept, held = data.rows[~is_held[originals]], data.rows[is_held[originals]]
        folds.append((replace(data, rows=kept), replace(data, rows=held)))
    return folds


def _find_originals(data: Data) -> np.ndarray:
    """For each of the rows, the first with the same features."""
    X, rows, rng = data.X, data.rows, np.random.default_rng(0)
    if issparse(X):
        digests = (X @ rng.random(X.shape[1]))[rows]
    else:
        factors = rng.integers(2**63, size=X[:1].size, dtype=np.uint64) * 2 + 1
        parts = np.array_split(rows, min(len(rows), 1 + X.size // CHUNK_VALUES))
        digests = np.concatenate([hash_numbers(X[x]).reshape(len(x), -1) @ factors for x in parts])
    _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
    are_copies = len(firsts) >= max(FEWEST_ORIGINALS, LEAST_ORIGINAL_SHARE * len(rows))
    is_copy = are_copies & (np.bincount(groups)[groups] <= MOST_COPIES)
    return np.where(is_copy, rows[firsts[groups]], rows)
