"""Asks a scikit-learn scorer about the validation rows."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from skdnn._data.rows import Data
from skdnn._targets.gaps import has_gaps
from skdnn._warnings import warn


class ScorerScore:
    """A scikit-learn scorer's verdict on a `stand_in`, which shares the weights being trained."""

    def __init__(self, stand_in: Callable[[], Any], scoring: Any, data: Data) -> None:
        self.stand_in, self.estimator, self.scoring = stand_in, stand_in(), scoring
        self.scorer = check_scoring(self.estimator, scoring)
        self.is_narrowed = bool(self.estimator._published.hidden)
        rows = slice(None) if len(data.rows) == data.X.shape[0] else data.rows  # X may be a file
        self.X, self.y = data.checked_X[rows], data.y[rows]
        self.weights = {} if data.weights is None else {"sample_weight": data.weights[data.rows]}

    def __call__(self) -> float:
        if self.is_narrowed:  # one whose arrays the scorer has read holds a copy of them
            self.estimator = self.stand_in()
        try:
            score = self._ask_scorer()
        except ValueError as error:
            if hint := self._likely_cause():
                raise ValueError(
                    f"scoring={self.scoring!r} failed, and {hint} Use scoring='loss', or a scorer "
                    f"that allows for that. It said: {error}"
                ) from error
            if not self._add_absent_classes():
                raise
            score = self._ask_scorer()
        if not isinstance(score, Real):
            raise ValueError(f"scoring={self.scoring!r} must return one number; got {score!r}.")
        if np.isnan(float(score)):
            raise ValueError(
                f"scoring={self.scoring!r} gave NaN on the validation rows. Give more of them with "
                f"validation_fraction or X_val, or use scoring='loss'."
            )
        return float(score)

    def _likely_cause(self) -> str | None:
        if levels := self.estimator._published.fitted.targets.goal.levels:
            return f"each prediction has {len(levels)} quantiles, where y has one value."
        return "y has NaN for targets that are not known." if has_gaps(self.y) else None

    def _add_absent_classes(self) -> bool:
        """Some metrics want every class in y, so a rare one gets a row of no weight."""
        if self.y.ndim > 1 or not len(
            absent := np.setdiff1d(getattr(self.estimator, "classes_", self.y), self.y)
        ):
            return False
        weights = self.weights.get("sample_weight", np.ones(len(self.y)))
        self.X = self.X[np.append(np.arange(len(self.y)), np.zeros(len(absent), dtype=int))]
        self.y, self.weights = (
            np.append(self.y, absent),
            {"sample_weight": np.pad(weights, (0, len(absent)))},
        )
        return True

    def _ask_scorer(self) -> Any:
        try:
            return self.scorer(self.estimator, self.X, self.y, **self.weights)
        except TypeError as error:
            # A scorer's signature does not say whether the metric inside it takes weights.
            if not self.weights or "sample_weight" not in str(error):
                raise
        warn(f"scoring={self.scoring!r} takes no sample_weight, so its scores are unweighted.")
        self.weights = {}
        return self._ask_scorer()
