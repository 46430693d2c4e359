"""The one plan of folds, for stopping, calibration, the trend and columns learnt from targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skdnn._data.relatives import find_groups
from skdnn._data.rows import Folds, Split
from skdnn._inputs.reader import Lesson

N_FOLDS = 8
GOLDEN_TURN = (5**0.5 - 1) / 2


class FoldPlan:
    """Gives each row a place on a circle of length one. A fold is an arc of it.

    Related rows share a place, and each class is spread evenly round the circle.
    """

    def __init__(self, X: Any, keys: Sequence[np.ndarray], lesson: Lesson) -> None:
        self.rows, targets = lesson.rows, lesson.targets
        self.groups = find_groups(X, self.rows)
        strata = targets[self.rows] if targets.ndim == 1 else np.zeros(len(self.rows), np.intp)
        self.strata = np.unique(strata, return_inverse=True)[1]
        self.places = _place_groups(self.groups, self.strata, lesson.seed)[self.groups]

    def for_networks(self, n_networks: int, fraction: float) -> list[Split]:
        """Arcs that start at even steps, so they are a partition if `fraction` is 1/n."""
        if not fraction:
            raise ValueError("early_stopping needs a validation_fraction above zero, or X_val.")
        splits = [self._hold_out(i / n_networks, fraction) for i in range(n_networks)]
        if not all(len(split.held_out) for split in splits):
            raise ValueError(
                f"early_stopping has no rows to hold out from {len(self.rows)} sample(s), since "
                f"each class needs one to train on. Give X_val, or turn it off."
            )
        return splits

    def for_cross_fitting(self) -> Folds:
        folds = (self.places * N_FOLDS).astype(int)
        splits = [Split(self.rows[folds != i], self.rows[folds == i]) for i in np.unique(folds)]
        return Folds([split for split in splits if len(split.training)])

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
