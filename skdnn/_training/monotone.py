"""The bounds within which the solvers keep a model's weights, for `monotonic_cst`."""

import numpy as np

from skdnn._graph.monotone import bound_weights
from skdnn._inputs.reader import Reader
from skdnn._plan.model import Model


def weight_bounds(model: Model, reader: Reader) -> np.ndarray | None:
    """The least and the greatest values, as two rows laid out like one network's weights."""
    if (signs := reader.signs) is None:
        return None
    bounds = np.full((2, model.network_size), [[-np.inf], [np.inf]], np.float32)
    # A gap has no place in a column's order, so its indicator is free.
    signs = np.pad(signs, (0, len(model.scaling.indicated)))
    bound_weights(model.graph, signs, *map(model.arrays_by_node, bounds))
    return bounds


def start_within(model: Model, bounds: np.ndarray) -> None:
    """Mirror initial weights of the wrong sign. Clipped, they could leave a unit dead."""
    weights, (low, high) = model.parts_of(model.buffer), bounds
    weights[:] = np.where((weights < low) | (weights > high), -weights, weights).clip(low, high)
