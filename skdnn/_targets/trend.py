"""A linear model of the unclipped columns. A network that learns its residual can extrapolate."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from skdnn._data import statistics
from skdnn._data.arrays import CHUNK_VALUES
from skdnn._data.blas import one_blas_thread
from skdnn._data.rows import Data, Folds, Split
from skdnn._inputs.scaling import robust_spread
from skdnn._targets.gaps import has_gaps, known_moments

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
    score: float  # the outputs' mean R², on held-out rows
    bent_score: float  # the same, given also features that let each column's effect bend
    folds: list[tuple[np.ndarray, Trend]]  # some rows, and the trend that was fitted without them

    def optimism(self, X: Any) -> np.ndarray:
        """How far the trend has moved towards each row's own target, by having seen it."""
        moves = np.zeros((X.shape[0], len(self.trend.slopes)))
        for rows, other in self.folds:
            moves[rows] = replace(other, slopes=self.trend.slopes - other.slopes).of(X[rows])
            moves[rows] -= moves[rows].mean(axis=0)
        return moves

    def without(self, is_left_out: np.ndarray) -> "TrendFit":
        """The other columns keep their slopes, so the residual holds just these ones' effects."""

        def flatten(trend: Trend) -> Trend:
            return replace(trend, slopes=np.where(is_left_out, 0, trend.slopes))

        folds = [(rows, flatten(other)) for rows, other in self.folds]
        return self._replace(trend=flatten(self.trend), folds=folds)


class _Ridges(NamedTuple):
    slopes: np.ndarray  # (fits + 1, outputs, columns)
    unexplained: np.ndarray  # the share of each output's variance, on the held-out rows


def learn_trend(data: Data, folds: Folds) -> TrendFit:
    """A ridge regression for each column of y, with the penalty that suits held-out rows."""
    X, weights = data.X, data.shares
    rows = statistics.sample_of(data.rows, max(FEWEST_ROWS, MOST_VALUES // X.shape[1]))
    with np.errstate(all="ignore"):
        quantiles = statistics.quantiles(X, rows, weights)
        center = np.nan_to_num(quantiles[len(quantiles) // 2])
        reach = np.nan_to_num(REACH * robust_spread(quantiles))
        flat = Trend(center, reach, reach, np.zeros((data.codes.shape[1], X.shape[1])))
        offsets, y = flat._offsets(X[rows]), data.codes[rows]
        shares = np.ones(len(rows)) if weights is None else weights[rows]
        _, x_spread = statistics.moments(offsets, np.arange(len(rows)), shares)
        y_mean, y_spread = known_moments(y, np.arange(len(rows)), shares)
    sampled = [Split(*(np.flatnonzero(np.isin(rows, x)) for x in split)) for split in folds.splits]
    usable = [i for i, split in enumerate(sampled) if all(map(len, split))]
    if len(rows) < 3 or not (
        usable and np.isfinite(x_spread).all() and np.isfinite(y_spread).all()
    ):
        return TrendFit(flat, 0.0, 0.0, [])
    fits = [sampled[i] for i in usable]
    x_spread, y_unit = np.where(x_spread > 0, x_spread, np.inf), np.where(y_spread > 0, y_spread, 1)
    z, y = offsets / x_spread, (y - y_mean) / y_unit
    with one_blas_thread():
        slopes, unexplained = _cross_fit(z, y, shares, fits)
        score = bent_score = float(np.mean((1 - unexplained) * (y_spread > 0)))
        if score > 0 and X.shape[1] <= MOST_BENT_COLUMNS:
            levelled = np.tanh(offsets * REACH / np.where(reach > 0, reach, np.inf))
            bent = _cross_fit(np.hstack([z, levelled, levelled**2]), y, shares, fits)
            bent_score = float(np.mean(1 - bent.unexplained))
    # The more of the target a line explains, the farther beyond its rows it can be trusted.
    least = np.min(np.where(y_spread > 0, unexplained, 1))
    limit = np.minimum(reach, abs(offsets).max(axis=0) / np.clip(least, 1 / REACH, 0.5))
    *others, trend = (
        Trend(center, reach, limit, np.ascontiguousarray(x * y_unit[:, None] / x_spread))
        for x in slopes
    )
    held_out = (folds.splits[i].held_out for i in usable)
    return TrendFit(trend, score, bent_score, list(zip(held_out, others, strict=True)))


def _cross_fit(z: np.ndarray, y: np.ndarray, shares: np.ndarray, fits: list[Split]) -> _Ridges:
    """A ridge for the training rows of each of `fits`, which number those of z, and one for all."""
    if has_gaps(y):
        each = [_cross_fit_known(z, column, shares, fits) for column in y.T]
        return _Ridges(
            np.hstack([x.slopes for x in each]), np.hstack([x.unexplained for x in each])
        )
    basis = None if len(z) >= z.shape[1] else np.linalg.qr(z.T)[0]
    z, everything = z if basis is None else z @ basis, np.arange(len(z))
    width, table = z.shape[1], np.hstack([np.ones((len(z), 1)), z, y]) * np.sqrt(shares)[:, None]
    products = table[:, : 1 + width].T @ table
    errors, paths = np.zeros((len(PENALTIES), y.shape[1])), []
    for training, held_out in [*fits, Split(everything, everything[:0])]:
        left_out = np.delete(table, training, axis=0)  # they are the fewer
        moments = (products - left_out[:, : 1 + width].T @ left_out) / shares[training].sum()
        z_mean, y_mean = np.split(moments[0, 1:], [width])
        covariances = moments[1:, 1:] - np.outer(z_mean, moments[0, 1:])
        values, vectors = np.linalg.eigh(covariances[:, :width])
        turned = vectors.T @ covariances[:, width:]
        path = vectors @ (turned / (values.clip(0) + PENALTIES[:, None])[..., None])
        residuals = np.tensordot(z[held_out] - z_mean, path, (1, 1)) + (y_mean - y[held_out, None])
        errors += np.tensordot(shares[held_out], residuals**2, 1)
        paths.append(path)
    errors /= sum(shares[split.held_out].sum() for split in fits)
    slopes = np.array(paths)[:, errors.argmin(axis=0), :, np.arange(y.shape[1])]
    slopes = slopes.transpose(1, 0, 2)
    return _Ridges(slopes if basis is None else slopes @ basis.T, errors.min(axis=0))


def _cross_fit_known(
    z: np.ndarray, y: np.ndarray, shares: np.ndarray, fits: list[Split]
) -> _Ridges:
    """For one output, on the rows that give it. It stays flat if those are too few."""
    shares = np.where(np.isnan(y), 0, shares)
    can_train = all(shares[split.training].any() for split in fits)
    if not (can_train and any(shares[split.held_out].any() for split in fits)):
        return _Ridges(np.zeros((len(fits) + 1, 1, z.shape[1])), np.ones(1))
    return _cross_fit(z, np.nan_to_num(y)[:, None], shares, fits)
