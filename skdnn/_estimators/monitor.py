"""Follows a fit from epoch to epoch: records it, keeps the best weights, and spots a plateau."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from skdnn._estimators.callbacks import Callbacks
from skdnn._estimators.parameters import Settings
from skdnn._estimators.progress import Report


class Monitor:
    """Writes `loss_curve_` and the like on the estimator. Patience starts afresh in each call."""

    def __init__(
        self,
        estimator: Any,
        settings: Settings,
        score: Callable[[], float] | None,
        report: Report,
        callbacks: Callbacks,
    ) -> None:
        self.estimator, self.settings = estimator, settings
        self.score, self.report, self.callbacks = score, report, callbacks
        self.stops_early = score is not None and settings.early_stopping
        self.best = -inf  # of the validation score when stopping early, else of minus the loss
        self.best_weights: np.ndarray | None = None
        self.stale_epochs = 0
        self.interrupted = False  # by a callback
        estimator.n_iter_ = 0
        estimator.loss_curve_ = list(estimator.loss_curve_)
        estimator.best_validation_score_ = None
        earlier_scores = estimator.validation_scores_
        if score is not None or earlier_scores is not None:
            estimator.validation_scores_ = list(earlier_scores or ())

    @property
    def has_plateaued(self) -> bool:
        return self.stale_epochs > self.settings.n_iter_no_change

    def end_epoch(self, loss: float, n_rows: int) -> None:
        estimator = self.estimator
        estimator.n_iter_ += 1
        estimator.t_ += n_rows
        estimator.loss_ = loss
        estimator.loss_curve_.append(loss)
        estimator.best_loss_ = min(loss, estimator.best_loss_)
        score = None if self.score is None else self._record_score(self.score())

        progress = score if score is not None and self.stops_early else -loss
        improves = progress > self.best + (self.settings.tol or 0.0)
        self.stale_epochs = 0 if improves else self.stale_epochs + 1
        # Of epochs with equal scores the last has trained longest.
        if progress >= self.best:
            self.best = progress
            if self.stops_early:
                self.best_weights = estimator._fitted.model.buffer.copy()
        self.report(estimator.n_iter_, loss, score)
        self.interrupted = self.callbacks.end_epoch()

    def restore_best_weights(self) -> None:
        if self.best_weights is not None:
            self.estimator._fitted.model.buffer[:] = self.best_weights

    def _record_score(self, score: float) -> float:
        best = self.estimator.best_validation_score_
        self.estimator.best_validation_score_ = score if best is None else max(best, score)
        self.estimator.validation_scores_.append(score)
        return score
