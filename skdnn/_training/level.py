"""Lets a regressor's output bias take up a shift in a stream's targets.

Gradient steps would spread the shift over the hidden units. Under dropout those have other means in
prediction than in training, which leaves an error in proportion to the shift.
"""

import numpy as np

from skdnn._graph.graph import OUTPUT
from skdnn._plan.model import Model
from skdnn._plan.prediction import predict
from skdnn._plan.training import Examples

FEWEST_ROWS = 16
STANDARD_ERRORS = 5
LEAST_SHIFT = 1  # in the residuals' standard deviations


def follow_level(model: Model, examples: Examples) -> None:
    """Add the mean residual to the bias, where it is large and cannot be chance."""
    if len(rows := examples.rows) < FEWEST_ROWS:
        return
    residuals = examples.targets[rows] - predict(model, examples.X[rows], np.float64, 1)
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    shares = weights[:, None] * ~np.isnan(residuals)  # NaN is a target that is not known
    shares = shares / np.maximum(shares.sum(axis=0, dtype=float), 1e-300)
    n_distinct = np.array([len(np.unique(column)) for column in residuals.T])
    residuals = np.nan_to_num(residuals)
    mean, n_effective = (shares * residuals).sum(0), 1 / np.maximum((shares**2).sum(0), 1e-300)
    deviation = np.sqrt((shares * (residuals - mean) ** 2).sum(0))
    is_shifted = abs(mean) > deviation * np.maximum(LEAST_SHIFT, STANDARD_ERRORS / n_effective**0.5)
    # Copies of one row show no spread, and are no evidence of a shift.
    is_shifted &= np.minimum(n_distinct, n_effective.round()) >= FEWEST_ROWS
    for network in model.networks():
        network.arrays_by_node()[OUTPUT][1][:] += np.where(is_shifted, mean, 0)
