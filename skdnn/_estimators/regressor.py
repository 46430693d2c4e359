"""Real-valued targets, with one output or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import d2_pinball_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skdnn._data.arrays import open_numbers
from skdnn._data.rows import Batch, check_weights
from skdnn._estimators.base import BaseNetwork, Self, supports_partial_fit
from skdnn._estimators.parameters import parameter
from skdnn._plan.prediction import NonFiniteError
from skdnn._rules import Rule, one_of, real, sequence
from skdnn._targets.gaps import has_gaps, score_each_column
from skdnn._targets.trend import Trend
from skdnn._targets.values import Values

_LEVELS = sequence(real("(0, 1)"), 1)
_RISING_LEVELS = Rule(
    "a rising list of such numbers",
    lambda value: _LEVELS.accepts(value) and bool((np.diff(value) > 0).all()),
    _LEVELS.plain,
)


@dataclass(repr=False, eq=False)
class NetworkRegressor(RegressorMixin, BaseNetwork):
    loss: str = parameter(
        "squared_error",
        one_of(
            "squared_error", "absolute_error", "huber", "quantile", "poisson", "gamma", "tweedie"
        ),
        """
        str
        ``"squared_error"`` estimates the mean, ``"absolute_error"`` the median and ``"quantile"``
        any quantile. ``"huber"`` turns from quadratic to linear at an error of `target_scale_`.
        ``"poisson"``, ``"gamma"`` and ``"tweedie"`` are for counts, positive amounts, and amounts
        that are often zero, and make the network predict their logarithm.
        """,
    )
    quantile: float | Sequence[float] = parameter(
        0.5,
        real("(0, 1)") | _RISING_LEVELS,
        """
        float or list of float
        The level of ``loss="quantile"``. A rising list gives, for one target, predictions of shape
        (n_samples, n_levels) that never cross.
        """,
    )
    power: float = parameter(
        1.5,
        real("[0, 0]") | real("[1, 4]"),
        """
        float
        The power of ``loss="tweedie"``: 0, or from 1 to 4. At 0 it is the squared error, at 1
        Poisson's loss and at 2 the gamma loss.
        """,
    )

    _task: ClassVar = Values

    @available_if(supports_partial_fit)
    def partial_fit(
        self: Self, X: ArrayLike, y: ArrayLike, *, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one more epoch, on these rows.

        The first call fixes the scaling, the mean weight and every ``"auto"``.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Targets.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, on the scale of the first call's weights.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._train(Batch(X, y, sample_weight), is_stream=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples,), or (n_samples, n_outputs) for several outputs
            A list for `quantile` gives (n_samples, n_levels). They are float64, or float32 if
            `X` is and that can tell the targets apart.
        """
        return self._forward(X, finish=self._restore_targets)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute R² or, with a list for `quantile`, the mean of its levels' D² pinball scores.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their targets. Among several for each row, NaN is left out of its column's score.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.

        Returns
        -------
        score : float
            One is perfect, and zero is that of the best constant.
        """
        levels, y = self._current().targets.goal.levels, open_numbers(y, "y", may_have_gaps=True)
        if has_gaps(y):
            weights = check_weights(sample_weight, len(y), "sample_weight")
            return score_each_column(r2_score, y, self.predict(X), weights)
        if levels is None:
            return super().score(X, y, sample_weight)
        return fmean(
            d2_pinball_score(y, predicted, sample_weight=sample_weight, alpha=level)
            for level, predicted in zip(levels, self.predict(X).T, strict=True)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags

    def _restore_targets(self, outputs: np.ndarray, X: Any) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.exp(outputs) if self.out_activation_ == "exp" else outputs
            values = values * self.target_scale_ + self.target_center_
            if "trend_slopes_" in self.__dict__:
                bounds = self.trend_reach_, self.trend_limit_
                values += Trend(self.trend_center_, *bounds, self.trend_slopes_).of(X)
            if outputs.dtype.char == "f" and not self._published.fitted.targets.needs_float64:
                values = values.astype(np.float32)
        if values.shape != outputs.shape or not np.isfinite(values).all():
            self._fitted_state()  # it names any fault in the attributes
            raise NonFiniteError
        if self._published.fitted.targets.goal.levels:
            return np.sort(values)  # this never raises the pinball loss (Chernozhukov et al. 2010)
        return values[:, 0] if self.n_outputs_ == 1 else values
