"""Refuses images whose pixels are in another unit than the network's.

Brightness cannot show that, since an honest image may be as dark or as bright as its unit allows.
So only values that the unit cannot give count as evidence, such as fractions in place of bytes.
"""

from typing import Any, NamedTuple

import numpy as np

from skdnn._data.statistics import sample_of
from skdnn._rules import Rule, real, sequence

LEARNING_VALUES, CHECKING_VALUES = 2**21, 2**16
BYTE = 255
LARGEST_FRACTION = 3  # standardised pixels reach about this far from zero
BRIGHTEST_FRACTION = 1.5  # of pixels from 0 to 1, which resampling may overshoot
FAR = 8  # a factor that no difference of light within a unit explains


class Pixels(NamedTuple):
    """A sample of some images' values."""

    least: float
    greatest: float
    dimmest: float  # the least of the images' peaks, black images aside
    step: float  # the least magnitude but zero, if the values are whole numbers, and else zero

    @property
    def peak(self) -> float:
        return max(-self.least, self.greatest)


_NUMBERS = sequence(real("(-inf, inf)"), 4, 4)
PIXELS = Rule(_NUMBERS.description, _NUMBERS.accepts, lambda x: Pixels(*_NUMBERS.plain(x)))


def learn_pixels(X: np.ndarray, rows: np.ndarray, n_values: int = LEARNING_VALUES) -> Pixels | None:
    """None if the images are black, or not finite, which is an error of its own."""
    values = X[sample_of(rows, max(4, n_values // X[0].size))]
    values = values.reshape(len(values), -1).view(np.uint8 if X.dtype == bool else X.dtype)
    lows, highs = values.min(axis=1).astype(float), values.max(axis=1).astype(float)
    peaks = np.maximum(-lows, highs)
    if not 0 < peaks.max() < np.inf:
        return None
    is_whole = X.dtype.kind != "f" or (values == np.rint(values)).all()
    step = abs(values[values != 0].astype(float)).min() if is_whole else 0
    return Pixels(*map(float, (lows.min(), highs.max(), peaks[peaks > 0].min(), step)))


def check_pixels(X: np.ndarray, then: Pixels, name: str) -> None:
    if X.dtype == np.uint8 and LARGEST_FRACTION < then.peak <= BYTE:
        return
    now = learn_pixels(X, np.arange(len(X)), CHECKING_VALUES)
    if now and (_is_divided(then, now, X.dtype) or _is_multiplied(then, now)):
        raise ValueError(
            f"{name} is on another scale than the training images. Its pixels run from "
            f"{now.least:.3g} to {now.greatest:.3g}, where those ran from {then.least:.3g} to "
            f"{then.greatest:.3g}. Prepare both in the same way: the network does its own scaling."
        )


def _is_divided(then: Pixels, now: Pixels, dtype: np.dtype) -> bool:
    if dtype == np.uint8:  # in place of deeper pixels
        return then.dimmest > FAR * BYTE
    if then.least < 0 or then.peak < FAR or now.peak > (LARGEST_FRACTION if now.least < 0 else 1):
        return False
    if not then.step:  # fractions were usual in training, so this may be only a dark image
        return then.peak <= 2 * BYTE and then.dimmest > FAR * now.peak
    return not now.step or (dtype.kind == "f" and then.step == then.peak)  # or a divided mask


def _is_multiplied(then: Pixels, now: Pixels) -> bool:
    if now.least < 0:
        return False
    if then.step and then.peak > 1:  # deeper pixels in place of bytes
        return bool(now.step) and then.peak <= BYTE < now.dimmest / FAR
    if then.peak > LARGEST_FRACTION:  # standardised, with a few far pixels
        return bool(now.step) and then.least < 0 and now.peak > FAR * then.peak
    are_bytes = now.step and not then.step and now.peak > (1 if then.peak <= 1 else FAR)
    return bool(are_bytes) or now.peak > 4 * FAR * max(1, then.peak)


def check_pretrained_pixels(X: Any, rows: np.ndarray, unit: float, name: str = "X") -> None:
    """For a network that divides integers by `unit`, and takes floats as they are."""
    if unit == 1 or X.dtype == np.uint8 or not (now := learn_pixels(X, rows, CHECKING_VALUES)):
        return
    if now.peak > (unit if X.dtype.kind in "iu" else BRIGHTEST_FRACTION):
        raise ValueError(
            f"The pretrained network takes integer pixels from 0 to 255, or floats from 0 to 1, "
            f"but {name} holds {X.dtype} of up to {now.peak:g}. Rescale it."
        )
