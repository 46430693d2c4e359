"""A sketch of the values that training saw, and a warning for data that lies on another scale."""

from math import ceil
from typing import Any

import numpy as np

from skdnn._data.statistics import largest_magnitudes, sample_of
from skdnn._warnings import warn

N_LEVELS = 17  # the least, the greatest, and every sixteenth between them
MOST_CHANNELS = 4096
LEARNING_VALUES, CHECKING_VALUES = 2**16, 2**12
FEWEST_VALUES = 16  # in each channel, to judge by


def learn_profile(X: Any, rows: np.ndarray, n_values: int = LEARNING_VALUES) -> np.ndarray | None:
    """(N_LEVELS, channels) of evenly ranked values, from a sample of X, which is channels last."""
    if not isinstance(X, np.ndarray) or X.shape[-1] > MOST_CHANNELS or len(rows) < 2:
        return None
    X = np.asarray(X)[(slice(None), *(slice(None, None, ceil(n / 16)) for n in X.shape[1:-1]))]
    rows = sample_of(rows, max(2 * FEWEST_VALUES, n_values // X[0].size))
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
    then, now = profile[:, has_many_values], now[:, has_many_values]
    is_few = X.ndim == 2 and then.shape[1] < 3  # then a far value may be a fair extrapolation
    with np.errstate(all="ignore"):
        differs = _has_shrunk(then, now) | _has_grown(then, now, 50 if is_few else 5)
        if is_validation and not is_few:
            ratio = (now[-2] - now[1]) / (then[-2] - then[1])
            is_unlike = (ratio > 2.5) | ((ratio > 0) & (ratio < 0.4)) | _has_grown(then, now, 1)
            differs |= is_unlike & (is_unlike.sum() > 0.75 * len(is_unlike))
    if 2 * differs.sum() > len(differs):
        place = differs.argmax()
        warn(
            f"{name} seems to be on another scale than the training data. "
            f"{'Column' if X.ndim == 2 else 'Channel'} {np.flatnonzero(has_many_values)[place]}, "
            f"for one, runs from about {now[0, place]:.3g} to {now[-1, place]:.3g}, where in "
            f"training it ran from {then[0, place]:.3g} to {then[-1, place]:.3g}. Prepare both in "
            f"the same way: the network does its own scaling."
        )


def describe_wrong_pixels(X: Any, rows: np.ndarray, unit: float, name: str = "X") -> str | None:
    """What is wrong, if a network that divides integers by `unit` would misread these images."""
    if unit == 1 or X.dtype == np.uint8:
        return None
    largest = largest_magnitudes(X, sample_of(rows, 16)).max()
    if not (unit if X.dtype.kind in "iu" else 1.5) < largest < np.inf:
        return None
    return (
        f"The pretrained network takes integer pixels from 0 to 255, or floats from 0 to 1, but "
        f"{name} holds {X.dtype} of up to {largest:g}. Rescale it."
    )


def _has_grown(then: np.ndarray, now: np.ndarray, factor: float) -> np.ndarray:
    middle, quarter = N_LEVELS // 2, N_LEVELS // 4
    moved = np.maximum(abs(now[middle] - then[middle]), now[-1 - quarter] - now[quarter])
    return moved > factor * (then[-1] - then[0])


def _has_shrunk(then: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Small values within the training range may be honest, unless it held only whole numbers."""
    is_new = (now[-1] < then[0]) | ((then % 1 == 0).all(axis=0) & (now % 1 != 0).any(axis=0))
    usual = np.maximum(abs(then[3]), abs(then[-4]))
    usual = np.where(is_new, np.maximum(abs(then[1]), abs(then[-2])) / 8, usual / 60)
    return (abs(now).max(axis=0) < usual) & (now[-1] > now[0]) & (now % 1 != 0).any(axis=0)
