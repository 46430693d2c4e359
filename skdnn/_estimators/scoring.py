"""Asks a scikit-learn scorer about the validation rows."""

import warnings
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from skdnn._data.rows import Data


class ScorerScore:
    """A scikit-learn scorer's verdict on `estimator`, which shares the weights being trained."""

    def __init__(self, estimator: Any, scoring: Any, data: Data) -> None:
        self.estimator, self.scoring = estimator, scoring
        self.scorer = check_scoring(estimator, scoring)
        self.X, self.y = data.X[data.rows], data.y[data.rows]
        self.weights = {} if data.weights is None else {"sample_weight": data.weights[data.rows]}

    def __call__(self) -> float:
        score = self._ask_scorer()
        if not isinstance(score, Real):
            raise ValueError(f"scoring={self.scoring!r} must return one number; got {score!r}.")
        if np.isnan(float(score)):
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
