"""Class labels in, probabilities out."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import log_expit, log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skdnn._data.arrays import has_several_columns, open_row_values
from skdnn._data.rows import Batch, check_weights
from skdnn._engine.predictor import Link
from skdnn._estimators.base import BaseNetwork, Self, supports_partial_fit
from skdnn._estimators.parameters import parameter
from skdnn._rules import AUTO, BOOLEAN, RATE, instance, one_of
from skdnn._targets.classes import Classes
from skdnn._targets.gaps import has_gaps, score_known_labels
from skdnn._targets.labels import check_labels


@dataclass(repr=False, eq=False)
class NetworkClassifier(ClassifierMixin, BaseNetwork):
    loss: str = parameter(
        "log_loss",
        one_of("log_loss", "squared_error"),
        """
        {"log_loss", "squared_error"}
        Cross-entropy, or half the squared distance from the probabilities to the one-hot target.
        """,
    )
    label_smoothing: float | str = parameter(
        "auto",
        AUTO | RATE,
        """
        float or "auto"
        The share of each target that is spread evenly over the classes, in [0, 1).
        """,
    )
    class_weight: dict[Any, float] | str | None = parameter(
        None,
        one_of("balanced", None) | instance("a dict", dict),
        """
        dict, "balanced" or None
        A factor for each class's sample weights. ``"balanced"`` gives all classes the same total
        weight, and cannot be used in `partial_fit`. Multilabel targets take only None.
        """,
    )
    calibrate: bool | str = parameter(
        "auto",
        AUTO | BOOLEAN,
        """
        bool or "auto"
        Whether `fit` ends by scaling the logits, and shifting each class's, to give the validation
        rows their lowest loss. The validation loss of each epoch is then that at its best scale. It
        needs early stopping or `X_val`.
        """,
    )

    _task: ClassVar = Classes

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
        return self._train(Batch(X, y, sample_weight), classes=classes, is_stream=True)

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
        shares = self._forward(X, self._link)  # none may round to zero, as no logarithm is infinite
        return np.maximum(shares, np.finfo(shares.dtype).smallest_subnormal, out=shares)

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

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the accuracy. A multilabel row counts only if all its known labels are right.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Samples shaped like those in `fit`.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            Their labels. Among several for each row, NaN is one that is not known.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row counts.

        Returns
        -------
        score : float
            The share of the rows that are predicted rightly.
        """
        labels: Any = y if issparse(y) else open_row_values(y, "y", may_have_gaps=True)
        if not (has_gaps(labels) and has_several_columns(labels)):
            return super().score(X, labels, sample_weight)
        weights = check_weights(sample_weight, len(labels), "sample_weight")
        return score_known_labels(check_labels(labels, "y"), self.predict(X), weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _link(self) -> Link:
        if getattr(self, "out_activation_", "softmax") == "softmax":
            return Link.SOFTMAX
        return Link.TWO_CLASSES if self.n_outputs_ == 1 else Link.LOGISTIC

    def _choose_labels(self, logits: np.ndarray, X: Any) -> np.ndarray:
        link = self._link
        if link is Link.LOGISTIC:
            return (logits > 0).astype(int)
        if len(self.classes_) != max(2, logits.shape[1]):
            self._fitted_state()  # it names the fault
        chosen = logits.argmax(axis=1) if link is Link.SOFTMAX else logits[:, 0] > 0
        return np.asarray(self.classes_).take(chosen)

    def _log_probabilities(self, logits: np.ndarray, X: Any) -> np.ndarray:
        if self._link is Link.SOFTMAX:
            logs = log_softmax(logits, axis=1)
        else:
            logs = log_expit(logits if self._link is Link.LOGISTIC else np.c_[-logits, logits])
        logs[logs > -np.finfo(logs.dtype).epsneg] = 0  # `predict_proba` rounds these to one
        return logs
