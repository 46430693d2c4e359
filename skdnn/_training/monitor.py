"""Follows a fit from epoch to epoch: records it, keeps the best weights, and spots a plateau."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from math import inf, nan
from statistics import fmean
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


class Watch:
    """Judges some networks together, which stop together. Patience starts afresh in each call."""

    def __init__(
        self, networks: slice, weights: np.ndarray, score: Score | None, settings: Settings
    ) -> None:
        self.networks, self.weights, self.settings = networks, weights, settings
        self.score, self.last_score = score, nan
        self.stops_early = score is not None and settings.early_stopping
        self.best = -inf  # of the validation score when stopping early, else of minus the loss
        self.best_weights: np.ndarray | None = None
        self.epoch = self.best_epoch = self.stale_epochs = 0
        self.has_stopped = False

    @property
    def has_plateaued(self) -> bool:
        return self.stale_epochs > self.settings.n_iter_no_change

    def judge(self, loss: float) -> None:
        self.epoch += 1
        if self.score is not None:
            self.last_score = self.score()
        progress = self.last_score if self.stops_early else -loss
        improves = progress > self.best + (self.settings.tol or 0.0)
        self.stale_epochs = 0 if improves else self.stale_epochs + 1
        # Of epochs with equal scores the last has trained longest.
        if progress >= self.best:
            self.best, self.best_epoch = progress, self.epoch
            if self.stops_early:
                self.best_weights = self.weights.copy()


class Monitor:
    """`scores` has one for each network, one for them all, or none."""

    def __init__(
        self,
        fitted: Fitted,
        settings: Settings,
        scores: Sequence[Score],
        report: Report,
        observer: Observer,
    ) -> None:
        self.history, self.report, self.observer = fitted.history, report, observer
        weights = fitted.model.parts_of(fitted.model.buffer)
        groups = [slice(i, i + 1) for i in range(len(scores))] if len(scores) > 1 else [slice(None)]
        self.watches = [
            Watch(group, weights[group], score, settings)
            for group, score in zip_longest(groups, scores)
        ]
        # Each network's in its last epoch, with the penalty and without.
        self.losses, self.plain_losses = [0.0] * len(weights), [0.0] * len(weights)
        self.is_scored = bool(scores)
        self.stops_early = self.is_scored and settings.early_stopping
        self.interrupted = False  # by the observer

    @property
    def running(self) -> list[Watch]:
        return [watch for watch in self.watches if not watch.has_stopped]

    @property
    def running_networks(self) -> list[int]:
        return [i for watch in self.running for i in range(len(self.losses))[watch.networks]]

    def end_epoch(
        self, losses: Sequence[float], plain_losses: Sequence[float], n_rows: int
    ) -> None:
        """`losses` are those of the running networks. The others keep their last figures."""
        for number, *pair in zip(self.running_networks, losses, plain_losses, strict=True):
            self.losses[number], self.plain_losses[number] = pair
        loss, score = fmean(self.losses), None
        self.history.add_epoch(loss, fmean(self.plain_losses), n_rows)
        for watch in self.running:
            watch.judge(fmean(self.losses[watch.networks]))
        if self.is_scored:
            score = fmean(watch.last_score for watch in self.watches)
            self.history.add_score(score)
        self.report(self.history.n_iter, loss, score)
        self.interrupted = self.observer.end_epoch()

    def renew_patience(self) -> None:
        for watch in self.watches:
            watch.stale_epochs = 0

    def restore_best_weights(self) -> None:
        for watch in self.watches:
            if watch.best_weights is not None:
                watch.weights[:] = watch.best_weights

    def describe_end(self, n_epochs: int) -> str | None:
        """Why it ended before `n_epochs`, and which weights it kept, if either applies."""
        parts, kept = [], [str(x.best_epoch) for x in self.watches if x.best_weights is not None]
        if self.history.n_iter < n_epochs:
            judged = "validation score" if self.stops_early else "training loss"
            reason = "a callback asked" if self.interrupted else f"the {judged} had stalled"
            parts.append(f"Stopped early, after epoch {self.history.n_iter}: {reason}.")
        if len(kept) == 1:
            parts.append(f"Kept the weights of epoch {kept[0]}, the best.")
        elif kept:
            parts.append(f"Kept each network's best weights, of epochs {', '.join(kept)}.")
        return " ".join(parts) or None
