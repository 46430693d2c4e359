"""The record of a model's training."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from math import inf, nan
from numbers import Real
from typing import Any

from skdnn._rules import NONE, instance, integer, ruled, sequence

_NUMBER = instance("a number", Real)
_CURVE = sequence(_NUMBER, 0)


@dataclass
class History:
    """Each field is the fitted attribute of its name, with an underscore added."""

    n_iter: int = ruled(integer(0), 0)
    t: int = ruled(integer(0, 2**62), 0)
    loss: float = ruled(_NUMBER, nan)
    best_loss: float = ruled(_NUMBER, inf)
    loss_curve: list[float] = field(default_factory=list, metadata={"rule": _CURVE})
    plain_loss_curve: list[float] = field(default_factory=list, metadata={"rule": _CURVE})
    validation_scores: list[float] | None = ruled(NONE | _CURVE, None)
    best_validation_score: float | None = ruled(NONE | _NUMBER, None)

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, Any]) -> "History":
        return cls(**{x.name: attributes[f"{x.name}_"] for x in fields(cls)})

    @property
    def attributes(self) -> dict[str, Any]:
        return {f"{name}_": value for name, value in vars(self).items()}

    def copy(self) -> "History":
        scores = None if self.validation_scores is None else list(self.validation_scores)
        curves = list(self.loss_curve), list(self.plain_loss_curve)
        return replace(
            self, loss_curve=curves[0], plain_loss_curve=curves[1], validation_scores=scores
        )

    def for_next_call(self) -> "History":
        return replace(self.copy(), n_iter=0, best_validation_score=None)

    def add_epoch(self, loss: float, plain_loss: float, n_rows: int) -> None:
        self.n_iter += 1
        self.t += n_rows
        self.loss, self.best_loss = loss, min(loss, self.best_loss)
        self.loss_curve.append(loss)
        self.plain_loss_curve.append(plain_loss)

    def add_score(self, score: float) -> None:
        best = self.best_validation_score
        self.best_validation_score = score if best is None else max(best, score)
        if self.validation_scores is None:
            self.validation_scores = []
        self.validation_scores.append(score)
