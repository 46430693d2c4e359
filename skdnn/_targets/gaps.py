"""Several targets or labels, of which some are not known in some rows, and are NaN there."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skdnn._data import statistics


def has_gaps(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.kind == "f" and bool(np.isnan(y).any())


def check_each_is_known(y: Any) -> None:
    if has_gaps(y) and (is_unknown := np.isnan(y).all(axis=0)).any():
        raise ValueError(f"Column {is_unknown.argmax()} of y is all NaN, so cannot be learnt.")


def known_moments(
    y: np.ndarray, rows: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. Both are zero if these rows never give it."""
    if not has_gaps(y):
        return statistics.moments(y, rows, weights)
    mean, deviation = np.zeros((2, y.shape[1]))
    for j, column in enumerate(y.T):
        if len(known := rows[~np.isnan(column[rows])]):
            (mean[j],), (deviation[j],) = statistics.moments(column[:, None], known, weights)
    return mean, deviation


def score_each_column(
    metric: Callable[..., float], y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None
) -> float:
    """The mean of the columns' scores, each on its own known rows, if it has two."""
    if y.shape != predicted.shape:
        raise ValueError(f"y has shape {y.shape}, but the predictions have {predicted.shape}.")
    weights = np.ones(len(y)) if weights is None else weights
    scores = [
        metric(own[known], guessed[known], sample_weight=weights[known])
        for own, guessed in zip(y.T, predicted.T, strict=True)
        if (known := ~np.isnan(own) & (weights > 0)).sum() > 1
    ]
    if not scores:
        raise ValueError("No column of y has two known values, so there is nothing to score.")
    return float(np.mean(scores))


def score_known_labels(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    """The share of the rows with a known label in which all the known labels are right."""
    if y.shape != predicted.shape:
        raise ValueError(f"y has shape {y.shape}, but the predictions have {predicted.shape}.")
    is_unknown = np.isnan(y)
    weights = ~is_unknown.all(axis=1) * (1 if weights is None else weights)
    if not weights.any():
        raise ValueError("y has no known label, so there is nothing to score.")
    return float(np.average(((y == predicted) | is_unknown).all(axis=1), weights=weights))
