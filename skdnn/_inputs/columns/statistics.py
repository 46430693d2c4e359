"""Target statistics: how far the targets of a level's rows lie from those of all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skdnn._data.rows import Folds, Split
from skdnn._inputs.columns.aims import Aimed
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.category import Category
from skdnn._inputs.columns.levels import Levels

SMOOTHING = 10  # each level gets so many imagined rows, whose target is the mean
N_ROW_FOLDS = 8
MOST_HIDDEN, MOST_HIDDEN_SHARE = 3, 0.5  # of an identifier's rows
LARGE_LEVEL = 50  # rows
MOST_UNEXPLAINED = 0.15  # of the targets' variance, by an identifier of large levels


def learn_statistics(category: Category, column: Column, aimed: Aimed, folds: Folds) -> Category:
    """Σ w (y − mean) / (Σ w + SMOOTHING) over each level's rows, for each standardised target y.

    A level that lies within one fold cannot be cross-fitted. If the folds are the user's, new rows
    will not have it either, and it goes. If they are a guess and most levels are such, the column
    is an identifier, whose levels may or may not come again.
    """
    levels = category.find(column)
    n_rows, n_confined = _count_confined(levels, len(category.levels), folds.splits)
    if folds.are_given:
        category = category.keeping((n_confined < n_rows) | (n_rows == 0))
        levels = category.find(column)
    elif n_confined.sum() > n_rows.sum() / 2:
        category = replace(category, shares=category.shares[:0], is_identifier=True)
    if not category.levels:
        return category
    table = _table(levels, len(category.levels), aimed, np.arange(len(levels)))
    return replace(category, statistics=table.astype(np.float32))


def cross_fit_statistics(
    category: Category, column: Column, aimed: Aimed, folds: Folds, rng: np.random.Generator
) -> np.ndarray:
    """Each row's statistics, from rows outside its fold. One that is in no fold gets zeros."""
    levels, splits = category.find(column), folds.splits
    if category.is_identifier and not folds.are_given:
        rows = np.flatnonzero(aimed.weights.any(axis=1))
        turns = rng.permutation(len(rows)) % N_ROW_FOLDS
        splits = [Split(rows[turns != k], rows[turns == k]) for k in range(N_ROW_FOLDS)]
    scores = np.zeros(aimed.values.shape, np.float32)
    for training, held_out in splits:
        scores[held_out] = _table(levels, len(category.levels), aimed, training)[levels[held_out]]
    return scores


def may_identify(levels: Levels, aimed: Aimed) -> bool:
    """Large levels that leave something to learn are kinds of row, as the cities of a panel are."""
    rows = np.flatnonzero(aimed.weights.any(axis=1))
    sizes = np.bincount(levels.of_rows[rows])
    if not len(rows) or np.median(sizes[sizes > 0]) < LARGE_LEVEL:
        return True
    fitted = _table(levels.of_rows, len(levels.names), aimed, rows)[levels.of_rows]
    errors = (np.sum(aimed.weights * (aimed.values - x) ** 2) for x in (fitted, aimed.mean(rows)))
    return next(errors) < MOST_UNEXPLAINED * next(errors)


def choose_hidden(
    category: Category, column: Column, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The rows that are shown their level as unseen, so that the network can do without it.

    An identifier gives a few of each level's. Any other column gives one of each large level's.
    """
    levels, rows = category.find(column), rng.permutation(rows)
    rows = rows[np.argsort(levels[rows], kind="stable")]
    sizes = np.bincount(levels[rows])[levels[rows]]
    if category.is_identifier:
        shares = np.minimum(MOST_HIDDEN_SHARE, MOST_HIDDEN / sizes)
    else:
        shares = (sizes >= LARGE_LEVEL) / sizes
    reached = np.floor(np.cumsum(shares))
    return rows[np.diff(reached, prepend=0) > 0]


def _table(levels: np.ndarray, n_levels: int, aimed: Aimed, rows: np.ndarray) -> np.ndarray:
    levels, weights = levels[rows], aimed.weights[rows]
    excesses = weights * (aimed.values[rows] - aimed.mean(rows))
    sums, totals = (
        np.array([np.bincount(levels, x, n_levels + 1) for x in terms.T]).T
        for terms in (excesses, weights)
    )
    sums[-1] = 0
    return sums / (totals + SMOOTHING)


def _count_confined(
    levels: np.ndarray, n_levels: int, splits: Sequence[Split]
) -> tuple[np.ndarray, np.ndarray]:
    """Each level's held-out rows, and those of them that have no row of it to learn from."""
    counts = np.zeros((2, n_levels + 1), np.intp)
    for split in splits:
        trained, held_out = (np.bincount(levels[rows], minlength=n_levels + 1) for rows in split)
        counts += held_out, held_out * (trained == 0)
    return counts[0, :-1], counts[1, :-1]
