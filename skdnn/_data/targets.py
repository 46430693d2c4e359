"""What y means: how it is checked, encoded, weighed and scaled, and which loss it gets."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logit

from skdnn._data import labels, statistics
from skdnn._data.containers import copy_checked, open_numbers
from skdnn._engine.kernels.contracts import LossKind

SMALLEST_PRIOR = 0.01  # of an even share; a class that a stream has yet to show starts here


@dataclass(frozen=True)
class Goal:
    """The parameters that say what training minimises, apart from the penalty."""

    loss: str
    label_smoothing: float = 0.0
    class_weight: dict[Any, float] | str | None = None


@dataclass(frozen=True)
class Objective:
    """A goal as the engine takes it."""

    kind: LossKind
    label_smoothing: float = 0.0


@dataclass(frozen=True)
class Targets(ABC):
    """`codes` are encoded targets: (n, 1) class numbers, or (n, n_outputs) values."""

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

    def class_weights(
        self, codes: np.ndarray, weights: np.ndarray | None, is_stream: bool
    ) -> np.ndarray | None:
        return None

    @abstractmethod
    def start(
        self, codes: np.ndarray, rows: np.ndarray, weights: np.ndarray | None, rescales: bool
    ) -> tuple["Targets", np.ndarray]:
        """These targets with any scaling learned, and the output layer's first bias."""

    def scale(self, codes: np.ndarray) -> np.ndarray:
        return codes


@dataclass(frozen=True)
class Classes(Targets):
    """One class for each row, or several labels."""

    classes: np.ndarray

    @staticmethod
    def check(y: Any, name: str, goal: Goal) -> np.ndarray:
        return labels.check_labels(y, name)

    @classmethod
    def learn(cls, y: np.ndarray, goal: Goal, classes: Any, is_stream: bool) -> "Classes":
        if y.ndim == 2:
            return cls(goal, y.shape[1], "logistic", np.arange(y.shape[1]))
        if classes is None and is_stream:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        classes = np.unique(y) if classes is None else labels.check_classes(classes)
        if len(classes) < 2:
            raise ValueError(f"A classifier needs two classes or more; got 1 class: {classes}.")
        if len(classes) == 2:
            return cls(goal, 1, "logistic", classes)
        return cls(goal, len(classes), "softmax", classes)

    @classmethod
    def from_attributes(
        cls, attributes: Mapping[str, Any], goal: Goal, n_outputs: int
    ) -> "Classes":
        classes, activation = np.asarray(attributes["classes_"]), attributes["out_activation_"]
        if classes.shape != (max(2, n_outputs),):
            raise ValueError(f"classes_ must hold {max(2, n_outputs)} labels; got {classes}.")
        if activation not in (("logistic", "softmax") if n_outputs > 2 else ("logistic",)):
            raise ValueError(f"out_activation_={activation!r} does not suit the classes.")
        return cls(goal, n_outputs, activation, classes)

    @property
    def attributes(self) -> dict[str, Any]:
        return super().attributes | {"classes_": self.classes}

    @property
    def has_strata(self) -> bool:
        return self.activation == "softmax" or self.n_outputs == 1

    @property
    def objective(self) -> Objective:
        kind = LossKind[f"{self.activation}_{self.goal.loss}".upper()]
        return Objective(kind, self.goal.label_smoothing)

    def encode(self, y: np.ndarray, name: str) -> np.ndarray:
        expected = () if self.has_strata else (self.n_outputs,)
        if y.shape[1:] != expected:
            raise ValueError(
                f"{name} has shape {y.shape}, but the network has "
                f"{f'{self.n_outputs} labels for each row' if expected else 'one label a row'}."
            )
        return y if expected else labels.number_labels(y, self.classes, name)[:, None]

    def check_classes(self, classes: Any) -> None:
        if classes is None or not self.has_strata:
            return
        if not np.array_equal(classes := labels.check_classes(classes), self.classes):
            raise ValueError(f"classes={classes} differs from the first call's {self.classes}.")

    def class_weights(
        self, codes: np.ndarray, weights: np.ndarray | None, is_stream: bool
    ) -> np.ndarray | None:
        if self.goal.class_weight is None:
            return None
        if not self.has_strata:
            raise ValueError("class_weight has no meaning for multilabel y; use sample_weight.")
        if isinstance(self.goal.class_weight, dict):
            return labels.given_class_weights(self.goal.class_weight, self.classes)
        if is_stream:
            raise ValueError(
                "class_weight='balanced' needs all the rows, so partial_fit cannot use it. Pass a "
                "dict, from sklearn.utils.class_weight.compute_class_weight on a sample of y."
            )
        return labels.balanced_class_weights(codes[:, 0], weights, len(self.classes))

    def start(
        self, codes: np.ndarray, rows: np.ndarray, weights: np.ndarray | None, rescales: bool
    ) -> tuple[Targets, np.ndarray]:
        """The network starts by predicting the base rates."""
        weights = None if weights is None else weights[rows]
        if self.activation == "softmax":
            totals = np.bincount(codes[rows, 0], weights, self.n_outputs)
            return self, np.log(np.maximum(totals / totals.mean(), SMALLEST_PRIOR))
        rates = np.average(codes[rows], axis=0, weights=weights)
        return self, logit(np.clip(rates, SMALLEST_PRIOR / 2, 1 - SMALLEST_PRIOR / 2))


