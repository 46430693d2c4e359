"""Groups layers into segments. A segment takes a few rows through while they are in cache."""

from collections.abc import Sequence
from typing import NamedTuple

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Capacity

BLOCK_FLOATS = 16 * 1024


class Segment(NamedTuple):
    first: int
    end: int
    block_rows: int  # zero for all of a thread's rows at once


def split_into_segments(layers: Sequence[Layer], capacity: Capacity) -> list[Segment]:
    starts = [i for i in range(len(layers)) if i == 0 or _starts_segment(layers[i], layers[i - 1])]
    segments: list[Segment] = []
    for first, end in zip(starts, [*starts[1:], len(layers)], strict=True):
        rows = _count_block_rows(layers[first:end], capacity)
        before = segments[-1] if segments else None
        # Layers without weights hand their block straight on, where it is of the right size or the
        # next layer needs a larger one.
        if (
            before
            and before.block_rows > 0
            and (before.block_rows == rows or layers[first].least_rows)
            and not layers[first].follows_barrier
            and not any(map(_has_weights, layers[before.first : first]))
        ):
            first = segments.pop().first
        segments.append(Segment(first, end, rows))
    return segments


def _has_weights(layer: Layer) -> bool:
    return any(parameter.penalised for parameter in layer.parameters)


def _starts_segment(layer: Layer, previous: Layer) -> bool:
    return (
        layer.follows_barrier
        or layer.takes_whole_range != previous.takes_whole_range
        # Deeper convolutions have smaller maps and more weights, so want more rows at a time.
        or _has_weights(layer)
    )


def _count_block_rows(layers: Sequence[Layer], capacity: Capacity) -> int:
    """Enough rows to fill the cache's share, or to be worth a pass over the weights."""
    if layers[0].takes_whole_range:
        return 0
    weights = sum(parameter.size for layer in layers for parameter in layer.parameters)
    largest = max(layer.output.size for layer in layers)
    parts = capacity.shards if capacity.training else capacity.threads
    wanted = max(max(BLOCK_FLOATS, weights) // largest, *(layer.least_rows for layer in layers))
    return max(1, min(wanted, -(-capacity.rows // parts)))
