"""Chooses the validation rows, and scores the network on them."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from skdnn._estimators.data import Data
from skdnn._network.prediction import NonFiniteError

Score = Callable[[], float]  # of the present weights; higher is better


def hold_out(data: Data, fraction: float, stratify: bool, seed: int) -> tuple[Data, Data]:
    """Split off validation rows. A class has a row on each side, unless it has only one."""
    rows = np.random.default_rng([seed, 1]).permutation(data.rows)
    strata = data.codes[rows, 0] if stratify else np.zeros(len(rows), dtype=np.intp)
    counts = np.bincount(strata)
    fewest = 1 if stratify or len(rows) < 4 else 2  # R² needs two rows
    quotas = np.minimum(np.maximum(np.rint(fraction * counts), fewest), counts - 1)
    order = np.argsort(strata, kind="stable")
    is_held = np.arange(len(rows)) < np.repeat(np.cumsum(counts) - counts + quotas, counts)
    if not is_held.any():
        raise ValueError(
            f"early_stopping has no rows to hold out from {len(rows)} sample(s)"
            f"{', each in a class of its own' if stratify else ''}. Give X_val, or turn it off."
        )
    kept, held = np.sort(rows[order[~is_held]]), np.sort(rows[order[is_held]])
    return replace(data, rows=kept), replace(data, rows=held)


def loss_score(measure_loss: Callable[[], float]) -> Score:
    def score() -> float:
        if not isfinite(loss := measure_loss()):
            raise NonFiniteError
        return -float(loss)

    return score


class ScorerScore:
    """A scikit-learn scorer's verdict on `estimator`, which shares the weights being trained."""

    def __init__(self, estimator: Any, scoring: Any, data: Data, by_loss: Score) -> None:
        self.estimator, self.scoring, self.by_loss = estimator, scoring, by_loss
        self.scorer = check_scoring(estimator, scoring)
        self.X, self.y = data.X[data.rows], data.y[data.rows]
        self.weights = {} if data.weights is None else {"sample_weight": data.weights[data.rows]}

    def __call__(self) -> float:
        try:
            score = self._ask_scorer()
        except ValueError:
            self.by_loss()  # if the network has diverged, that is the error to report
            raise
        if not isinstance(score, Real):
            raise ValueError(f"scoring={self.scoring!r} must return one number; got {score!r}.")
        if np.isnan(float(score)):
            self.by_loss()
            raise ValueError(
                f"scoring={self.scoring!r} gave NaN on the validation rows. Give more of them with "
                f"validation_fraction or X_val, or use scoring='loss'."
            )
        return float(score)

    def _ask_scorer(self) -> Any:
        try:
            return self.scorer(self.estimator, self.X, self.y, **self.weights)
        except TypeError as error:
            # A scorer's signature does not say whether the metric inside it takes weights.
            if not self.weights or "sample_weight" not in str(error):
                raise
        warnings.warn(
            f"scoring={self.scoring!r} takes no sample_weight, so its scores are unweighted.",
            UserWarning,
            stacklevel=2,
        )
        self.weights = {}
        return self._ask_scorer()
