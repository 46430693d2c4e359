"""A linear model of the unclipped columns. A network that learns its residual can extrapolate."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.linear_model import RidgeCV

from skdnn._data import statistics
from skdnn._data.blas import one_blas_thread
from skdnn._data.samples import CHUNK_VALUES
from skdnn._data.scaling import robust_spread
from skdnn._data.splits import FEWEST_ORIGINALS

REACH = 1e5  # robust spreads from the median; a value farther out is taken for a fault
MOST_VALUES, FEWEST_ROWS = 2**18, 1000  # of the sample that it is fitted on
MOST_BENT_COLUMNS = 100
PENALTIES = np.logspace(-9, 2, 12)  # for each row


@dataclass(frozen=True)
class Trend:
    """(x - center) · slopes. An offset stops at `limit`; if missing or past `reach` it is 0."""

    center: np.ndarray
    reach: np.ndarray
    limit: np.ndarray
    slopes: np.ndarray  # (outputs, columns)

    def of(self, X: Any) -> np.ndarray:
        """(rows, outputs)"""
        step = max(1, CHUNK_VALUES // X.shape[1])
        parts = (self._offsets(X[start : start + step]) for start in range(0, X.shape[0], step))
        # Unlike BLAS, einsum sums a row alike whatever rows are beside it.
        return np.concatenate([np.einsum("ij,kj->ik", part, self.slopes) for part in parts])

    def _offsets(self, X: Any) -> np.ndarray:
        offsets = np.subtract(X.toarray() if issparse(X) else X, self.center, order="C")
        return np.where(abs(offsets) <= self.reach, offsets, 0).clip(-self.limit, self.limit)


class TrendFit(NamedTuple):
    trend: Trend
    score: float  # the outputs' mean R², each row left out in turn
    bent_score: float  # the same, given also features that let each column's effect bend


def learn_trend(X: Any, y: np.ndarray, rows: np.ndarray, weights: np.ndarray | None) -> TrendFit:
    """A ridge regression for each column of y, with the penalty that suits left-out rows."""
    if issparse(X):
        raise ValueError("linear_trend=True needs dense X. Pass an array, or turn it off.")
    rows = statistics.sample_of(rows, max(FEWEST_ROWS, MOST_VALUES // X.shape[1]))
    with np.errstate(all="ignore"):
        quantiles = statistics.quantiles(X, rows, weights)
        center = np.nan_to_num(quantiles[len(quantiles) // 2])
        reach = np.nan_to_num(REACH * robust_spread(quantiles))
        flat = Trend(center, reach, reach, np.zeros((y.shape[1], X.shape[1])))
        offsets, y = flat._offsets(X[rows]), y[rows]
        shares = None if weights is None else weights[rows] / weights[rows].mean()
        _, x_spread = statistics.moments(offsets, np.arange(len(rows)), shares)
        y_mean, y_spread = statistics.moments(y, np.arange(len(rows)), shares)
    if len(rows) < 3 or not (np.isfinite(x_spread).all() and np.isfinite(y_spread).all()):
        return TrendFit(flat, 0.0, 0.0)
    x_spread, y_unit = np.where(x_spread > 0, x_spread, np.inf), np.where(y_spread > 0, y_spread, 1)
    z, y = offsets / x_spread, (y - y_mean) / y_unit
    kept, shares = _merge_copies(np.hstack([z, y]), shares)
    offsets, z, y = offsets[kept], z[kept], y[kept]
    ridge = _fit_ridge(z, y, shares)
    slopes = ridge.coef_.reshape(flat.slopes.shape) * y_unit[:, None] / x_spread
    score = bent_score = float(np.mean((1 + ridge.best_score_) * (y_spread > 0)))
    if score > 0 and X.shape[1] <= MOST_BENT_COLUMNS:
        levelled = np.tanh(offsets * REACH / np.where(reach > 0, reach, np.inf))
        bends = np.hstack([levelled, levelled**2])
        bent_score = float(np.mean(1 + _fit_ridge(np.hstack([z, bends]), y, shares).best_score_))
    # The more of the target a line explains, the farther beyond its rows it can be trusted.
    unexplained = np.min(np.where(y_spread > 0, -ridge.best_score_, 1))
    limit = np.minimum(reach, abs(offsets).max(axis=0) / np.clip(unexplained, 1 / REACH, 0.5))
    return TrendFit(Trend(center, reach, limit, np.ascontiguousarray(slopes)), score, bent_score)


def _merge_copies(table: np.ndarray, weights: np.ndarray | None) -> tuple[Any, np.ndarray | None]:
    """The rows to keep, and their weights. A row is not left out while a copy of it stays in."""
    digests = np.einsum("ij,j->i", table, np.random.default_rng(0).random(table.shape[1]))
    _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
    if not FEWEST_ORIGINALS <= len(firsts) < len(table):
        return slice(None), weights
    totals = np.bincount(groups, weights)
    return firsts, totals / totals.mean()


def _fit_ridge(z: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> RidgeCV:
    with one_blas_thread():
        return RidgeCV(PENALTIES * len(z), alpha_per_target=True).fit(z, y, weights)
