"""Class labels in, probabilities out."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import log_expit, log_softmax, logit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, is_multilabel

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.predictor import Link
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
        if self._link is Link.LOGISTIC:
            return (logits > 0).astype(int)
        chosen = logits.argmax(axis=1) if self._link is Link.SOFTMAX else logits[:, 0] > 0
        return np.asarray(self.classes_)[chosen.astype(np.intp)]

    def _log_probabilities(self, logits: np.ndarray) -> np.ndarray:
        if self._link is Link.SOFTMAX:
            return log_softmax(logits, axis=1)
        return log_expit(logits if self._link is Link.LOGISTIC else np.hstack([-logits, logits]))

    @property
    def _has_strata(self) -> bool:
        return self._link is not Link.LOGISTIC

    def _check_targets(self, y: Any, name: str) -> np.ndarray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = y.toarray() if issparse(y) else y
        y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name=name)
        if y.dtype.kind == "O" and not all(isinstance(x, str | int | float) for x in y.flat):
            raise ValueError(f"Unknown label type: {name} contains missing values or objects.")
        assert_all_finite(y, input_name=name)
        if y.ndim == 2 and is_multilabel(y):
            if not np.isin(y, (0, 1)).all():
                raise ValueError(f"A multilabel {name} must hold only 0 and 1.")
            return y
        y = column_or_1d(y, warn=True)
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        return y

    def _learn_targets(self, y: np.ndarray, classes: Any, is_first: bool, partial: bool) -> None:
        if y.ndim == 2:
            classes = np.arange(y.shape[1]) if is_first else None
        elif classes is not None:
            classes = np.unique(classes)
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
        self.classes_ = classes
        self.n_outputs_ = 1 if is_binary else len(classes)
        self.out_activation_ = "logistic" if is_binary or y.ndim == 2 else "softmax"

    def _encode_targets(self, y: np.ndarray, name: str) -> np.ndarray:
        expected = () if self._has_strata else (self.n_outputs_,)
        if y.shape[1:] != expected:
            raise ValueError(
                f"{name} has shape {y.shape}, but the network has "
                f"{f'{self.n_outputs_} labels for each row' if expected else 'one label a row'}."
            )
        if expected:
            return y
        labels, codes = np.unique(y, return_inverse=True)
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in labels.tolist() if label not in numbers]:
            raise ValueError(
                f"{name} has labels {unknown} that are not in classes {self.classes_}."
            )
        return np.array([numbers[label] for label in labels.tolist()])[codes, None]

    def _weigh_classes(
        self, codes: np.ndarray, weights: np.ndarray | None, partial: bool
    ) -> np.ndarray | None:
        if self.class_weight is None:
            return None
        if not self._has_strata:
            raise ValueError("class_weight has no meaning for multilabel y; use sample_weight.")
        if self.class_weight != "balanced":
            result = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
            if not (np.isfinite(result) & (result >= 0)).all():
                raise ValueError(f"class_weight must be finite and not negative; got {result}.")
            return result
        if partial:
            raise ValueError(
                "class_weight='balanced' needs all the rows, so partial_fit cannot use it. Pass a "
                "dict, from sklearn.utils.class_weight.compute_class_weight on a sample of y."
            )
        totals = np.bincount(codes[:, 0], weights, len(self.classes_))
        return np.divide(totals.mean(), totals, out=np.ones(len(totals)), where=totals > 0)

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
