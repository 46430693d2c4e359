"""Sorts signals into parts of like lengths, each with its own plan on the model's weights."""

from contextlib import suppress
from math import lcm
from typing import NamedTuple

import numpy as np

from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import ShapeError, Sliding
from skdnn._inputs.signals import Padded, pad
from skdnn._plan.model import Model

# A part's longest signal over its shortest. It bounds both the padding and the number of parts.
WIDEST_RATIO = 2


class Part(NamedTuple):
    model: Model
    X: np.ndarray  # padded with NaN to the model's length
    rows: np.ndarray  # its rising row numbers in the whole


def split_by_length(model: Model, X: Padded) -> list[Part]:
    """The longest part comes first, so a signal past a limit is refused before any is padded."""
    lengths, parts = X.lengths, []
    longest = lengths.max()
    while longest:
        rows = np.flatnonzero((lengths <= longest) & (lengths * WIDEST_RATIO > longest))
        parts.append(_pad_for(holding(model, int(longest)), X, rows))
        longest = lengths[lengths * WIDEST_RATIO <= longest].max(initial=0)
    return parts


def as_one_part(model: Model, X: Padded) -> Part:
    """It is no shorter than the model's own input."""
    length = max(model.graph.input.sides[0], int(X.lengths.max()))
    return _pad_for(holding(model, length), X, np.arange(len(X)))


def _pad_for(model: Model, X: Padded, rows: np.ndarray) -> Part:
    return Part(model, pad(X[rows].signals, model.graph.input.sides[0]), rows)


def period_of(model: Model) -> int:
    """Strided branches meet at lengths that differ from the model's own by multiples of this."""
    periods = {INPUT: 1}  # by which the input grows for each position that a node gains
    for node in model.graph.nodes:
        stride = node.strides[1] if isinstance(node, Sliding) else 1
        periods[node.name] = stride * lcm(*(periods[x] for x in node.inputs))
    return max(periods.values())


def holding(model: Model, length: int) -> Model:
    """The model for this length or, if its windows or its strided branches need that, for more."""
    own = model.graph.input.sides[0]
    in_step = length + (own - length) % period_of(model)
    for width in (length, in_step):
        with suppress(ShapeError):
            return model.for_padded_signals(width)
    try:
        return model.for_padded_signals(max(own, in_step))
    except ShapeError as error:
        raise ValueError(f"For a signal of length {length:,}, a layer {error}") from None
