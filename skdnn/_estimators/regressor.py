"""Real-valued targets, with one output or several."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skdnn._engine.kernels.contracts import LossKind
from skdnn._estimators import statistics
from skdnn._estimators.base import BaseNetwork, Self, supports_partial_fit
from skdnn._estimators.containers import open_numbers
from skdnn._estimators.parameters import Settings
from skdnn._network.model import copy_checked
from skdnn._network.prediction import NonFiniteError
from skdnn._network.training import Objective


@dataclass(repr=False, eq=False, kw_only=True)
class NetworkRegressor(RegressorMixin, BaseNetwork):
    loss: str = "squared_error"

    _losses: ClassVar[tuple[str, ...]] = ("squared_error", "huber", "poisson")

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
        return self._partial_fit(X, y, sample_weight)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples,), or (n_samples, n_outputs) for several outputs
            They are float32 if `X` is, and otherwise float64.
        """
        return self._forward(X, finish=self._restore_targets)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def _restore_targets(self, outputs: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = np.exp(outputs) if self.out_activation_ == "exp" else outputs
            values = (values * self.target_scale_ + self.target_center_).astype(outputs.dtype)
        if values.shape != outputs.shape or not np.isfinite(values).all():
            self._check_target_attributes(outputs.shape[1])
            raise NonFiniteError
        return values[:, 0] if self.n_outputs_ == 1 else values

    def _check_targets(self, y: Any, name: str) -> np.ndarray:
        y = open_numbers(y, name)
        if y.ndim > 2 or 0 in y.shape[1:]:
            raise ValueError(f"{name} must have a value or a row for each sample; got {y.shape}.")
        if self.loss == "poisson" and (y < 0).any():
            raise ValueError(
                f"loss='poisson' needs counts or rates, but {name} has negative values."
            )
        return y

    def _check_target_attributes(self, n_outputs: int) -> None:
        for name in ("target_center_", "target_scale_"):
            copy_checked(np.empty(n_outputs), getattr(self, name), name)

    def _learn_targets(self, y: np.ndarray, classes: Any, is_first: bool, partial: bool) -> None:
        if is_first:
            self.n_outputs_ = y[0].size
            self.out_activation_ = "exp" if self.loss == "poisson" else "identity"

    def _encode_targets(self, y: np.ndarray, name: str) -> np.ndarray:
        if y[0].size != self.n_outputs_:
            raise ValueError(
                f"{name} has {y[0].size} outputs, but the network has {self.n_outputs_}."
            )
        return y.reshape(len(y), -1)

    def _start_outputs(
        self, codes: np.ndarray, rows: np.ndarray, weights: np.ndarray | None, settings: Settings
    ) -> np.ndarray:
        with np.errstate(all="ignore"):
            mean, deviation = statistics.moments(codes, rows, weights)
        if not np.isfinite(deviation).all():
            raise ValueError("y contains values too large to take their variance; rescale it.")
        self.target_center_, self.target_scale_ = np.zeros_like(mean), np.ones_like(mean)
        if settings.loss == "poisson":
            return np.log(np.where(mean > 0, mean, 1))
        if settings.scaling is not None:
            self.target_center_, self.target_scale_ = mean, np.where(deviation > 0, deviation, 1)
        return np.zeros_like(mean)

    def _scale_targets(self, codes: np.ndarray) -> np.ndarray:
        return (codes - self.target_center_) / self.target_scale_

    def _objective(self, settings: Settings) -> Objective:
        return Objective(LossKind[settings.loss.upper()])
