"""What y means: how it is checked, encoded, weighed and scaled, and which loss it gets."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from skdnn._data.rows import Data
from skdnn._engine.kernels.contracts import LossKind


@dataclass(frozen=True)
class Goal:
    """The parameters that say what training minimises, apart from the penalty."""

    loss: str
    label_smoothing: float = 0.0
    class_weight: dict[Any, float] | str | None = None
    quantile: float | tuple[float, ...] = 0.5
    power: float = 1.5

    @property
    def plain_loss(self) -> str:
        """Some Tweedie losses have names of their own."""
        names = {0.0: "squared_error", 1.0: "poisson", 2.0: "gamma"}
        return names.get(self.power, self.loss) if self.loss == "tweedie" else self.loss

    @property
    def has_log_link(self) -> bool:
        return self.plain_loss in ("poisson", "gamma", "tweedie")

    @property
    def levels(self) -> tuple[float, ...] | None:
        """The quantiles, if there is an output for each of a list of them."""
        return (
            self.quantile if self.loss == "quantile" and isinstance(self.quantile, tuple) else None
        )


@dataclass(frozen=True)
class Objective:
    """A goal as the engine takes it."""

    kind: LossKind
    label_smoothing: float = 0.0
    power: float = 1.5
    levels: tuple[float, ...] = (0.5,)  # one for all the outputs, or one for each


@dataclass(frozen=True)
class Targets(ABC):
    """`codes` are encoded targets: (n, 1) class numbers, or (n, n_outputs) values.

    Among several targets or labels, NaN is one that is not known, and counts for nothing.
    """

    goal: Goal
    n_outputs: int
    activation: str  # what is applied to the output layer's values

    @staticmethod
    @abstractmethod
    def check(y: Any, name: str, goal: Goal) -> np.ndarray:
        """y as an array of its own kind."""

    @classmethod
    @abstractmethod
    def learn(cls, y: np.ndarray, goal: Goal, classes: Any, is_stream: bool) -> "Targets": ...

    @classmethod
    @abstractmethod
    def from_attributes(
        cls, attributes: Mapping[str, Any], goal: Goal, n_outputs: int
    ) -> "Targets":
        """Users may assign to the attributes, and files hold them, so they are checked."""

    @property
    def attributes(self) -> dict[str, Any]:
        return {"out_activation_": self.activation}

    @property
    def has_strata(self) -> bool:
        """Whether the codes are class numbers."""
        return False

    @property
    @abstractmethod
    def objective(self) -> Objective: ...

    @abstractmethod
    def encode(self, y: np.ndarray, name: str) -> np.ndarray: ...

    def check_classes(self, classes: Any) -> None:  # noqa: B027
        """Hold a later call's `classes` to the first's."""

    def check_validation(self, training: Data, validation: Data) -> None:  # noqa: B027
        """Refuse a `y_val` that cannot mean what `y` does."""

    def class_weights(
        self, codes: np.ndarray, weights: np.ndarray | None, is_stream: bool
    ) -> np.ndarray | None:
        return None

    @abstractmethod
    def start(self, data: Data, rescales: bool) -> tuple["Targets", np.ndarray]:
        """These targets with any scaling learned, and the output layer's first bias."""

    @property
    def needs_float64(self) -> bool:
        return False

    def constant_outputs(self, data: Data) -> np.ndarray:
        """Which outputs their first bias already predicts exactly."""
        return np.zeros(self.n_outputs, dtype=bool)

    def scale(self, codes: np.ndarray, X: Any) -> np.ndarray:
        """What the network is to learn for these rows."""
        return codes
