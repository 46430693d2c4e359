"""The rows of one call of fit, with their targets and weights."""

from dataclasses import dataclass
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
