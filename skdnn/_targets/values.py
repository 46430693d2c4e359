"""The targets of a regressor."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skdnn._data import statistics
from skdnn._data.arrays import copy_checked, open_numbers
from skdnn._data.rows import Data
from skdnn._engine.kernels.contracts import LossKind
from skdnn._targets.base import Goal, Objective, Targets
from skdnn._targets.gaps import check_each_is_known, known_moments
from skdnn._targets.trend import Trend
from skdnn._targets.units import check_same_unit

# Of the targets' own spread. Scaled by a residual that is only rounding, later rows would explode.
LEAST_RESIDUAL_SPREAD = 0.1


@dataclass(frozen=True)
class Values(Targets):
    """Real numbers. A prediction is activation(output) · spread + center, plus any trend."""

    center: np.ndarray
    spread: np.ndarray
    trend: Trend | None = None

    @staticmethod
    def check(y: Any, name: str, goal: Goal) -> np.ndarray:
        y = open_numbers(y, name, may_have_gaps=True)
        if y.ndim > 2 or 0 in y.shape[1:]:
            raise ValueError(f"{name} must have a value or a row for each sample; got {y.shape}.")
        if goal.levels and y.size > len(y):
            raise ValueError(f"A list for quantile takes one output, but {name} has {y.shape[1]}.")
        if goal.has_log_link and (y < 0).any():
            raise ValueError(
                f"loss={goal.loss!r} needs counts or amounts, but {name} has negative values."
            )
        needs_positive = goal.loss == "gamma" or (goal.loss == "tweedie" and goal.power >= 2)
        if needs_positive and not y.all():
            raise ValueError(
                f"loss={goal.loss!r} needs positive values, but {name} has zeros. Use "
                f"loss='tweedie' with a power between 1 and 2."
            )
        return y

    @classmethod
    def learn(cls, y: np.ndarray, goal: Goal, classes: Any, is_stream: bool) -> "Values":
        check_each_is_known(y)  # even in a stream, whose first call fixes each target's scale
        return cls._unscaled(goal, len(goal.levels or ()) or y[0].size)

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any], goal: Goal, n_outputs: int) -> "Values":
        targets = cls._unscaled(goal, n_outputs)
        copy_checked(targets.center, attributes["target_center_"], "target_center_")
        copy_checked(targets.spread, attributes["target_scale_"], "target_scale_")
        if attributes["out_activation_"] != targets.activation:
            raise ValueError(f"out_activation_ does not suit loss={goal.loss!r}.")
        if len(goal.levels or range(n_outputs)) != n_outputs:
            raise ValueError(f"quantile must have {n_outputs} levels.")
        if "trend_slopes_" not in attributes:
            return targets
        n_columns = len(attributes["trend_center_"])
        center, reach, limit = np.empty((3, n_columns))
        trend = Trend(center, reach, limit, np.empty((targets.n_targets, n_columns)))
        for name, array in vars(trend).items():
            copy_checked(array, attributes[f"trend_{name}_"], f"trend_{name}_")
        return replace(targets, trend=trend)

    @classmethod
    def _unscaled(cls, goal: Goal, n_outputs: int) -> "Values":
        activation = "exp" if goal.has_log_link else "identity"
        return cls(goal, n_outputs, activation, np.zeros(n_outputs), np.ones(n_outputs))

    @property
    def n_targets(self) -> int:
        """The columns of y."""
        return 1 if self.goal.levels else self.n_outputs

    @property
    def attributes(self) -> dict[str, Any]:
        scaling = {"target_center_": self.center, "target_scale_": self.spread}
        trend = {f"trend_{name}_": x for name, x in vars(self.trend).items()} if self.trend else {}
        return super().attributes | scaling | trend

    @property
    def objective(self) -> Objective:
        levels = (
            tuple(np.atleast_1d(self.goal.quantile)) if self.goal.loss == "quantile" else (0.5,)
        )
        return Objective(
            LossKind[self.goal.plain_loss.upper()], power=self.goal.power, levels=levels
        )

    def encode(self, y: np.ndarray, name: str) -> np.ndarray:
        if y[0].size != self.n_targets:
            raise ValueError(
                f"{name} has {y[0].size} outputs, but the network has {self.n_targets}."
            )
        return y.reshape(len(y), -1)

    def check_validation(self, training: Data, validation: Data) -> None:
        check_same_unit(training, validation)

    def start(self, data: Data, rescales: bool) -> tuple[Targets, np.ndarray]:
        mean, deviation = _moments(data.codes, data)
        if self.goal.has_log_link:
            # Counts keep their unit, in which the penalty has its meaning.
            are_counts = (mean > 0.2) & (mean < 1e4) & (self.goal.plain_loss == "poisson")
            spread = np.where(rescales & (mean > 0) & ~are_counts, mean, 1)
            return replace(self, spread=spread), np.log(np.where(mean > 0, mean, 1) / spread)
        if self.trend:
            mean, residual = _moments(data.codes - self.trend.of(data.X), data)
            deviation = np.maximum(residual, LEAST_RESIDUAL_SPREAD * deviation)
        each_output = np.ones(self.n_outputs)
        center = mean * each_output if rescales or self.trend else self.center
        # A constant's size is the only clue to the unit of a stream's later targets.
        deviation = np.where(deviation > 0, deviation, np.where(mean != 0, abs(mean), 1))
        spread = deviation * each_output if rescales else self.spread
        targets = replace(self, center=center, spread=spread)
        return targets, targets._starting_outputs(data)

    def constant_outputs(self, data: Data) -> np.ndarray:
        return (_moments(data.codes, data)[1] == 0) & np.ones(self.n_outputs, dtype=bool)

    @cached_property
    def needs_float64(self) -> bool:
        """Whether float32 would round predictions by a thousandth of the targets' spread."""
        return bool((abs(self.center) > 2**14 * self.spread).any())

    def scale(self, codes: np.ndarray, X: Any) -> np.ndarray:
        residuals = codes - self.trend.of(X) if self.trend else codes
        return (residuals - self.center) / self.spread

    def _starting_outputs(self, data: Data) -> np.ndarray:
        """The constants that minimise the loss, or for the squared ones what scaling has left."""
        if self.goal.loss not in ("quantile", "absolute_error"):
            return np.zeros(self.n_outputs)
        scaled, levels = self.scale(data.codes, data.X), np.array(self.objective.levels)
        if self.goal.levels:
            return statistics.quantiles(scaled[:, :1], data.rows, data.shares, levels)[:, 0]
        return statistics.quantiles(scaled, data.rows, data.shares, levels)[0]


def _moments(values: np.ndarray, data: Data) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        mean, deviation = known_moments(values, data.rows, data.shares)
    if not np.isfinite(deviation).all():
        raise ValueError("y contains values too large to take their variance; rescale it.")
    return mean, deviation
