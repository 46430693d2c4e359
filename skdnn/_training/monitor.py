"""Follows a fit from epoch to epoch: records it, keeps the best weights, and spots a plateau."""

from collections.abc import Callable
from math import inf
from typing import Protocol

import numpy as np

from skdnn._data.rows import Data
from skdnn._training.progress import Report
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted

Score = Callable[[], float]  # of the present weights; higher is better


class Observer(Protocol):
    """The caller's view of a fit. The state that it is given changes as training goes on."""

    def scorer(self, fitted: Fitted, data: Data) -> Score | None:
        """None asks for minus the loss."""

    def begin(self, fitted: Fitted, n_epochs: int) -> None: ...

    def begin_epoch(self) -> None: ...

    def end_epoch(self) -> bool:
        """Whether to stop."""

    def end(self) -> None: ...


class Monitor:
    """Patience starts afresh in each call."""

    def __init__(
        self,
        fitted: Fitted,
        settings: Settings,
        score: Score | None,
        report: Report,
        observer: Observer,
    ) -> None:
        self.history, self.weights, self.settings = fitted.history, fitted.model.buffer, settings
        self.score, self.report, self.observer = score, report, observer
        self.stops_early = score is not None and settings.early_stopping
        self.best = -inf  # of the validation score when stopping early, else of minus the loss
        self.best_weights: np.ndarray | None = None
        self.stale_epochs = 0
        self.interrupted = False  # by the observer

    @property
    def has_plateaued(self) -> bool:
        return self.stale_epochs > self.settings.n_iter_no_change

    def end_epoch(self, loss: float, n_rows: int) -> None:
        self.history.add_epoch(loss, n_rows)
        score = None if self.score is None else self.score()
        if score is not None:
            self.history.add_score(score)

        progress = score if score is not None and self.stops_early else -loss
        improves = progress > self.best + (self.settings.tol or 0.0)
        self.stale_epochs = 0 if improves else self.stale_epochs + 1
        # Of epochs with equal scores the last has trained longest.
        if progress >= self.best:
            self.best = progress
            if self.stops_early:
                self.best_weights = self.weights.copy()
        self.report(self.history.n_iter, loss, score)
        self.interrupted = self.observer.end_epoch()

    def restore_best_weights(self) -> None:
        if self.best_weights is not None:
            self.weights[:] = self.best_weights
