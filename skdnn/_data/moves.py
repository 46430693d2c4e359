"""Tests whether an augmentation keeps the classes apart.

A network that is trained on moved samples cannot tell a sample from its moved self. So a simple
classifier is tried twice, on held-out samples: as it is, and made as blind to the move.
"""

from collections.abc import Iterator
from itertools import product
from math import ceil, isqrt, prod

import numpy as np
from scipy import ndimage

from skdnn._data.blas import one_blas_thread

LONGEST_SIGNAL, WIDEST_IMAGE = 1024, 32  # larger samples are shrunk to these
MULTIPLY_ADDS = 2 * 10**9  # for one test
FEWEST_ROWS, MOST_ROWS = 48, 400
STANDARD_ERRORS = 2
LEAST_HARM = 0.15  # of a class's rows
LEAST_RECALL = 0.75  # a class that is mostly guessed gains and loses by chance


def keeps_classes_apart(
    X: np.ndarray, classes: np.ndarray, rows: np.ndarray, groups: np.ndarray, move: str, size: float
) -> bool:
    """`move` is "flip", or "shift" or "zoom" by up to `size` times the shorter side."""
    given = X[rows[:1]].shape[1:-1]
    step = ceil(max(given) / (LONGEST_SIGNAL if len(given) == 1 else WIDEST_IMAGE))
    sides = [ceil(side / step) for side in given]
    moves = list(_moves(move, size, sides))
    count = isqrt(MULTIPLY_ADDS // (len(moves) * prod(sides) * X.shape[-1]))
    chosen = _sample_by_class(classes[rows], groups, min(max(count, FEWEST_ROWS), MOST_ROWS))
    own = np.unique(classes[rows[chosen]], return_inverse=True)[1]
    if len(chosen) < 4 or not own.any():
        return True
    with np.errstate(all="ignore"), one_blas_thread():
        samples = _standardised(np.array([_shrunk(X[rows[[i]]][0], sides) for i in chosen]))
        plain = _distances(samples, samples, own)
        blind = plain
        for places in moves:
            blind = np.minimum(blind, _distances(samples, _resampled(samples, places), own))
    before, after = (max(x.argmin(axis=2) == own, key=np.sum) for x in (plain, blind))
    members = np.vstack([own == np.unique(own)[:, None], np.ones(len(own), bool)]).astype(int)
    lost, gained = members @ (before & ~after), members @ (after & ~before)
    is_sure = lost - gained > STANDARD_ERRORS * np.sqrt(lost + gained)
    is_known = members @ before >= LEAST_RECALL * members.sum(axis=1)
    is_known[-1] = True  # the last line is of all the classes together
    return not (is_known & is_sure & (lost - gained >= LEAST_HARM * members.sum(axis=1))).any()


def _moves(move: str, size: float, sides: list[int]) -> Iterator[list[np.ndarray]]:
    """For each move, and each axis, the places that the moved sample reads."""
    grids, reach = [np.arange(side, dtype=float) for side in sides], ceil(size * min(sides))
    if move == "flip":
        yield [*grids[:-1], grids[-1][::-1]]
    elif move == "shift":
        for offsets in product(range(-reach, reach + 1), repeat=len(sides)):
            yield [grid + offset for grid, offset in zip(grids, offsets, strict=True)]
    else:  # the ends move by about a position from one factor to the next
        for factor in np.linspace(1 - size, 1 + size, reach + 1):
            yield [(grid - grid.mean()) * factor + grid.mean() for grid in grids]


def _resampled(samples: np.ndarray, places: list[np.ndarray]) -> np.ndarray:
    """Linearly, as the engine does."""
    for axis, place in enumerate(places, 1):
        below, above = np.floor(place).astype(int), place % 1
        moved = samples.take(below, axis, mode="clip")
        if above.any():
            shares = above.astype(np.float32).reshape(-1, *[1] * (samples.ndim - axis - 1))
            moved += shares * (samples.take(below + 1, axis, mode="clip") - moved)
        samples = moved
    return samples


def _sample_by_class(classes: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Places among the rows, sorted by class: no relatives, and a rare class as often as any."""
    order = np.random.default_rng(0).permutation(len(classes))
    order = order[np.sort(np.unique(groups[order] * (classes.max() + 1) + classes[order], True)[1])]
    order = order[np.argsort(classes[order], kind="stable")]
    turns = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    chosen = order[np.sort(np.argsort(np.maximum(turns, 3), kind="stable")[:count])]
    return chosen[np.bincount(classes[chosen])[classes[chosen]] > 1]


def _shrunk(sample: np.ndarray, sides: list[int]) -> np.ndarray:
    sample = np.asarray(sample, np.float64)
    if (length := np.count_nonzero(sample == sample) // sample[0].size) < len(sample):
        sample = sample[np.minimum(np.arange(len(sample)), length - 1)]  # a short signal's padding
    sample = np.nan_to_num(sample)
    factors = np.divide([*sides, sample.shape[-1]], sample.shape)
    if (factors == 1).all():
        return sample
    smooth = ndimage.uniform_filter(sample, np.rint(1 / factors).astype(int))
    return ndimage.zoom(smooth, factors, order=1, mode="nearest", grid_mode=True)


def _standardised(samples: np.ndarray) -> np.ndarray:
    axes = tuple(range(samples.ndim - 1))
    samples = samples / (abs(samples).max() or 1)
    samples -= samples.mean(axis=axes)
    return (samples / (samples.std(axis=axes) + 1e-30)).astype(np.float32)


def _distances(samples: np.ndarray, moved: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(2, samples, classes): from each moved sample to a class's nearest other one, and its mean.

    The mean sees a faint difference through noise, and the nearest sample a class of many shapes.
    `classes` must be sorted.
    """
    x, y = samples.reshape(len(samples), -1), moved.reshape(len(samples), -1)
    starts, counts = np.unique(classes, return_index=True, return_counts=True)[1:]
    products, own_squares = y @ x.T, np.einsum("ij,ij->i", y, y)[:, None]
    np.fill_diagonal(products, 0)
    squares, is_own = np.einsum("ij,ij->i", x, x), classes[:, None] == np.arange(len(starts))
    pairs = squares - 2 * products
    np.fill_diagonal(pairs, np.inf)
    # A mean's square is taken from products of distinct samples, so that noise adds nothing to it.
    sums, n_others = np.add.reduceat(x, starts), counts - is_own
    cross = np.einsum("ij,ij->i", sums, sums) - np.add.reduceat(squares, starts)
    cross = cross - 2 * is_own * (x @ sums.T - squares[:, None])
    means = (
        cross / (n_others * (n_others - 1)) - 2 * np.add.reduceat(products, starts, 1) / n_others
    )
    nearest = np.minimum.reduceat(pairs, starts, axis=1)
    return np.array([nearest, np.where(n_others > 1, means, nearest)]) + own_squares
