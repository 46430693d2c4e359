"""Weighted statistics of each column or channel, in float64 and bounded memory.

X is channels last, or a canonical CSR matrix. `weights` has a value for each row of X, or is None.
"""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._data.arrays import chunks_of

SAMPLE_ROWS = 20_000
SAMPLE_BLOCK_VALUES = 2**19
FEWEST_MEDIAN_ROWS, MOST_MEDIAN_ROWS, MEDIAN_VALUES = 128, 1024, 2**16
LEVELS = np.array([0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1])


def moments(
    X: Any, rows: np.ndarray, weights: np.ndarray | None, fill: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations. `fill` stands in for NaN."""
    if issparse(X):
        columns, values, shares = _sparse_entries(X, rows, weights)
        if fill is not None:
            values = np.where(np.isnan(values), fill[columns], values)
        mean = np.bincount(columns, shares * values)
        deviation = np.sqrt(np.bincount(columns, shares * (values - mean[columns]) ** 2))
        return mean, np.where(deviation <= 1e-12 * abs(mean), 0, deviation)

    origin, sums = None, np.zeros((2, X[0].size))
    for chunk in chunks_of(rows, X):
        values = np.array(X[chunk], dtype=np.float64, order="C")
        if fill is not None:
            values = np.where(np.isnan(values), fill, values)
        # Sums about the first row keep the digits of a timestamp, and are zero for a constant.
        origin = values.reshape(-1, X.shape[-1])[0].copy() if origin is None else origin
        values = values.reshape(len(chunk), -1)
        values -= np.tile(origin, values.shape[1] // len(origin))
        weighted = values if weights is None else values * weights[chunk, None]
        sums += weighted.sum(axis=0), np.einsum("ij,ij->j", weighted, values)
    total = len(rows) if weights is None else weights[rows].sum()
    shift, square = sums.reshape(2, -1, X.shape[-1]).mean(axis=1) / total
    return origin + shift, np.sqrt(np.maximum(square - shift**2, 0))


def largest_magnitudes(X: Any, rows: np.ndarray) -> np.ndarray:
    largest = np.zeros(X.shape[-1])
    if issparse(X):
        part = X[rows]
        np.fmax.at(largest, part.indices, abs(part.data.astype(np.float64)))
        return largest
    for chunk in chunks_of(rows, X):
        values = abs(X[chunk].astype(np.float64)).reshape(-1, X.shape[-1])
        largest = np.fmax(largest, np.fmax.reduce(values))
    return largest


def count_nan(X: Any, rows: np.ndarray) -> np.ndarray:
    """In each column of a table."""
    if issparse(X):
        part = X[rows] if np.isnan(X.data).any() else X[:0]
        return np.bincount(part.indices[np.isnan(part.data)], minlength=X.shape[1])
    counts = np.zeros(X.shape[1], dtype=np.intp)
    has_any = X.dtype.kind == "f" and (len(rows) < len(X) // 2 or np.isnan(X.min()))
    for chunk in chunks_of(rows, X) if has_any else ():
        counts += np.isnan(X[chunk]).sum(axis=0)
    return counts


def many_valued_columns(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The columns of a dense table that take more than two values, NaN aside."""
    low = high = X[rows[0]]
    found = np.zeros(X.shape[1], dtype=bool)
    for chunk in chunks_of(rows, X):
        values = np.vstack([low, high, X[chunk]])
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        found |= ((low < values) & (values < high)).any(axis=0)
        if found.all():
            break
    return np.flatnonzero(found)


def medians(X: Any, rows: np.ndarray, weights: np.ndarray | None, gappy: np.ndarray) -> np.ndarray:
    """Those of the columns that are not `gappy` may never be used, so get little effort."""
    half = np.array([0.5])
    if issparse(X):  # a column whose entries hold under half of the weight has the median zero
        shares = np.zeros(X.shape[0])
        shares[rows] = 1 if weights is None else weights[rows]
        filled = np.bincount(X.indices, np.repeat(shares, np.diff(X.indptr)), X.shape[1])
        result, gappy = np.zeros(X.shape[1]), np.flatnonzero(filled >= 0.49 * shares.sum())
    else:
        count = np.clip(MEDIAN_VALUES // X.shape[1], FEWEST_MEDIAN_ROWS, MOST_MEDIAN_ROWS)
        few = sample_of(rows, count)
        (result,) = quantiles(X, few, weights, half)
    if len(gappy):
        (result[gappy],) = quantiles(X, rows, weights, half, gappy)
    return result


def sample_of(rows: np.ndarray, most: int) -> np.ndarray:
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def quantiles(
    X: Any,
    rows: np.ndarray,
    weights: np.ndarray | None,
    levels: np.ndarray = LEVELS,
    channels: np.ndarray | None = None,
) -> np.ndarray:
    """(levels, channels), NaN aside.

    Where a quantile falls between two values it is their mean, so a weight of two acts as a
    repeated row. Dense data past SAMPLE_ROWS values a channel is sampled.
    """
    channels = np.arange(X.shape[-1]) if channels is None else channels
    if issparse(X):
        entries = _sparse_entries(X[:, channels], rows, weights)
        return _grouped_quantiles(*entries, len(channels), levels)
    pixels = X[0].size // X.shape[-1]
    rows = sample_of(rows, max(1, min(SAMPLE_ROWS, SAMPLE_BLOCK_VALUES // pixels)))
    block = max(1, SAMPLE_BLOCK_VALUES // (len(rows) * pixels))
    results = []
    for first in np.unique(channels // block) * block:
        chosen = channels[(first <= channels) & (channels < first + block)] - first
        sample = X[..., first : first + block][rows].reshape(len(rows) * pixels, -1)[:, chosen]
        sample = np.array(sample.T, dtype=np.result_type(X.dtype, np.float32), order="C")
        if weights is None:
            results.append(_unweighted_quantiles(sample, levels))
        else:
            groups = np.repeat(np.arange(len(sample)), sample.shape[1])
            values = sample.ravel().astype(np.float64)
            shares = np.tile(np.repeat(weights[rows], pixels), len(sample))
            results.append(_grouped_quantiles(groups, values, shares, len(sample), levels))
    return np.hstack(results)


def _unweighted_quantiles(sample: np.ndarray, levels: np.ndarray) -> np.ndarray:
    sample.sort(axis=1)  # NaN goes last
    counts = np.count_nonzero(~np.isnan(sample), axis=1)
    ranks, lines = levels[:, None] * counts, np.arange(len(sample))
    below, above = (
        sample[lines, np.clip(index, 0, np.maximum(counts - 1, 0)).astype(np.intp)].astype(float)
        for index in (np.ceil(ranks) - 1, np.floor(ranks))
    )
    return np.where(counts > 0, below / 2 + above / 2, 0)


def _grouped_quantiles(
    groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n_groups: int, levels: np.ndarray
) -> np.ndarray:
    order = np.flatnonzero(~np.isnan(values) & (weights > 0))
    order = order[np.lexsort((values[order], groups[order]))]
    groups, values, weights = groups[order], values[order], weights[order]
    present, starts, counts = np.unique(groups, return_index=True, return_counts=True)
    # Each group's shares add up to one, so group g covers the stretch from g to g + 1.
    reached = np.cumsum(weights / np.bincount(groups, weights)[groups])
    wanted = np.append(0, reached)[starts] + levels[:, None]
    below, above = (
        values[np.clip(np.searchsorted(reached, wanted + slack), starts, starts + counts - 1)]
        for slack in (-1e-8, 1e-8)
    )
    result = np.zeros((len(levels), n_groups))
    result[:, present] = below / 2 + above / 2
    return result


def _sparse_entries(
    X: Any, rows: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Columns, values and shares of the weight. One entry stands for all of a column's zeros."""
    part, n_columns = X[rows], X.shape[1]
    row_weights = np.ones(len(rows)) if weights is None else weights[rows]
    shares = np.repeat(row_weights / row_weights.sum(), np.diff(part.indptr))
    has_zeros = np.bincount(part.indices, minlength=n_columns) < len(rows)
    rest = np.maximum(1 - np.bincount(part.indices, shares, n_columns), 0) * has_zeros
    return (
        np.append(part.indices, np.arange(n_columns)),
        np.append(part.data, np.zeros(n_columns)),
        np.append(shares, rest),
    )


def unvarying_channels(X: Any, rows: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Those whose every value, NaN aside, is its center, so that the network reads only zeros."""
    if issparse(X):
        part = X if len(rows) == X.shape[0] else X[rows]
        return np.bincount(part.indices[abs(part.data) > 0], minlength=X.shape[1]) == 0
    channels = np.arange(X.shape[-1])
    for chunk in [rows[:2], *chunks_of(rows, X)]:  # most are settled by two rows
        values = np.asarray(X)[chunk][..., channels]
        channels = channels[~(abs(values - center[channels]) > 0).reshape(-1, len(channels)).any(0)]
        if not len(channels):
            break
    return np.isin(np.arange(X.shape[-1]), channels)
