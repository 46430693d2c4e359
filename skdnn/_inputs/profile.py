"""A sketch of the values that training saw, and a warning for data that lies on another scale."""

from math import ceil
from typing import Any

import numpy as np

from skdnn._data.statistics import sample_of
from skdnn._warnings import warn

N_LEVELS = 17  # the least, the greatest, and every sixteenth between them
MOST_CHANNELS = 4096
LEARNING_VALUES, CHECKING_VALUES = 2**16, 2**12
MOST_ROWS = 512
FEWEST_VALUES = 16  # in each channel, to judge by


def learn_profile(X: Any, rows: np.ndarray, n_values: int = LEARNING_VALUES) -> np.ndarray | None:
    """(N_LEVELS, channels) of evenly ranked values, from a sample of X, which is channels last."""
    if not isinstance(X, np.ndarray) or X.shape[-1] > MOST_CHANNELS or len(rows) < 2:
        return None
    X = np.asarray(X)[(slice(None), *(slice(None, None, ceil(n / 16)) for n in X.shape[1:-1]))]
    rows = sample_of(rows, max(2 * FEWEST_VALUES, min(MOST_ROWS, n_values // X[0].size)))
    values = np.sort(X[rows].reshape(-1, X.shape[-1]).T.astype(np.float64))  # NaN goes last
    last = np.maximum(np.count_nonzero(values == values, axis=1) - 1, 0)
    ranks = np.arange(N_LEVELS)[:, None] * last // (N_LEVELS - 1)
    return np.nan_to_num(values[np.arange(len(values)), ranks])


def warn_if_rescaled(X: Any, profile: np.ndarray, name: str, is_validation: bool = False) -> None:
    """Rows to predict may be an odd selection, but validation rows should be like training's."""
    if not isinstance(X, np.ndarray) or len(X) < 2 or X.size < FEWEST_VALUES * X.shape[-1]:
        return
    now = learn_profile(X, np.arange(0, len(X), ceil(len(X) / 64)), CHECKING_VALUES)
    assert now is not None
    has_many_values = np.count_nonzero(np.diff(profile, axis=0), axis=0) > 2
    with np.errstate(all="ignore"):
        before, after = _Sketch(profile), _Sketch(now)
        is_divided = _are_divided_pixels(before, after) | _are_divided_pixels(after, before)
        is_judged = (has_many_values & (after.largest > 0)) | is_divided
        is_few = X.ndim == 2 and is_judged.sum() < 3  # then a far value may be an extrapolation
        differs = _has_grown(before, after, 50 if is_few else 5) | _has_shrunk(
            before, after, is_few
        )
        if is_validation and not is_few:
            differs |= _is_unlike(before, after, is_judged)
        if X.ndim == 2 and not is_few:
            differs |= _is_standardised_once(before, after, is_judged)
        differs = (differs | (is_divided & (not is_few))) & is_judged
    if 2 * differs.sum() > is_judged.sum():
        place, then = differs.argmax(), profile
        warn(
            f"{name} seems to be on another scale than the training data. "
            f"{'Column' if X.ndim == 2 else 'Channel'} {place}, "
            f"for one, runs from about {now[0, place]:.3g} to {now[-1, place]:.3g}, where in "
            f"training it ran from {then[0, place]:.3g} to {then[-1, place]:.3g}. Prepare both in "
            f"the same way: the network does its own scaling."
        )


class _Sketch:
    """What a profile says of each channel."""

    def __init__(self, profile: np.ndarray) -> None:
        self.least, self.lower, self.median, self.upper, self.greatest = profile[:: N_LEVELS // 4]
        self.low, self.high = profile[1], profile[-2]
        self.extent = self.greatest - self.least
        self.largest = np.maximum(-self.least, self.greatest)
        self.usual = np.maximum(abs(self.lower), abs(self.upper))
        self.is_whole = (profile % 1 == 0).all(axis=0)
        self.varies = self.extent > self.largest / 10
        # Otherwise honest values span several powers of ten.
        self.is_even = (self.largest < 10 * self.usual) & (
            (3 * abs(self.median) > self.usual) | (self.lower * self.upper < 0)
        )
        self.profile = profile

    @property
    def is_standardised(self) -> np.ndarray:
        spread = self.high - self.low
        return (self.lower < -0.2) & (abs(self.median) < 0.7) & (spread > 1) & (spread < 5)


def _are_divided_pixels(whole: _Sketch, divided: _Sketch) -> np.ndarray:
    """Whole numbers in one place, and far smaller fractions in the other."""
    are_fractions = ~divided.is_whole & divided.varies & (divided.largest <= 1)
    return whole.is_whole & (whole.largest >= 8) & are_fractions


def _has_grown(then: _Sketch, now: _Sketch, factor: float) -> np.ndarray:
    return np.maximum(abs(now.median - then.median), now.upper - now.lower) > factor * then.extent


def _has_shrunk(then: _Sketch, now: _Sketch, is_few: bool) -> np.ndarray:
    """Small values within the training range may be honest, and so may a few distinct ones."""
    is_below = now.largest * (10 if is_few else 1) < then.least
    is_fractional = then.is_whole & ~now.is_whole & now.varies
    is_dense = now.varies & (np.count_nonzero(np.diff(now.profile, axis=0), axis=0) > 5)
    factor = np.where(is_below | is_fractional, 8, np.inf if is_few else 120)
    is_telling = np.where(is_below, then.is_even | (10 * now.largest < then.least), is_fractional)
    is_telling |= then.is_even & is_dense
    return is_telling & (factor * now.largest < then.usual) & (now.extent > 0) & ~now.is_whole


def _is_unlike(then: _Sketch, now: _Sketch, is_judged: np.ndarray) -> np.ndarray:
    """By more than a fair sample would be."""
    ratio = (now.high - now.low) / (then.high - then.low)
    is_stretched = then.is_even & ((ratio > 2.5) | ((ratio > 0) & (ratio < 0.4)))
    is_moved = (now.median > then.high) | (now.median < then.low)
    is_off = (is_stretched | is_moved) & is_judged
    return is_off & (
        is_off.sum() > 0.75 * is_judged.sum() or _has_grown(then, now, 1)[is_off].any()
    )


def _is_standardised_once(then: _Sketch, now: _Sketch, is_judged: np.ndarray) -> np.ndarray:
    """Columns that have no negative value in one place, and are centred in the other."""
    only_then = then.is_standardised & (now.least >= 0) & is_judged
    only_now = now.is_standardised & (then.least >= 0)
    # Honest rows may all be above the mean, but not far beyond the training range.
    return only_now | (only_then & _has_grown(then, now, 1)[only_then].any())