@dataclass(frozen=True)
class Values(Targets):
    """Real numbers. A prediction is activation(output) · spread + center."""

    center: np.ndarray
    spread: np.ndarray

    @staticmethod
    def check(y: Any, name: str, goal: Goal) -> np.ndarray:
        y = open_numbers(y, name)
        if y.ndim > 2 or 0 in y.shape[1:]:
            raise ValueError(f"{name} must have a value or a row for each sample; got {y.shape}.")
        if goal.loss == "poisson" and (y < 0).any():
            raise ValueError(
                f"loss='poisson' needs counts or rates, but {name} has negative values."
            )
        return y

    @classmethod
    def learn(cls, y: np.ndarray, goal: Goal, classes: Any, is_stream: bool) -> "Values":
        return cls._unscaled(goal, y[0].size)

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any], goal: Goal, n_outputs: int) -> "Values":
        targets = cls._unscaled(goal, n_outputs)
        copy_checked(targets.center, attributes["target_center_"], "target_center_")
        copy_checked(targets.spread, attributes["target_scale_"], "target_scale_")
        if attributes["out_activation_"] != targets.activation:
            raise ValueError(f"out_activation_ does not suit loss={goal.loss!r}.")
        return targets

    @classmethod
    def _unscaled(cls, goal: Goal, n_outputs: int) -> "Values":
        activation = "exp" if goal.loss == "poisson" else "identity"
        return cls(goal, n_outputs, activation, np.zeros(n_outputs), np.ones(n_outputs))

    @property
    def attributes(self) -> dict[str, Any]:
        return super().attributes | {"target_center_": self.center, "target_scale_": self.spread}

    @property
    def objective(self) -> Objective:
        return Objective(LossKind[self.goal.loss.upper()])

    def encode(self, y: np.ndarray, name: str) -> np.ndarray:
        if y[0].size != self.n_outputs:
            raise ValueError(
                f"{name} has {y[0].size} outputs, but the network has {self.n_outputs}."
            )
        return y.reshape(len(y), -1)

    def start(
        self, codes: np.ndarray, rows: np.ndarray, weights: np.ndarray | None, rescales: bool
    ) -> tuple[Targets, np.ndarray]:
        with np.errstate(all="ignore"):
            mean, deviation = statistics.moments(codes, rows, weights)
        if not np.isfinite(deviation).all():
            raise ValueError("y contains values too large to take their variance; rescale it.")
        if self.activation == "exp":
            return self, np.log(np.where(mean > 0, mean, 1))
        if not rescales:
            return self, np.zeros_like(mean)
        spread = np.where(deviation > 0, deviation, 1)
        return replace(self, center=mean, spread=spread), np.zeros_like(mean)

    def scale(self, codes: np.ndarray) -> np.ndarray:
        return (codes - self.center) / self.spread
