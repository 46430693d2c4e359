"""Target statistics: how far the targets of a level's rows lie from those of all rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._inputs.columns.folds import N_FOLDS

MOST_STATISTICS = 16
SMOOTHING = 10  # each level gets so many imagined rows, whose target is the mean

# (fold, view): view f sees every fold but f, and the last view sees them all. A product with it
# is exactly independent of the fold left out, which a subtraction from the total would not be.
SEES = 1 - np.eye(N_FOLDS, N_FOLDS + 1)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Σ w (y − mean) / (Σ w + SMOOTHING) / std(y) over each level's rows, for each target y."""

    table: np.ndarray  # (levels + 1, targets); the last row, for rare values, is zero
    pairs: np.ndarray  # (pairs,) level × N_FOLDS + fold, ascending, for the pairs that had rows
    held_out: np.ndarray  # (pairs, targets): the level's row of `table`, learnt without the fold

    def __post_init__(self) -> None:
        table, pairs, held_out = arrays = self.table, self.pairs, self.held_out
        if not all(isinstance(array, np.ndarray) for array in arrays):
            raise TypeError("The target statistics must be arrays.")
        if not (
            [(a.dtype.kind, a.ndim) for a in arrays] == [("f", 2), ("i", 1), ("f", 2)]
            and held_out.shape == (len(pairs), table.shape[1])
            and held_out.size > 0
            and (np.diff(pairs, prepend=-1, append=(len(table) - 1) * N_FOLDS) > 0).all()
            and np.isfinite(table).all()
            and np.isfinite(held_out).all()
        ):
            raise ValueError("The target statistics are inconsistent.")
        for array in arrays:
            array.setflags(write=False)

    def look_up(self, levels: np.ndarray, folds: np.ndarray | None) -> np.ndarray:
        values = self.table[levels]
        if folds is not None:
            # A row whose pair was never seen is a new one, so the table holds nothing of it.
            pairs = levels * N_FOLDS + folds
            nearest = np.searchsorted(self.pairs, pairs).clip(max=len(self.pairs) - 1)
            seen = self.pairs[nearest] == pairs
            values[seen] = self.held_out[nearest[seen]]
        return values


class FoldedTargets:
    """The targets with their means and spreads in each view, which all columns share."""

    def __init__(self, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> None:
        self.targets = targets  # (rows, targets)
        self.weights = weights / weights.max()  # so that their sum cannot overflow
        self.weights /= self.weights.mean()
        self.folds = folds
        self.means = np.zeros((N_FOLDS + 1, targets.shape[1]))
        self.spreads = np.full_like(self.means, np.inf)  # constant targets get statistics of 0
        for view in range(N_FOLDS + 1):
            if (seen := folds != view).any():
                self._describe(view, targets[seen], self.weights[seen])

    def learn_statistics(self, levels: np.ndarray, n_levels: int) -> Statistics:
        """`levels` has each row's level, or `n_levels` for a rare value."""
        row_pairs = levels * N_FOLDS + self.folds

        def sum_by_pair(values: np.ndarray) -> np.ndarray:
            sums = np.bincount(row_pairs, values, minlength=(n_levels + 1) * N_FOLDS)
            return sums.reshape(-1, N_FOLDS)[:n_levels]

        pair_weights = sum_by_pair(self.weights)
        pairs = np.flatnonzero(pair_weights)
        weights = pair_weights @ SEES  # (levels, views)
        table = np.zeros((n_levels + 1, self.targets.shape[1]), np.float32)
        held_out = np.empty((len(pairs), self.targets.shape[1]), np.float32)
        for k, target in enumerate(self.targets.T):
            excess = sum_by_pair(self.weights * target) @ SEES - weights * self.means[:, k]
            views = excess / (weights + SMOOTHING) / self.spreads[:, k]
            table[:-1, k] = views[:, -1]
            held_out[:, k] = views[:, :-1].ravel()[pairs]
        return Statistics(table, pairs, held_out)

    def _describe(self, view: int, targets: np.ndarray, weights: np.ndarray) -> None:
        shares = weights / weights.sum()
        self.means[view] = np.einsum("i,ik->k", shares, targets)  # BLAS would depend on threads
        spreads = np.sqrt(np.einsum("i,ik->k", shares, (targets - self.means[view]) ** 2))
        varies = (np.ptp(targets, axis=0) > 0) & (spreads > 0)
        self.spreads[view, varies] = spreads[varies]


def narrow_targets(targets: Any, seed: int) -> np.ndarray:
    """Class numbers (n,) or outputs (n, k) as at most `MOST_STATISTICS` columns of floats.

    Too many are mixed with random signs, which keeps something of each.
    """
    if issparse(targets) and targets.shape[1] > MOST_STATISTICS:
        return targets @ _random_signs(targets.shape[1], seed)
    if targets.ndim == 2:
        targets = targets.toarray() if issparse(targets) else targets
        outputs = targets.astype(np.float64, copy=False)
        if outputs.shape[1] <= MOST_STATISTICS:
            return outputs
        return np.einsum("ik,km->im", outputs, _random_signs(outputs.shape[1], seed))
    classes, numbers = np.unique(targets, return_inverse=True)
    if len(classes) <= 2:
        return numbers[:, None].astype(np.float64)
    if len(classes) <= MOST_STATISTICS:
        return np.eye(len(classes))[numbers]
    return _random_signs(len(classes), seed)[numbers]


def _random_signs(n_rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).choice([-1.0, 1.0], (n_rows, MOST_STATISTICS))
