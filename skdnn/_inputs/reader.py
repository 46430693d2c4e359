"""What every kind of X has in common. The first call of `fit` chooses a model's reader for good."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skdnn._data.rows import Folds
from skdnn._inputs.bounds import Bounds
from skdnn._inputs.samples import Reading


@dataclass(frozen=True)
class Lesson:
    """What a reader may know of the rows that are trained on, beside X."""

    targets: Any  # class numbers (n,), or outputs (n, k)
    weights: np.ndarray | None  # only their ratios matter
    seed: int
    is_stream: bool
    # The call's one plan of folds, for columns that are learnt from the targets. It takes the other
    # features, and for each column of many levels a number for each row's level.
    plan_folds: Callable[[np.ndarray, Sequence[np.ndarray]], Folds]

    @property
    def rows(self) -> np.ndarray:
        weights = self.weights
        return np.arange(self.targets.shape[0]) if weights is None else np.flatnonzero(weights)


@dataclass(frozen=True)
class Reader(ABC):
    """`check` gives an array that a scorer could pass to `predict`, and `arrange` the engine's."""

    reading: Reading
    # `monotonic_cst` for each of the user's columns, or None if it constrains none.
    directions: np.ndarray | None = field(default=None, kw_only=True)

    @classmethod
    @abstractmethod
    def learn(cls, X: Any, reading: Reading, lesson: Lesson) -> tuple["Reader", Any]:
        """A new reader, and the training rows as it has checked them."""

    def learn_more(self, X: Any, lesson: Lesson) -> tuple["Reader", Any]:
        """The same for a later call, which may not change what a column means."""
        return self, self.check(X)

    @abstractmethod
    def check(self, X: Any, name: str = "X") -> Any: ...

    def arrange(self, X: Any, name: str = "X") -> Any:
        return X

    def read(self, X: Any, name: str = "X") -> Any:
        return self.arrange(self.check(X, name), name)

    def without_infinity(self, X: Any) -> Any:
        """X itself, unless it has infinity and this reader has finite values to stand for that."""
        return X

    def within_infinity(self, bounds: Bounds | None) -> Bounds | None:
        """These bounds, and any that keep a monotonic column from passing those finite values."""
        return bounds

    def for_checked_rows(self) -> "Reader":
        """One that takes what this one's `check` gives."""
        return self

    def for_network(self, takes_any_length: bool) -> "Reader":
        """One that lets through what this network can take."""
        return self

    def check_scale(self, X: Any, name: str) -> None:  # noqa: B027
        """Refuse arranged samples that are surely in another unit than training's."""

    def needs_no_check(self, X: Any) -> bool:
        """One row's prediction takes less time than validation does."""
        is_array = type(X) is np.ndarray and X.dtype.char in "fdB"
        return is_array and X.shape[1:] == self.given_shape and len(X) > 0

    @property
    @abstractmethod
    def given_shape(self) -> tuple[int, ...]:
        """Of one of the user's samples."""

    @property
    @abstractmethod
    def sample_shape(self) -> tuple[int, ...]:
        """Of one that has been read, channels last."""

    @property
    def owners(self) -> np.ndarray:
        """The user's column from which each of a table's comes."""
        return np.arange(self.sample_shape[-1])

    @property
    def signs(self) -> np.ndarray | None:
        """The `directions` of the columns that have been read."""
        return None if self.directions is None else self.directions[self.owners]

    @property
    def is_one_hot(self) -> np.ndarray | None:
        return None

    @property
    def params(self) -> dict[str, Any]:
        """The parameters that reading has settled."""
        return {}

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """Plain values and arrays of numbers."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: Mapping[str, Any], reading: Reading) -> "Reader":
        """A file may be damaged, so all of it is checked."""
