"""Gives each training row a fold that follows from its features alone.

A row then finds the same fold in whatever batch and position it comes again, so the statistics
that it is shown never include its own target.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

N_FOLDS = 10


@dataclass(frozen=True)
class Folds:
    """`splits_twins` deals the rows that have equal features over the folds, in their order.

    That is for tables made mostly of such twins, where leaving out a row's fold would leave out
    most of its level. Twins cannot be told apart, so they keep their folds only in the same order.
    """

    seed: int
    splits_twins: bool

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**64:
            raise ValueError(f"The seed of the folds must fit in 64 bits; got {self.seed!r}.")

    def assign(self, hashes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        if self.splits_twins:
            counted = slice(None) if weights is None else np.asarray(weights) > 0
            hashes = hashes.copy()
            hashes[counted] += _count_earlier_twins(hashes[counted])
        return (_mix(hashes ^ np.uint64(self.seed)) % np.uint64(N_FOLDS)).astype(np.intp)


def learn_folds(hashes: np.ndarray, seed: int) -> Folds:
    n_twins = np.count_nonzero(np.diff(np.sort(hashes)) == 0)
    return Folds(int(seed), splits_twins=bool(n_twins > len(hashes) / 2))


def hash_numbers(numbers: np.ndarray) -> np.ndarray:
    """The same in either precision, for both zeros, and for every NaN."""
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32) + np.float32(0)
    single[np.isnan(single)] = np.nan
    return single.view(np.uint32).astype(np.uint64)


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    """Unlike `hash`, the same in every process."""
    return np.array([zlib.crc32(text.encode(errors="replace")) for text in texts], np.uint64)


def combine_hashes(columns: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    hashes = np.zeros(n_rows, np.uint64)
    for column in columns:
        hashes = _mix(hashes ^ column)
    return hashes


def _mix(bits: np.ndarray) -> np.ndarray:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _count_earlier_twins(hashes: np.ndarray) -> np.ndarray:
    order = np.argsort(hashes, kind="stable")
    ordered = hashes[order]
    counts = np.empty(len(hashes), np.uint64)
    counts[order] = np.arange(len(hashes)) - np.searchsorted(ordered, ordered)
    return counts
