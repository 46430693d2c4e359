"""What the rules behind "auto" need to know of the values, each from a small sample."""

from math import ceil
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from skdnn._data.blas import one_blas_thread
from skdnn._data.relatives import find_originals
from skdnn._data.rows import Data
from skdnn._data.statistics import sample_of

COMPARED_IMAGES, COMPARED_SIDE = 1500, 32
COMPARED_SAMPLES, COMPARED_VALUES = 600, 1024


def evenness(data: Data, needs_classes: bool) -> float:
    """The share of a batch that informs its statistics, given repeated rows and uneven weights.

    It is none if it `needs_classes` and has only one.
    """
    rows = sample_of(data.rows, 256 if data.X[:1].size < 2**14 else 32)
    if needs_classes and len(np.unique(data.codes[rows])) == 1:
        return 0.0
    repeated = np.bincount(find_originals(data.X, rows)).max()
    shares = np.ones(1) if data.shares is None else data.shares[data.rows]
    return float((1 - (repeated - 1) / len(rows)) * shares.mean() ** 2 / np.mean(shares**2))


def number_classes(codes: Any) -> np.ndarray:
    """Each combination of several labels counts as a class."""
    return codes[:, 0] if codes.shape[1] == 1 else find_originals(codes, np.arange(codes.shape[0]))


def rarest_share(data: Data) -> float:
    """The weight of the rarest class or label that occurs, beside an even share."""
    weights = np.ones(data.codes.shape[0]) if data.shares is None else data.shares
    if data.codes.shape[1] == 1:
        totals = np.bincount(data.codes[:, 0], weights)
        return float(totals[totals > 0].min() / totals[totals > 0].mean()) if totals.any() else 1.0
    rates = np.nan_to_num(data.codes.T @ weights) / (weights.sum() or 1)
    return float(2 * rates.min(where=rates > 0, initial=0.5))


def handedness(images: np.ndarray, classes: np.ndarray, rows: np.ndarray) -> float:
    """The share of images whose closest match within their class is not a mirrored one.

    It is about a half where the mirror image of a class is that class, and near one for digits.
    """
    rows = sample_of(rows, COMPARED_IMAGES)
    height, width = images.shape[1:3]
    # The columns that are kept must be symmetric too.
    half = np.arange(0, (width + 1) // 2, ceil(width / COMPARED_SIDE))
    lines, columns = np.arange(0, height, ceil(height / COMPARED_SIDE)), np.r_[half, ~half[::-1]]
    unmirrored = []
    for number in np.unique(classes[rows]):
        members = rows[classes[rows] == number]
        if len(members) < 2:
            continue
        x = np.nan_to_num(images[np.ix_(members, lines, columns)].astype(np.float64))
        x /= abs(x).max() or 1
        x -= x.mean(axis=(1, 2), keepdims=True)
        x /= np.sqrt(np.sum(x * x, axis=(1, 2, 3), keepdims=True)) + 1e-30
        flat, mirrored = x.reshape(len(x), -1), x[:, :, ::-1].reshape(len(x), -1)
        with one_blas_thread():
            best = [(flat @ y.T - 9 * np.eye(len(x))).max(axis=1) for y in (flat, mirrored)]
        unmirrored += list(best[0] >= best[1])
    return float(np.mean(unmirrored)) if len(unmirrored) >= 32 else 1.0


def kinship(
    samples: np.ndarray, classes: np.ndarray, rows: np.ndarray, groups: np.ndarray
) -> float:
    """How often a sample's nearest other is of its class, from zero by chance to one for always."""
    chosen = sample_of(np.arange(len(rows)), COMPARED_SAMPLES)
    rows, groups, n_axes = rows[chosen], groups[chosen], samples.ndim - 2
    every = slice(None, None, ceil((samples[0].size / COMPARED_VALUES) ** (1 / n_axes)))
    x = np.nan_to_num(
        np.asarray(samples)[(slice(None), *[every] * n_axes)][rows].astype(np.float64)
    )
    x /= abs(x).max() or 1
    x -= x.mean(axis=0)
    x /= x.reshape(-1, x.shape[-1]).std(axis=0) + 1e-30
    x = x.reshape(len(x), -1)
    with one_blas_thread():
        distances = euclidean_distances(x, squared=True)
    distances[groups == groups[:, None]] = np.inf
    own = classes[rows]
    agreement, chance = np.mean(own[distances.argmin(axis=1)] == own), np.mean(own == own[:, None])
    return float((agreement - chance) / (1 - chance)) if chance < 1 else 1.0
