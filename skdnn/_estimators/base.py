"""What all four estimators share."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skdnn._engine.predictor import Link
from skdnn._estimators import failures, inputs, saving
from skdnn._estimators.callbacks import Callbacks, CallbackSupportMixin, with_callbacks
from skdnn._estimators.fitting import Fit
from skdnn._estimators.parameters import RULES, Settings, check_parameters
from skdnn._estimators.state import Fitted, is_fitted_attribute
from skdnn._network.prediction import NonFiniteError, predict
from skdnn._network.training import Objective

Self = TypeVar("Self", bound="BaseNetwork")

_being_fitted: dict[int, object] = {}  # by the estimator's id
os.register_at_fork(after_in_child=_being_fitted.clear)


def supports_partial_fit(estimator: "BaseNetwork") -> bool:
    if estimator.solver == "lbfgs":
        raise AttributeError("solver='lbfgs' needs all the rows at once, so has no partial_fit.")
    return True


# A dataclass writes the `__init__` that scikit-learn asks for: one that only stores its arguments.
@dataclass(repr=False, eq=False, kw_only=True)
class BaseNetwork(
    CallbackSupportMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    negative_slope: float = 0.01
    rrelu_bounds: tuple[float, float] = (1 / 8, 1 / 3)
    maxout_pieces: int = 2
    penalty: str | None = "l2"
    l1_ratio: float = 0.15
    weight_decay: float = 0.0
    dropout: float | str = "auto"
    batch_norm: bool | str = "auto"
    scaling: str | None = "auto"
    solver: str = "adam"
    learning_rate: str = "auto"
    learning_rate_init: float | str = "auto"
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    power_t: float = 0.5
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    max_fun: int = 15000
    shuffle: bool = True
    batch_size: int | str = "auto"
    max_iter: int | str = "auto"
    tol: float | str | None = "auto"
    n_iter_no_change: float | str = "auto"
    early_stopping: bool | str = "auto"
    validation_fraction: float | str = "auto"
    scoring: str | Callable[..., float] | None = "auto"
    warm_start: bool = False
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    verbose: int = 0
    n_threads: int | None = None
    precision: str = "float32"

    _losses: ClassVar[tuple[str, ...]]

    @with_callbacks
    def fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Train the network. If it fails, the estimator stays as it was.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Rows of a table, which may be sparse, for a DNN; signals or images for a CNN.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Targets.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts. Only the ratios matter.
        X_val : array-like of shape (n_val_samples, ...), default=None
            Validation rows, scored after each epoch in place of a split of `X`.
        y_val : array-like of shape (n_val_samples,) or (n_val_samples, n_outputs), default=None
            Their targets.
        sample_weight_val : array-like of shape (n_val_samples,), default=None
            Their weights.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._fitting(partial=False) as fit:
            fit.read(X, y, sample_weight)
            fit.read_validation(X_val, y_val, sample_weight_val)
            validation = {"X_val": X_val, "y_val": y_val, "sample_weight_val": sample_weight_val}
            fit.run(Callbacks(self, X, y, sample_weight=sample_weight, **validation))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Compute the vector that feeds the output layer.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        features : ndarray of shape (n_samples, n_hidden)
            The last hidden layer's outputs.
        """
        return self._forward(X, n_layers=len(self._current().model.layers) - 1)

    @property
    def _n_features_out(self) -> int:
        return self._fitted.model.layers[-1].input.size

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return saving.pack(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(saving.unpack(state, self._losses))

    @with_callbacks
    def _partial_fit(self: Self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Self:
        with self._fitting(partial=True) as fit:
            fit.read(X, y, sample_weight, classes)
            fit.run(Callbacks(self, X, y, sample_weight=sample_weight))
        return self

    @contextmanager
    def _fitting(self, partial: bool) -> Iterator[Fit]:
        """Train a draft, and take over its fitted attributes only if nothing is raised."""
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        settings = check_parameters(params, self._losses)
        claim = threading.current_thread(), params
        if _being_fitted.setdefault(id(self), claim) is not claim:
            raise RuntimeError(
                f"This {type(self).__name__} is already being fitted. Fit a clone of it instead."
            )
        try:
            carries_on = self.__sklearn_is_fitted__() and (partial or settings.warm_start)
            earlier = self._current() if carries_on else None
            draft = self._shallow_copy(fitted=carries_on)
            yield Fit(draft, settings, earlier, partial)
            learned = {k: v for k, v in vars(draft).items() if is_fitted_attribute(k)}
            # One assignment, so that neither Ctrl-C nor another thread sees half of it.
            self.__dict__ = vars(self._shallow_copy(fitted=False)) | learned
        finally:
            _being_fitted.pop(id(self), None)

    def _shallow_copy(self: Self, fitted: bool = True) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {
            k: v for k, v in vars(self).items() if fitted or not is_fitted_attribute(k)
        }
        return twin

    def _current(self) -> Fitted:
        """The fitted state, with whatever the user has assigned since."""
        attributes = self.__dict__
        if "_fitted" not in attributes:
            check_is_fitted(self)
        fitted: Fitted = attributes["_fitted"]
        fitted.check_structure(attributes)
        return fitted.synchronised(attributes)

    def _forward(
        self,
        X: Any,
        link: Link = Link.IDENTITY,
        n_layers: int | None = None,
        finish: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> np.ndarray:
        fitted = self._current()
        is_clean = (
            type(X) is np.ndarray
            and X.shape[1:] == fitted.layout.given_shape
            and X.dtype.char in "fdB"
            and len(X) > 0
            and "feature_names_in_" not in self.__dict__
        )
        if not is_clean:
            X = inputs.check_samples(self, X, fitted.settings, fitted.layout.given_shape)
        if self.n_threads is not None:
            RULES["n_threads"].check("n_threads", self.n_threads)
        dtype = np.float32 if X.dtype.char == "f" else np.float64
        try:
            return predict(
                fitted.model,
                fitted.layout.arrange(X),
                dtype,
                self.n_threads,
                link=link,
                n_layers=n_layers,
                finish=finish,
            )
        except NonFiniteError:
            pass
        raise failures.explain_prediction(fitted, X)

    # What classifiers and regressors do differently. `codes` is always two-dimensional.

    @property
    def _has_strata(self) -> bool:
        """Whether `codes` is one column of class numbers."""
        return False

    def _check_targets(self, y: Any, name: str) -> np.ndarray:
        raise NotImplementedError

    def _check_target_attributes(self, n_outputs: int) -> None:
        """Raise if what the user has assigned to them does not suit the output layer."""
        raise NotImplementedError

    def _learn_targets(self, y: np.ndarray, classes: Any, is_first: bool, partial: bool) -> None:
        """Record what kind of targets these are, or check them against the first call's."""
        raise NotImplementedError

    def _encode_targets(self, y: np.ndarray, name: str) -> np.ndarray:
        raise NotImplementedError

    def _weigh_classes(
        self, codes: np.ndarray, weights: np.ndarray | None, partial: bool
    ) -> np.ndarray | None:
        return None

    def _start_outputs(
        self, codes: np.ndarray, rows: np.ndarray, weights: np.ndarray | None, settings: Settings
    ) -> np.ndarray:
        """Learn any scaling of the targets, and return the output layer's first bias."""
        raise NotImplementedError

    def _scale_targets(self, codes: np.ndarray) -> np.ndarray:
        return codes

    def _objective(self, settings: Settings) -> Objective:
        raise NotImplementedError
