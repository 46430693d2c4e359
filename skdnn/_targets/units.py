"""Refuses validation targets in another unit than the training targets.

`TransformedTargetRegressor` transforms y, but passes `y_val` on as it is. No epoch would then seem
better than the first, and training would stop there.
"""

import numpy as np

from skdnn._data.rows import Data
from skdnn._data.statistics import sample_of

FEWEST_ROWS, MOST_ROWS = 8, 4096
DRIFT = 30  # how many times as far the targets may go where the features have moved too


def check_same_unit(training: Data, validation: Data) -> None:
    rows, other_rows = (sample_of(data.rows, MOST_ROWS) for data in (training, validation))
    for j in range(training.codes.shape[1]):
        then, now = training.codes[training.rows, j], validation.codes[other_rows, j]
        then, now = then[~np.isnan(then)], now[~np.isnan(now)]
        if len(then) < FEWEST_ROWS or not len(now) or (excess := _excess(then, now)) <= 1:
            continue
        may_have_drifted = len(now) < FEWEST_ROWS or _has_moved(
            training, rows, validation, other_rows
        )
        if excess > DRIFT or not may_have_drifted:
            raise ValueError(
                f"y_val is on another scale than y: it runs from {now.min():.3g} to "
                f"{now.max():.3g}, and y from {then.min():.3g} to {then.max():.3g}. Transform both "
                f"in the same way. TransformedTargetRegressor passes y_val on untransformed."
            )


def _excess(then: np.ndarray, now: np.ndarray) -> float:
    """Above one if most of the new values are where a fair sample's could not be."""
    with np.errstate(all="ignore"):
        if not 0 < (extent := np.ptp(then)) < np.inf:
            return 0.0
        beyond = np.median(np.maximum(then.min() - now, now - then.max())) / extent
        # A scaler's fingerprint shows that y was transformed, so less evidence will do.
        is_scaled = np.allclose([then.mean(), then.std()], [0, 1], atol=1e-6) or np.allclose(
            [then.min(), then.max()], [0, 1], atol=1e-9
        )
        if not is_scaled or len(now) < FEWEST_ROWS or len(np.unique(now)) < FEWEST_ROWS:
            return float(beyond)
        spread = np.subtract(*np.quantile(then, [0.75, 0.25]))
        return float(max(1 + beyond, min(spread / np.ptp(now) / 4, DRIFT)))


def _has_moved(training: Data, rows: np.ndarray, validation: Data, other_rows: np.ndarray) -> bool:
    """Whether most validation values of some column or channel lie outside training's range."""
    if not (isinstance(training.X, np.ndarray) and isinstance(validation.X, np.ndarray)):
        return False
    most = max(FEWEST_ROWS, 2**20 // training.X[0].size)
    then, now = (
        np.asarray(X)[sample_of(own, most)].reshape(-1, X.shape[-1])
        for X, own in ((training.X, rows), (validation.X, other_rows))
    )
    is_outside = (now < np.fmin.reduce(then)) | (now > np.fmax.reduce(then))
    return bool(is_outside.mean(axis=0).max() > 0.5)
