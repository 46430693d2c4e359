"""Signals of unequal lengths."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

LONGEST_USUAL = 2  # times the usual length


class Padded(np.ndarray):
    """Finite signals. Indexing by rows gives another, and any other index a plain array.

    `whole` holds each as (length, channels), and is what the network reads. The array itself is for
    statistics, which want one shape: (n, width, channels), with NaN after a signal's end. It holds
    only the start of an unusually long signal, which therefore costs the others nothing.
    """

    whole: np.ndarray | None = None  # of objects; None in an array that NumPy has made from one

    @classmethod
    def of(cls, signals: Sequence[np.ndarray], usual_length: int) -> "Padded":
        lengths = np.array([len(signal) for signal in signals])
        limit = int(LONGEST_USUAL * min(usual_length, LONGEST_USUAL * lengths.mean()))
        return cls._with_width(signals, max(lengths[lengths <= limit], default=limit))

    @classmethod
    def _with_width(cls, signals: Sequence[np.ndarray], width: int) -> "Padded":
        padded = pad(signals, width).view(cls)
        padded.whole = np.fromiter(signals, object, len(signals))
        return padded

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if self.whole is None or isinstance(key, tuple) or part.ndim != 3:
            return part
        part = part.view(Padded)
        part.whole = self.whole[key]
        return part

    def changed_by(self, function: Callable[[np.ndarray], np.ndarray]) -> "Padded":
        """`function` keeps a signal's shape."""
        return self._with_width([function(signal) for signal in self.signals], self.shape[1])

    @property
    def signals(self) -> list[np.ndarray]:
        assert self.whole is not None
        return self.whole.tolist()

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(signal) for signal in self.signals])

    @property
    def extremes(self) -> np.ndarray:
        """(n, 2, channels): the least and the greatest of each whole signal."""
        return np.array([(signal.min(axis=0), signal.max(axis=0)) for signal in self.signals])

    @property
    def is_signal(self) -> np.ndarray:
        """(n, width)"""
        return ~np.isnan(self[..., 0])


def pad(signals: Sequence[np.ndarray], width: int) -> np.ndarray:
    """(n, width, channels): each signal cut short, or followed by NaN."""
    dtype = np.float32 if all(signal.dtype == np.float32 for signal in signals) else np.float64
    padded = np.full((len(signals), width, signals[0].shape[1]), np.nan, dtype)
    for row, signal in zip(padded, signals, strict=True):
        row[: len(signal)] = signal[:width]
    return padded


def find_usual_length(lengths: np.ndarray, weights: np.ndarray | None) -> int:
    """The weighted median, on which unusually long signals have no pull."""
    shares = np.ones(len(lengths)) if weights is None else weights / weights.max()
    order = np.argsort(lengths)
    lengths, reached = lengths[order], np.cumsum(shares[order])
    median = lengths[np.searchsorted(reached, reached[-1] / 2)]
    usual_share = reached[lengths <= LONGEST_USUAL * median][-1]
    return int(lengths[np.searchsorted(reached, usual_share / 2)])


def without_idle(signals: list[np.ndarray], weights: np.ndarray | None) -> list[np.ndarray]:
    """A signal that counts stands in for each of weight zero, whose length then has no effect."""
    if weights is None:
        return signals
    first = signals[np.argmax(weights > 0)]
    return [signal if weight else first for signal, weight in zip(signals, weights, strict=True)]
