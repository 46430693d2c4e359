"""Numbers are float32, unless they lie so far from zero that it would round away their changes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from skdnn._graph.nodes import PiecewiseEmbedding
from skdnn._io.onnx.tables import Field, sources_of
from skdnn._targets.values import Values
from skdnn._training.state import Fitted

# In spreads from zero. An input's rounding is magnified where the model is steep.
FAR_INPUT, FAR_OUTPUT = 2**6, 2**9
FAR_BIN = 2**14  # in its own widths, for a bin of the embedding, which may be very narrow
WHOLE_LIMIT = 2**24  # past which float32 skips integers
WIDEST_SPREAD = 1e30  # and its inverse, near the ends of float32's range


def is_far(center: ArrayLike, spread: ArrayLike, limit: float = FAR_INPUT) -> np.ndarray:
    spread = np.abs(spread)
    is_extreme = (spread > WIDEST_SPREAD) | (spread < 1 / WIDEST_SPREAD)
    return (np.abs(center) / limit > spread) | is_extreme


def is_exact(values: ArrayLike) -> np.ndarray:
    """Whether float32 holds each, and the integers beside it."""
    values = np.nan_to_num(np.asarray(values, np.float64))
    return values.clip(-WHOLE_LIMIT, WHOLE_LIMIT).astype(np.float32) == values


def output_dtype(center: ArrayLike, spread: ArrayLike) -> type:
    return np.float64 if is_far(center, spread, FAR_OUTPUT).any() else np.float32


def widen(fields: Sequence[Field], is_needed: ArrayLike) -> None:
    """Make float64 of the inputs behind the fields that need it."""
    positions = np.flatnonzero(np.broadcast_to(is_needed, len(fields))).tolist()
    for source in sources_of([fields[j] for j in positions]):
        source.dtype = np.float64 if source.dtype is np.float32 else source.dtype


def needs_float64(fitted: Fitted) -> np.ndarray:
    """For each of the columns or channels that a network's reader gives."""
    scaling, targets = fitted.model.scaling, fitted.targets
    is_needed = is_far(scaling.center, scaling.scale)
    for node in fitted.model.graph.of_kind(PiecewiseEmbedding):
        for j, edges in zip(node.columns, map(np.array, node.edges), strict=True):
            reach, widths = (
                abs(scaling.center[j] / scaling.scale[j]) + abs(edges[1:]),
                np.diff(edges),
            )
            is_needed[j] |= ((widths > 0) & (reach / FAR_BIN > widths)).any()
    if isinstance(targets, Values) and (trend := targets.trend):  # it centres what scaling does not
        is_large = targets.spread < abs(trend.center * trend.slopes).T / FAR_OUTPUT
        is_needed |= is_large.any(axis=1) & (scaling.center == 0)
    if fitted.profile is not None:  # years are far from zero, but lose nothing
        is_needed &= ~is_exact(fitted.profile).all(axis=0)
    return is_needed
