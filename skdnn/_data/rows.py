"""The rows of one call of fit, with their targets and weights."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skdnn._data.containers import open_numbers


class Batch(NamedTuple):
    """What a user hands over, unchecked."""

    X: Any
    y: Any
    weights: Any = None


@dataclass(frozen=True)
class Data:
    """Some `rows` of a data set. The other fields cover all its rows, so a split copies nothing."""

    X: Any  # validated, in the user's layout
    y: np.ndarray  # validated, as the user's labels or values
    codes: np.ndarray  # (n, 1) class numbers, or (n, n_outputs) values
    weights: np.ndarray | None  # sample weight times class weight
    rows: np.ndarray  # none has weight zero
    wide_X: Any = None  # with all its columns, if `X` has only those in use

    @property
    def mean_weight(self) -> float:
        if self.weights is None:
            return 1.0
        weights = self.weights[self.rows]
        return float((weights / weights.max()).mean() * weights.max())  # the sum may overflow

    @property
    def shares(self) -> np.ndarray | None:
        """The weights, scaled so that no sum of them overflows."""
        return None if self.weights is None else self.weights / self.weights.max()


def check_weights(weights: Any, n_rows: int, name: str) -> np.ndarray | None:
    if weights is None:
        return None
    weights = open_numbers(np.full(n_rows, weights) if np.isscalar(weights) else weights, name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} must have shape {(n_rows,)}, like y; got {weights.shape}.")
    if (weights < 0).any():
        raise ValueError(f"Negative values in {name} are not allowed.")
    return weights


def hold_out(
    data: Data, fraction: float, stratify: bool, seed: int, n_folds: int = 1
) -> list[tuple[Data, Data]]:
    """Training and validation rows, for folds that are spread evenly over the rows.

    A class has a row on each side of every fold, unless it has only one.
    """
    if not fraction:
        raise ValueError("early_stopping needs a validation_fraction above zero, or X_val.")
    rows = np.random.default_rng([seed, 1]).permutation(data.rows)
    strata = data.codes[rows, 0] if stratify else np.zeros(len(rows), dtype=np.intp)
    order = np.argsort(strata, kind="stable")
    rows, strata, counts = rows[order], strata[order], np.bincount(strata)
    fewest = 1 if stratify or len(rows) < 4 else 2  # R² needs two rows
    quotas = np.minimum(np.maximum(np.rint(fraction * counts), fewest), counts - 1)
    if quotas.max() < 1:
        raise ValueError(
            f"early_stopping has no rows to hold out from {len(rows)} sample(s)"
            f"{', each in a class of its own' if stratify else ''}. Give X_val, or turn it off."
        )
    places = np.arange(len(rows)) - (np.cumsum(counts) - counts)[strata]  # within the class
    folds = []
    for fold in range(n_folds):
        is_held = (places - (fold * counts // n_folds)[strata]) % counts[strata] < quotas[strata]
        kept, held = np.sort(rows[~is_held]), np.sort(rows[is_held])
        folds.append((replace(data, rows=kept), replace(data, rows=held)))
    return folds
