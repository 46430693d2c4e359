"""Finds near copies, in time that grows in line with the rows.

Among independent rows, the number of a row's neighbours grows steadily with the distance, as a
power whose exponent is the data's dimension. Near copies show as a pause in that growth.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import issparse

from skdnn._data.arrays import chunks_of
from skdnn._data.statistics import largest_magnitudes, sample_of

Unlikeness = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of the targets of pairs of rows

SKETCH_VALUES, NARROWEST_SKETCH, WIDEST_SKETCH = 2**20, 16, 48
N_SORTERS = 12
N_PROBES, PROBES_AT_ONCE, N_NEIGHBOURS = 128, 8, 512
RADII = 0.7 * 2 ** (np.arange(-40, 1) / 6)  # in the usual distance between two rows
WINDOW = 2  # radii, over which the exponent is taken
LEAST_SHARE = 0.05  # of the rows that have a near copy
DEEPEST_PAUSE = 0.35  # the exponent in the pause, beside its peak farther out
LEAST_GAIN = 0.5  # how much more alike near copies' targets are than the next nearest rows'
STANDARD_ERRORS = 2.5
N_TREES, LEAF_ROWS, MANY_ROWS = 3, 256, 2**16


def sketch(X: Any, rows: np.ndarray) -> np.ndarray:
    """Each row as a short float32 vector. Two rows are usually at the distance one.

    A column counts less if related rows differ in it, as they do in one about a visit among those
    about the customer.
    """
    width, rng = X.shape[1] if issparse(X) else X[0].size, np.random.default_rng(0)
    kept = min(width, WIDEST_SKETCH, max(NARROWEST_SKETCH, SKETCH_VALUES // len(rows)))
    mixing = rng.random((width, kept), np.float32) - 0.5 if kept < width else None

    def project(values: Any) -> np.ndarray:
        return values if mixing is None else values @ mixing

    if issparse(X):
        part = X[rows].multiply(1 / np.maximum(largest_magnitudes(X, rows), 1)).astype(np.float32)
        return _normalised(np.nan_to_num(part.toarray() if mixing is None else project(part)))
    count = max(16, min(4096, 2**18 // width))
    scale = _scaler(sample := X[np.random.default_rng(0).permutation(sample_of(rows, count))])
    weights = _tightness(scale(sample)) if X.ndim == 2 else np.float32(1)
    points = np.empty((len(rows), kept), np.float32)
    for places in chunks_of(np.arange(len(rows)), X):
        points[places] = project(scale(X[rows[places]]) * weights)
    return _normalised(points)


def _tightness(z: np.ndarray) -> np.ndarray:
    """For each column, how far related rows agree in it, or ones if none seem to be related.

    Rows that lie next to each other in one column are often related, and those a little apart are
    not. The first agree better than the second in whatever other columns related rows share.
    """
    n_values = np.count_nonzero(np.diff(np.sort(z, axis=0), axis=0), axis=0)
    sorters, lag = np.argsort(-n_values, kind="stable")[:N_SORTERS], max(2, len(z) // 25)
    gains = np.zeros((len(sorters), z.shape[1]))
    for gain, column in zip(gains, sorters, strict=True):
        ordered = z[np.argsort(z[:, column], kind="stable")]
        near, apart = (abs(ordered[x:] - ordered[:-x]).mean(axis=0) for x in (1, lag))
        gain[:] = 1 - near / np.where(apart > 0, apart, np.nan)
        gain[column] = np.nan
    counts = np.maximum(np.count_nonzero(gains == gains, axis=0), 1)
    gains, errors = np.nansum(gains, axis=0) / counts, 1 / np.sqrt(counts * len(z))
    usual = np.median(gains[gains > 4 * errors]) if np.sum(gains > 4 * errors) > 1 else np.nan
    return np.nan_to_num(2 * gains / usual - 0.3, nan=1).clip(0, 1).astype(np.float32)


def link_near_copies(
    points: np.ndarray, unlike: Unlikeness, least_gain: float
) -> np.ndarray | None:
    """(2, links) numbers of the points, which stand for distinct rows.

    None if memorising a near copy's target would lower the unlikeness by less than `least_gain`.
    """
    if not (radius := _find_radius(points, unlike, least_gain)):
        return None
    rng, links, ones = np.random.default_rng(0), [], np.ones(len(points), np.float32)
    halves = _squares(points) / 2 - np.float32(radius**2 / 4)
    # Many rows get few epochs, in which a link that is missed does little harm.
    n_trees = N_TREES - (len(points) > MANY_ROWS)
    for leaf in (x for _ in range(n_trees) for x in _halve(points, rng)):
        # One product gives half of the squared radius less each squared distance.
        own, rest = points[leaf], np.array([-halves[leaf], ones[leaf]]).T
        is_near = np.hstack([own, rest]) @ np.hstack([own, rest[:, ::-1]]).T >= 0
        np.fill_diagonal(is_near, True)
        others = np.append(is_near.argmax(1), ~is_near[:, ::-1].argmax(1))
        pairs = np.array([np.append(leaf, leaf), leaf[others]])
        links.append(pairs[:, pairs[0] != pairs[1]])
    return np.concatenate(links, axis=1)


def _normalised(points: np.ndarray) -> np.ndarray:
    points -= points.mean(axis=0, dtype=float).astype(np.float32)
    points /= np.sqrt(2 * np.einsum("ij,ij->", points, points, dtype=float) / len(points)) or 1
    return points


def _scaler(sample: Any) -> Callable[[Any], np.ndarray]:
    """A 0/1 column keeps its scale, so that a category counts as one column however many it has."""
    values = np.sort(np.asarray(sample, np.float64).reshape(-1, sample.shape[-1]), axis=0)
    last = np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0)
    ranks = (np.linspace(0.005, 0.995, 100)[:, None] * last).round().astype(int)
    quantiles = np.take_along_axis(values, ranks, axis=0)
    center, extent = quantiles[50], quantiles[-1] - quantiles[0]
    is_binary = ((quantiles == quantiles[0]) | (quantiles == quantiles[-1])).all(axis=0)
    spread = np.where(is_binary, extent, extent * ((quantiles - center) / extent).std(axis=0))
    factor = np.where(spread > 0, 1 / spread, 0)

    def scale(X: Any) -> np.ndarray:
        z = ((np.asarray(X) - center) * factor).clip(-6, 6).astype(np.float32).reshape(len(X), -1)
        return np.where(z == z, z, np.float32(0))

    return scale


def _squares(points: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", points, points)


def _find_radius(points: np.ndarray, unlike: Unlikeness, least_gain: float) -> float | None:
    """Where the growth pauses for some rows that are compared with all, if it does."""
    probes = sample_of(np.arange(len(points)), N_PROBES)
    neighbours, distances = _nearest(points, probes)
    counts = np.array([np.searchsorted(line, RADII**2, "right") for line in distances])
    logs, shares = np.log1p(counts), (counts > 0).mean(axis=0)
    is_open = counts[:, WINDOW:] < distances.shape[1]  # it has not run out of neighbours
    growth = ((logs[:, WINDOW:] - logs[:, :-WINDOW]) * is_open).sum(axis=0)
    exponents = (growth + 0.5) / np.maximum(((counts[:, WINDOW:] > 0) & is_open).sum(axis=0), 1)
    is_judged = (shares[:-WINDOW] >= LEAST_SHARE) & (is_open.mean(axis=0) > 0.4)
    if not is_judged.any():
        return None
    # By the last radius, the growth towards the bulk of the rows may not have begun.
    rest = np.log(len(points) / 2 / (1 + counts[:, -1])).mean() / np.log(RADII[-1] ** -1)
    rest *= np.log(RADII[WINDOW] / RADII[0])
    peaks = np.maximum.accumulate(np.append(exponents * is_judged, rest)[::-1])[:0:-1]
    depths = np.where(is_judged, exponents / peaks, np.inf)
    differences = unlike(probes[:, None], neighbours)
    ranks = np.arange(distances.shape[1])
    for place in np.argsort(depths, kind="stable")[: np.count_nonzero(depths < DEEPEST_PAUSE)]:
        inside = counts[:, place + 1, None]
        parts = ranks < inside, (inside <= ranks) & (ranks < inside + 8 * (inside > 0))
        near, next_nearest = ((differences * x).sum(1) / np.maximum(x.sum(1), 1) for x in parts)
        gains = next_nearest - near
        by_chance = STANDARD_ERRORS * np.sqrt(np.sum(gains**2))
        wanted = max(LEAST_GAIN * next_nearest.sum(), least_gain * np.count_nonzero(inside))
        if gains.sum() > max(wanted, by_chance):
            return float(RADII[place + 1])
    return None


def _nearest(points: np.ndarray, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each probe's neighbours, nearest first, and their squared distances."""
    count, squares = min(N_NEIGHBOURS, len(points) - 1), _squares(points)
    nearest, distances = np.empty((len(probes), count), np.intp), np.empty((len(probes), count))
    for start in range(0, len(probes), PROBES_AT_ONCE):
        part = probes[start : start + PROBES_AT_ONCE]
        for place, line in enumerate((-2 * points[part]) @ points.T, start):
            line += squares
            line[probes[place]] = np.inf
            # Partitioning values is ten times as fast as partitioning their places.
            (found,) = np.nonzero(line <= np.partition(line, count - 1)[count - 1])
            nearest[place] = found[np.argsort(line[found])[:count]]
            distances[place] = line[nearest[place]] + squares[probes[place]]
    return nearest, distances


def _halve(points: np.ndarray, rng: Generator) -> list[np.ndarray]:
    """Cuts the points along one random direction after another, which seldom parts near ones."""
    parts = [np.arange(len(points))]
    while len(parts[-1]) > LEAF_ROWS:
        places = points @ rng.standard_normal(points.shape[1], np.float32)
        parts = [x[np.argpartition(places[x], len(x) // 2)] for x in parts]
        parts = [half for x in parts for half in (x[: len(x) // 2], x[len(x) // 2 :])]
    return parts
