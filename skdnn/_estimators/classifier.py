"""Class labels in, probabilities out."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, log_softmax, logit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.predictor import Link
from skdnn._estimators import labels
from skdnn._estimators.base import BaseNetwork, Self, supports_partial_fit
from skdnn._estimators.parameters import Settings
from skdnn._network.training import Objective

SMALLEST_PRIOR = 0.01  # of an even share; a class that a stream has yet to show starts here


@dataclass(repr=False, eq=False, kw_only=True)
class NetworkClassifier(ClassifierMixin, BaseNetwork):
    loss: str = "log_loss"
    label_smoothing: float = 0.0
    class_weight: dict[Any, float] | str | None = None

    _losses: ClassVar[tuple[str, ...]] = ("log_loss", "squared_error")

    @available_if(supports_partial_fit)
    def partial_fit(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train for one more epoch, on these rows.

        The first call fixes the scaling, the mean weight and every ``"auto"``.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            Labels, or an indicator matrix.
        classes : array-like of shape (n_classes,), default=None
            Every class that will ever appear. The first call needs it, unless `y` is multilabel.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts, on the scale of the first call's weights.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._partial_fit(X, y, sample_weight, classes)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the likeliest class, or each label of a multilabel target.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_labels)
            Members of `classes_`, or an indicator matrix.
        """
        return self._forward(X, finish=self._choose_labels)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Estimate the probability of each class or label.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`. They are float32 if `X` is, and otherwise float64.
        """
        return self._forward(X, self._link)

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Estimate log-probabilities, from the logits so that none is infinite.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        log_probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._forward(X, finish=self._log_probabilities)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Compute the logits.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.

        Returns
        -------
        logits : ndarray of shape (n_samples, n_classes), or (n_samples,) for two classes
            The output layer's values before the softmax or the logistic function.
        """
        logits = self._forward(X)
        return logits[:, 0] if self.n_outputs_ == 1 else logits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _link(self) -> Link:
        if getattr(self, "out_activation_", "softmax") == "softmax":
            return Link.SOFTMAX
        return Link.TWO_CLASSES if self.n_outputs_ == 1 else Link.LOGISTIC

    def _choose_labels(self, logits: np.ndarray) -> np.ndarray:
        link = self._link
        if link is Link.LOGISTIC:
            return (logits > 0).astype(int)
        self._check_target_attributes(logits.shape[1])
        chosen = logits.argmax(axis=1) if link is Link.SOFTMAX else logits[:, 0] > 0
        return np.asarray(self.classes_).take(chosen)

    def _log_probabilities(self, logits: np.ndarray) -> np.ndarray:
        if self._link is Link.SOFTMAX:
            logs = log_softmax(logits, axis=1)
        else:
            logs = log_expit(logits if self._link is Link.LOGISTIC else np.c_[-logits, logits])
        logs[logs > -np.finfo(logs.dtype).epsneg] = 0  # `predict_proba` rounds these to one
        return logs

    @property
    def _has_strata(self) -> bool:
        return self._link is not Link.LOGISTIC

    def _check_targets(self, y: Any, name: str) -> np.ndarray:
        return labels.check_labels(y, name)

    def _check_target_attributes(self, n_outputs: int) -> None:
        if len(self.classes_) != max(2, n_outputs):
            raise ValueError(f"classes_ must hold {max(2, n_outputs)} labels; got {self.classes_}.")

    def _learn_targets(self, y: np.ndarray, classes: Any, is_first: bool, partial: bool) -> None:
        if y.ndim == 2:
            classes = np.arange(y.shape[1]) if is_first else None
        elif classes is not None:
            classes = labels.check_classes(classes)
        elif is_first and partial:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        elif is_first:
            classes = np.unique(y)

        if not is_first:
            if classes is not None and not np.array_equal(classes, self.classes_):
                raise ValueError(
                    f"classes={classes} differs from the first call's {self.classes_}."
                )
            return
        if len(classes) < 2:
            raise ValueError(f"A classifier needs two classes or more; got 1 class: {classes}.")
        is_binary = y.ndim == 1 and len(classes) == 2
        self.classes_: np.ndarray = classes
        self.n_outputs_ = 1 if is_binary else len(classes)
        self.out_activation_ = "logistic" if is_binary or y.ndim == 2 else "softmax"

    def _encode_targets(self, y: np.ndarray, name: str) -> np.ndarray:
        expected = () if self._has_strata else (self.n_outputs_,)
        if y.shape[1:] != expected:
            raise ValueError(
                f"{name} has shape {y.shape}, but the network has "
                f"{f'{self.n_outputs_} labels for each row' if expected else 'one label a row'}."
            )
        return y if expected else labels.number_labels(y, np.asarray(self.classes_), name)[:, None]

    def _weigh_classes(
        self, codes: np.ndarray, weights: np.ndarray | None, partial: bool
    ) -> np.ndarray | None:
        if self.class_weight is None:
            return None
        if not self._has_strata:
            raise ValueError("class_weight has no meaning for multilabel y; use sample_weight.")
        if isinstance(self.class_weight, dict):
            return labels.given_class_weights(self.class_weight, np.asarray(self.classes_))
        if partial:
            raise ValueError(
                "class_weight='balanced' needs all the rows, so partial_fit cannot use it. Pass a "
                "dict, from sklearn.utils.class_weight.compute_class_weight on a sample of y."
            )
        return labels.balanced_class_weights(codes[:, 0], weights, len(self.classes_))

    def _start_outputs(
        self, codes: np.ndarray, rows: np.ndarray, weights: np.ndarray | None, settings: Settings
    ) -> np.ndarray:
        """The network starts by predicting the base rates."""
        weights = None if weights is None else weights[rows]
        if self._link is Link.SOFTMAX:
            totals = np.bincount(codes[rows, 0], weights, self.n_outputs_)
            return np.log(np.maximum(totals / totals.mean(), SMALLEST_PRIOR))
        rates = np.average(codes[rows], axis=0, weights=weights)
        return logit(np.clip(rates, SMALLEST_PRIOR / 2, 1 - SMALLEST_PRIOR / 2))

    def _objective(self, settings: Settings) -> Objective:
        kind = LossKind[f"{self.out_activation_}_{settings.loss}".upper()]
        return Objective(kind, settings.label_smoothing)
