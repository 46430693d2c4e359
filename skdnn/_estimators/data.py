"""The rows of one call of fit: their targets and their weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skdnn._estimators.containers import open_numbers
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
    weights = open_numbers(np.full(n_rows, weights) if np.isscalar(weights) else weights, name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} must have shape {(n_rows,)}, like y; got {weights.shape}.")
    if (weights < 0).any():
        raise ValueError(f"Negative values in {name} are not allowed.")
    return weights
