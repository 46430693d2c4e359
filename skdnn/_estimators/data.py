"""The rows of one call of fit: their weights, and their split into training and validation."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.utils import check_array

from skdnn._network.training import Examples


@dataclass(frozen=True)
class Data:
    """Some `rows` of a data set. The other fields cover all its rows, so a split copies nothing."""

    X: Any  # validated, in the user's layout
    y: np.ndarray  # validated, as the user's labels or values
    codes: np.ndarray  # (n, 1) class numbers, or (n, n_outputs) values
    weights: np.ndarray | None  # sample weight times class weight
    rows: np.ndarray  # none has weight zero

    def examples(self, X: Any, targets: np.ndarray, mean_weight: float) -> Examples:
        """For the engine. X is `self.X`, arranged."""
        with np.errstate(over="ignore"):
            targets = np.ascontiguousarray(targets, dtype=np.float32)
            weights = None if self.weights is None else self.weights / mean_weight
            if weights is None and mean_weight != 1:
                weights = np.full(len(targets), 1 / mean_weight)
            weights = None if weights is None else weights.astype(np.float32)
        if not np.isfinite(targets[self.rows] if weights is not None else targets).all():
            raise ValueError("y contains values too large for float32 arithmetic; rescale it.")
        if weights is not None and not np.isfinite(weights).all():
            raise ValueError("sample_weight is too large beside the weights of the first call.")
        return Examples(X, targets, weights, self.rows)

    @property
    def mean_weight(self) -> float:
        if self.weights is None:
            return 1.0
        weights = self.weights[self.rows]
        return float((weights / weights.max()).mean() * weights.max())  # the sum may overflow


def check_weights(weights: Any, n_rows: int, name: str) -> np.ndarray | None:
    if weights is None:
        return None
    if np.isscalar(weights):
        weights = np.full(n_rows, weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} must have shape {(n_rows,)}, like y; got {weights.shape}.")
    if (weights < 0).any():
        raise ValueError(f"Negative values in {name} are not allowed.")
    return weights


def hold_out(data: Data, fraction: float, stratify: bool, seed: int) -> tuple[Data, Data]:
    """Split off validation rows. A class with one row stays in training."""
    candidates, strata, n_strata = data.rows, None, 1
    if stratify:
        classes = data.codes[data.rows, 0]
        counts = np.bincount(classes)
        shareable = counts[classes] > 1
        candidates, strata = data.rows[shareable], classes[shareable]
        n_strata = np.count_nonzero(counts > 1)
    if len(candidates) < 2:
        raise ValueError(
            f"early_stopping has no rows to hold out from {len(data.rows)} sample(s)"
            f"{', each in a class of its own' if stratify else ''}. Give X_val, or turn it off."
        )
    n_held = np.clip(ceil(fraction * len(data.rows)), n_strata, len(candidates) - n_strata)
    _, held = train_test_split(
        candidates, test_size=int(n_held), stratify=strata, random_state=seed % 2**32
    )
    is_held = np.zeros(len(data.codes), dtype=bool)
    is_held[held] = True
    return replace(data, rows=data.rows[~is_held[data.rows]]), replace(data, rows=np.sort(held))
