"""Clips wild values, such as a sensor's −999, so that none can set a scale or steer a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._data.arrays import chunks_of, copy_checked
from skdnn._data.statistics import sample_of
from skdnn._inputs.signals import Padded

GAP = 8  # a wild value lies this many times as far from the median as any tame one
MOST_WILD = 0.1  # of the values, or of the distinct values
FEW_VALUES = 4  # and one in a hundred. More distinct ones are the tail of a real quantity.
MARGIN = 2  # times the tame values' reach, so that a clipped value still stands out


@dataclass(frozen=True)
class Bounds:
    """Only the columns or channels that had wild values or infinity in training have any."""

    columns: np.ndarray  # rising
    low: np.ndarray
    high: np.ndarray

    def clip(self, X: Any) -> Any:
        """X itself, unless a value is out of bounds. Infinity is left for the checks to name."""
        if isinstance(X, Padded):
            return X.changed_by(self.clip)
        if issparse(X):
            X = _storing_zeros(X, self.columns[(self.low > 0) | (self.high < 0)])
            places = np.searchsorted(self.columns, X.indices).clip(max=len(self.columns) - 1)
            is_bound = self.columns[places] == X.indices
            values = np.where(is_bound, X.data.clip(self.low[places], self.high[places]), X.data)
            return type(X)((values.astype(_floats(X)), X.indices, X.indptr), X.shape)
        values = X[..., self.columns]
        if not ((values < self.low) | (values > self.high)).any():
            return X
        X = X.astype(_floats(X))
        X[..., self.columns] = np.where(np.isinf(values), values, values.clip(self.low, self.high))
        return X

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_channels: int) -> "Bounds":
        bounds = cls(np.empty(len(state["low"]), np.intp), *np.empty((2, len(state["low"]))))
        for name, array in vars(bounds).items():
            copy_checked(array, state[name], "Its bounds")
        if (
            not len(bounds.low)
            or (np.diff(bounds.columns, prepend=-1, append=n_channels) < 1).any()
        ):
            raise ValueError("its bounds do not match its input")
        return bounds


def tightened(bounds: Bounds | None, columns: np.ndarray, limits: np.ndarray) -> Bounds:
    """With these rising columns held within their (2, columns) `limits` too."""
    if bounds is None:
        return Bounds(columns, *limits)
    joined, places = np.unique(np.r_[bounds.columns, columns], return_inverse=True)
    low, high = np.full((2, len(joined)), [[-np.inf], [np.inf]])
    np.maximum.at(low, places, np.r_[bounds.low, limits[0]])
    np.minimum.at(high, places, np.r_[bounds.high, limits[1]])
    return Bounds(joined, low, high)


def _storing_zeros(X: Any, columns: np.ndarray) -> Any:
    """With an entry in every row of these columns, so that their zeros are clipped too."""
    if not len(columns):
        return X
    entries, (rows, places) = X.tocoo(), np.indices((X.shape[0], len(columns))).reshape(2, -1)
    values = np.pad(entries.data, (0, len(rows)))
    return type(X)(
        (values, (np.r_[entries.row, rows], np.r_[entries.col, columns[places]])), X.shape
    )


def _floats(X: Any) -> type:
    return np.float32 if X.dtype == np.float32 else np.float64


def learn_bounds(X: Any, rows: np.ndarray, outputs: np.ndarray | None) -> Bounds | None:
    """A row whose regression `outputs` are wild too is taken at its word."""
    if X.dtype.itemsize == 1:
        return None
    found, trusted = [], np.zeros(X.shape[0], bool)
    with np.errstate(all="ignore"):
        suspects = _sparse_suspects(X, rows) if issparse(X) else _dense_suspects(X, rows)
        for y in outputs.T if suspects and outputs is not None else ():
            distances = abs(y[rows] - np.nanmedian(y[rows]))
            trusted[rows] |= distances > _tame_reach(distances)
        for column, center, own_rows, distances in suspects:
            reach = _tame_reach(distances)
            if reach < np.inf and not trusted[own_rows[distances > reach]].all():
                found.append((column, center - MARGIN * reach, center + MARGIN * reach))
    return Bounds(*map(np.array, zip(*found, strict=True))) if found else None


def _tame_reach(distances: np.ndarray) -> float:
    """The distance beneath the lowest gap that has few values above it, or else infinity."""
    values, counts = np.unique(
        distances[(distances > 0) & (distances < np.inf)], return_counts=True
    )
    n_above = np.arange(len(values))[::-1]
    shares_above = np.minimum(1 - np.cumsum(counts) / counts.sum(), n_above / len(values))
    are_few = (shares_above <= MOST_WILD) & (n_above <= FEW_VALUES + len(values) / 100)
    is_gap = (values[1:] > GAP * values[:-1]) & are_few[:-1]
    return float(values[is_gap.argmax()]) if is_gap.any() else np.inf


# A column, its median, some rows, and how far each of them strays from it.
Suspect = tuple[Any, float, np.ndarray, np.ndarray]


def _dense_suspects(X: np.ndarray, rows: np.ndarray) -> list[Suspect]:
    """Those whose farthest value has few others near it. A signal counts as its own farthest."""
    sampled = sample_of(rows, max(8, min(512, 2**17 // X[0].size)))
    values = np.sort(np.asarray(X[sampled], np.float64).reshape(-1, X.shape[-1]), axis=0)
    X = X.extremes if isinstance(X, Padded) else np.asarray(X)
    center = values[np.count_nonzero(values == values, axis=0) // 2, np.arange(X.shape[-1])]

    def stray(part: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        part = part[..., columns].reshape(len(part), -1, len(center[columns]))
        ends = (extreme.reduce(part, axis=1) - center[columns] for extreme in (np.fmin, np.fmax))
        return np.fmax(*map(abs, ends))

    farthest = np.fmax.reduce([np.fmax.reduce(stray(X[x])) for x in chunks_of(rows, X)])
    seen = stray(X[sampled])
    n_near = ((GAP * seen > farthest) & (seen < farthest)).sum(axis=0)
    n_far = ((GAP * seen <= farthest) & (seen > 0)).sum(axis=0)
    (columns,) = np.nonzero((n_near <= 2 * MOST_WILD * n_far) & (n_far > 0))
    if not len(columns):
        return []
    distances = np.concatenate([stray(X[x], columns) for x in chunks_of(rows, X)])
    return [(j, center[j], rows, x) for j, x in zip(columns, distances.T, strict=True)]


def _sparse_suspects(X: Any, rows: np.ndarray) -> list[Suspect]:
    part = X[rows]
    sizes, farthest = abs(part.data.astype(np.float64)), np.zeros(X.shape[1])
    np.fmax.at(farthest, part.indices, sizes)
    is_far = GAP * sizes <= farthest[part.indices]
    n_far, n_all = (np.bincount(part.indices, x, X.shape[1]) for x in (is_far, None))
    (columns,) = np.nonzero(2 * n_far > n_all)
    part = part[:, columns].tocsc()
    owners, values = (np.split(x, part.indptr[1:-1]) for x in (part.indices, abs(part.data)))
    return [(j, 0.0, rows[i], x) for j, i, x in zip(columns, owners, values, strict=False)]
