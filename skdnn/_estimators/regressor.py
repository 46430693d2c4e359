"""Real-valued targets, with one output or several."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skdnn._data.rows import Batch
from skdnn._data.targets import Values
from skdnn._estimators.base import BaseNetwork, Self, supports_partial_fit
from skdnn._estimators.parameters import parameter
from skdnn._plan.prediction import NonFiniteError
from skdnn._rules import one_of


@dataclass(repr=False, eq=False)
class NetworkRegressor(RegressorMixin, BaseNetwork):
    loss: str = parameter(
        "squared_error",
        one_of("squared_error", "huber", "poisson"),
        """
        {"squared_error", "huber", "poisson"}
        Huber's loss turns from quadratic to linear at an error of `target_scale_`. Poisson's is for
        targets that are not negative, and makes the network predict their logarithm.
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
            self._fitted_state()  # it names any fault in the attributes
            raise NonFiniteError
        return values[:, 0] if self.n_outputs_ == 1 else values
