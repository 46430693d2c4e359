"""Learns the scaling, and the values that stand in for missing ones, from the training rows."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._estimators import statistics
from skdnn._estimators.inputs import check_finite, too_large
from skdnn._estimators.parameters import Settings
from skdnn._network.scaling import Scaling


def learn_scaling(
    X: Any, rows: np.ndarray, weights: np.ndarray | None, settings: Settings
) -> Scaling:
    center, scale = np.zeros(X.shape[-1]), np.ones(X.shape[-1])
    medians, indicated = None, np.empty(0, dtype=np.intp)
    with np.errstate(all="ignore"):
        if settings.imputes or settings.scaling == "robust":
            quantiles = statistics.quantiles(X, rows, weights)
            median = quantiles[len(quantiles) // 2]
        if settings.imputes:
            medians, indicated = median.copy(), statistics.columns_with_nan(X, rows)

        if settings.scaling == "standard":
            center, scale = statistics.moments(X, rows, weights, medians)
        elif settings.scaling == "robust":
            center, scale = median, _robust_spread(quantiles)
        elif settings.scaling == "max_abs":
            scale = np.maximum(statistics.largest_magnitudes(X, rows), 1)

    if not (np.isfinite(center).all() and np.isfinite(scale).all()):
        check_finite(X, settings.imputes)
        raise too_large()
    return Scaling(
        center=np.zeros_like(center) if issparse(X) else center,
        scale=np.where(scale >= np.finfo(np.float64).tiny, scale, 1.0),
        soft_clip=settings.scaling == "robust",
        medians=medians,
        indicated=indicated,
    )


def _robust_spread(quantiles: np.ndarray) -> np.ndarray:
    """The interquartile range or, where that is zero, half the next range that is not."""
    *wider, spread = (quantiles[::-1] - quantiles)[: len(quantiles) // 2]
    for extent in reversed(wider):
        spread = np.where(spread > 0, spread, extent / 2)
    return spread
