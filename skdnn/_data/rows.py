"""The rows of one call of fit, with their targets and weights."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skdnn._data.arrays import open_numbers

LONG_FORMAT = (
    " If it is in long format, with a row for each time step, give a CNN a list with a frame for "
    "each signal, such as [frame[channels] for _, frame in X.groupby('id')]."
)


class Batch(NamedTuple):
    """What a user hands over, unchecked."""

    X: Any
    y: Any
    weights: Any = None


class Split(NamedTuple):
    training: np.ndarray  # row numbers
    held_out: np.ndarray


class Folds(NamedTuple):
    """For cross-fitting. A row is held out once at most, and never beside a related row."""

    splits: list[Split]
    are_given: bool = False  # whether `groups` or `cv` made them, rather than a guess at relatives


@dataclass(frozen=True)
class Data:
    """Some `rows` of a data set. The other fields cover all its rows, so a split copies nothing."""

    X: Any  # as the engine reads it
    y: np.ndarray  # validated, as the user's labels or values
    codes: np.ndarray  # (n, 1) class numbers, or (n, n_outputs) values
    weights: np.ndarray | None  # sample weight times class weight
    rows: np.ndarray  # none has weight zero
    checked_X: Any = None  # as a scorer gets it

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


def check_lengths(X: Any, y: Any, suffix: str = "") -> None:
    if (n_rows := X.shape[0] if hasattr(X, "shape") else len(X)) != y.shape[0]:
        may_be_long = len(getattr(X, "shape", ())) == 2 and n_rows >= 2 * y.shape[0] > 0
        raise ValueError(
            f"X{suffix} and y{suffix} have inconsistent numbers of samples: {n_rows} and "
            f"{y.shape[0]}.{LONG_FORMAT * may_be_long}"
        )


def check_weights(weights: Any, n_rows: int, name: str) -> np.ndarray | None:
    if weights is None:
        return None
    weights = open_numbers(np.full(n_rows, weights) if np.isscalar(weights) else weights, name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} must have shape {(n_rows,)}, like y; got {weights.shape}.")
    if (weights < 0).any():
        raise ValueError(f"Negative values in {name} are not allowed.")
    return weights
