"""The one plan of folds, for stopping, calibration, the trend and columns learnt from targets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import numpy as np

from skdnn._data.arrays import open_row_values
from skdnn._data.relatives import find_groups, find_originals, first_places, number_in_order
from skdnn._data.rows import Folds, Split
from skdnn._inputs.reader import Lesson
from skdnn._training.job import Job

N_FOLDS = 8
GOLDEN_TURN = (5**0.5 - 1) / 2


def plan_folds(job: Job, lesson: Lesson, X: Any, keys: Sequence[np.ndarray]) -> "FoldPlan":
    """X and `keys` are what related rows are found by, unless the user has given `groups`."""
    n_rows, rows = lesson.targets.shape[0], lesson.rows
    cv = None if job.is_stream else job.params["cv"]  # its splits are of the rows of a fit
    strata = lesson.targets[rows] if lesson.targets.ndim == 1 else np.zeros(len(rows), np.intp)
    strata = np.unique(strata, return_inverse=True)[1]
    if job.groups is not None:
        groups = _number_groups(job.groups, n_rows, rows)
    else:
        groups = _free_lone_groups(find_groups(X, rows, lesson.targets, keys), strata, X, rows)
    places = _place_groups(groups, strata, lesson.seed)[groups]
    plan = FoldPlan(rows, groups, strata, places, job.groups is not None)
    if isinstance(cv, int):
        return replace(plan, splits=plan.for_networks(cv, 1 / cv))
    if cv is None:
        return plan
    splits = cv.split(*job.training[:2], job.groups) if hasattr(cv, "split") else cv
    return replace(plan, is_given=True, splits=_check_splits(splits, n_rows, rows))


@dataclass(frozen=True)
class FoldPlan:
    """Gives each row a place on a circle of length one. A fold is an arc of it.

    The rows of a group share a place, and each class is spread evenly round the circle.
    """

    rows: np.ndarray
    groups: np.ndarray  # this and the next two have an entry for each of the rows
    strata: np.ndarray
    places: np.ndarray
    is_given: bool
    splits: list[Split] | None = None  # those of `cv`, which stand in for the arcs

    @cached_property
    def n_independent(self) -> float:
        """The independent rows that these are worth: fewer if a class is made of few groups."""
        shares = np.bincount(self.strata) / len(self.rows)
        return round(1 / float(np.sum(shares**2 / _count_groups(self.groups, self.strata))), 3)

    def for_networks(self, n_networks: int, fraction: float) -> list[Split]:
        """Arcs that start at even steps, so they are a partition if `fraction` is 1/n."""
        if self.splits:
            return list(islice(cycle(self.splits), n_networks))
        if not fraction:
            raise ValueError("early_stopping needs a validation_fraction above zero, or X_val.")
        splits = [self._hold_out(i / n_networks, fraction) for i in range(n_networks)]
        if not all(len(split.held_out) for split in splits):
            raise ValueError(
                f"early_stopping has no rows to hold out from {len(self.rows)} sample(s) in "
                f"{self.groups.max() + 1} group(s), since each class needs one to train on. Give "
                f"X_val, or turn it off."
            )
        return splits

    def for_cross_fitting(self) -> Folds:
        if self.splits:
            splits, done = [], self.rows[:0]
            for training, held_out in self.splits:
                splits.append(Split(training, np.setdiff1d(held_out, done)))
                done = np.union1d(done, held_out)
        else:
            folds = (self.places * N_FOLDS).astype(int)
            splits = [Split(self.rows[folds != i], self.rows[folds == i]) for i in range(N_FOLDS)]
        return Folds([split for split in splits if all(map(len, split))], self.is_given)

    def _hold_out(self, start: float, length: float) -> Split:
        """Each class keeps a group to train on, and if it has another, holds one out."""
        distances = (self.places - start) % 1
        nearest, farthest = np.ones(self.strata.max() + 1), np.zeros(self.strata.max() + 1)
        np.minimum.at(nearest, self.strata, distances)
        np.maximum.at(farthest, self.strata, distances)
        is_held = (distances < length) | np.isin(distances, nearest)
        if len(nearest) == 1 and len(distances) >= 4:  # R² needs two rows
            is_held |= distances <= np.partition(distances, 1)[1]
        is_held &= ~np.isin(distances, farthest)
        return Split(self.rows[~is_held], self.rows[is_held])


def _place_groups(groups: np.ndarray, strata: np.ndarray, seed: int) -> np.ndarray:
    """Each group takes a stretch in proportion to its rows, among those of its rarest class."""
    sizes, class_sizes = np.bincount(groups), np.bincount(strata)
    rarest_last = np.argsort(-class_sizes[strata], kind="stable")
    own = np.empty(len(sizes), np.intp)
    own[groups[rarest_last]] = strata[rarest_last]
    order = np.random.default_rng([seed, 1]).permutation(len(sizes))
    order = order[np.argsort(own[order], kind="stable")]
    own, sizes = own[order], sizes[order]
    totals = np.bincount(own, sizes)
    middles = np.cumsum(sizes) - sizes / 2 - (np.cumsum(totals) - totals)[own]
    # Or classes of a few groups would all fall into the same folds.
    turns = (np.bincount(own) < N_FOLDS) * GOLDEN_TURN * np.arange(1, len(totals) + 1)
    places = np.empty(len(order))
    places[order] = (middles / totals[own] + turns[own]) % 1
    return places


def _number_groups(groups: Any, n_rows: int, rows: np.ndarray) -> np.ndarray:
    groups = open_row_values(groups, "groups")
    if groups.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups must have shape {(n_rows,)}, like y; got {groups.shape}.")
    if (groups != groups).any():
        raise ValueError("groups contains NaN. Give each such row a group, or drop it.")
    return number_in_order(groups.ravel()[rows])


def _count_groups(groups: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """In each class."""
    n_classes = strata.max() + 1
    return np.bincount(np.unique(groups * n_classes + strata) % n_classes)


def _free_lone_groups(
    groups: np.ndarray, strata: np.ndarray, X: Any, rows: np.ndarray
) -> np.ndarray:
    """A class that is all one cluster, or two, is not a set of related rows: that is its shape."""
    labels = first_places(groups)
    is_pure = np.bincount(groups, strata != strata[labels]) == 0
    is_free = is_pure[groups] & (_count_groups(groups, strata)[strata] < 3)
    if len(free := np.flatnonzero(is_free & (np.bincount(groups)[groups] > 1))):
        labels[free] = free[find_originals(X, rows[free])]  # exact copies still keep together
    return np.unique(labels, return_inverse=True)[1]


def _check_splits(splits: Iterable[Any], n_rows: int, rows: np.ndarray) -> list[Split]:
    """Without the rows of weight zero."""
    try:
        given = [Split(*(np.arange(n_rows)[np.asarray(x)] for x in pair)) for pair in splits]
    except (IndexError, TypeError) as error:
        raise ValueError(
            f"cv must give pairs of training and validation indices among {n_rows} rows: {error}"
        ) from error
    checked = [Split(*(x[np.isin(x, rows)] for x in split)) for split in given]
    if not checked or not all(len(x) for split in checked for x in split):
        raise ValueError("Each split of cv needs rows to train on and rows to validate.")
    if any(np.isin(*split).any() for split in checked):
        raise ValueError("A split of cv has a row among both its training and its validation rows.")
    return checked
