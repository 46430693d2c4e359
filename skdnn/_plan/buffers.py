"""Decides which layers go backward, and gives every tensor and layer its memory."""

from collections.abc import Mapping, Sequence

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Buffer, Capacity, Tensor
from skdnn._plan.segments import Segment


def allocate(
    layers: Sequence[Layer],
    segments: Sequence[Segment],
    shared_values: Mapping[Tensor, Tensor],
    capacity: Capacity,
) -> None:
    """`shared_values` maps a tensor to an earlier one whose values it shows."""
    homes = [segment for segment in segments for _ in range(segment.first, segment.end)]
    backward, with_gradients = _trace_gradients(layers) if capacity.training else (set(), set())
    spans = _find_spans(layers, homes, shared_values)
    kept = {shared_values.get(x, x) for x in _read_later(layers, backward)}
    values, gradients = _Pool(capacity), _Pool(capacity)
    for number, (layer, home) in enumerate(zip(layers, homes, strict=True)):
        tensor = layer.output
        if tensor is not layer.input:
            source = shared_values.get(tensor, tensor)
            made, last_read = spans[source]
            is_lasting = source in kept or made != last_read
            thread_rows = 0 if is_lasting else home.block_rows
            if tensor in shared_values:
                tensor.values = source.values
            else:
                until = len(layers) if tensor in kept else last_read.end
                tensor.values = values.take(tensor, thread_rows, home.first, until)
            if tensor in with_gradients and layer.sums_late:
                tensor.gradients = Buffer(capacity, tensor.size)
            elif tensor in with_gradients:
                tensor.gradients = gradients.take(tensor, thread_rows, home.first, last_read.end)
        layer.attach(capacity, number, home.block_rows, layer in backward)


class _Pool:
    """Maps of one shape take turns in a buffer, which saves memory and keeps it in cache."""

    def __init__(self, capacity: Capacity) -> None:
        self.capacity = capacity
        self.free_from: dict[tuple[int, ...], dict[Buffer, int]] = {}

    def take(self, tensor: Tensor, thread_rows: int, first: int, end: int) -> Buffer:
        """For the layers from `first` to `end`, going either way."""
        if tensor.pixels == 1:  # dense layers read theirs after the backward pass
            return Buffer(self.capacity, tensor.size, thread_rows)
        kind = tensor.pixels, tensor.channels, tensor.stride, thread_rows
        alike = self.free_from.setdefault(kind, {})
        free = [buffer for buffer, start in alike.items() if start <= first]
        buffer = free[0] if free else Buffer(self.capacity, tensor.size, thread_rows)
        alike[buffer] = end
        return buffer


def _trace_gradients(layers: Sequence[Layer]) -> tuple[set[Layer], set[Tensor]]:
    """The layers that must go backward, and the tensors that they read or write gradients of."""
    backward: set[Layer] = set()
    learned: set[Tensor] = set()
    for layer in layers:
        if any(x.rate_factor for x in layer.parameters) or not learned.isdisjoint(layer.inputs):
            backward.add(layer)
            learned.add(layer.output)
    written = {x for layer in backward if not layer.spares_input for x in layer.inputs}
    return backward, learned | written


def _read_later(layers: Sequence[Layer], backward: set[Layer]) -> list[Tensor]:
    """The tensors whose values are needed once the forward pass has ended."""
    readers = [layer for layer in backward if layer.keeps_input or layer.takes_whole_range]
    return [layers[-1].output, *(tensor for layer in readers for tensor in layer.inputs)]


def _find_spans(
    layers: Sequence[Layer], homes: Sequence[Segment], shared_values: Mapping[Tensor, Tensor]
) -> dict[Tensor, tuple[Segment, Segment]]:
    """Where each tensor is made and last read. Inside one segment it holds only a block of rows."""
    spans: dict[Tensor, tuple[Segment, Segment]] = {}
    for layer, home in zip(layers, homes, strict=True):
        for tensor in (shared_values.get(x, x) for x in (layer.output, *layer.inputs)):
            spans[tensor] = spans.get(tensor, (home, home))[0], home
    return spans
