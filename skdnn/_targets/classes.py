"""The targets of a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import logit

from skdnn._data.rows import Data
from skdnn._engine.kernels.contracts import LossKind
from skdnn._rules import brief
from skdnn._targets import labels
from skdnn._targets.base import Goal, Objective, Targets
from skdnn._targets.gaps import check_each_is_known, has_gaps

SMALLEST_PRIOR = 0.01  # of an even share; a class that a stream has yet to show starts here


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
            if not is_stream:  # whose later rows may yet give a label
                check_each_is_known(y)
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
            raise ValueError(
                f"classes={brief(classes.tolist())} differs from the first call's "
                f"{brief(self.classes.tolist())}."
            )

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

    def start(self, data: Data, rescales: bool) -> tuple[Targets, np.ndarray]:
        """The network starts by predicting the base rates."""
        codes, rows, shares = data.codes, data.rows, data.shares
        weights = None if shares is None else shares[rows]
        if self.activation == "softmax":
            totals = np.bincount(codes[rows, 0], weights, self.n_outputs)
            return self, np.log(np.maximum(totals / totals.mean(), SMALLEST_PRIOR))
        if issparse(codes):
            weights = np.ones(len(rows)) if weights is None else weights
            rates = codes[rows].T @ weights / weights.sum()
        else:
            known = np.ma.masked_invalid(codes[rows]) if has_gaps(codes) else codes[rows]
            rates = np.ma.filled(np.ma.average(known, axis=0, weights=weights), 0.5)
        return self, logit(np.clip(rates, SMALLEST_PRIOR / 2, 1 - SMALLEST_PRIOR / 2))
