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
    lasting = _outlive_their_block(layers, homes, shared_values, capacity.training)
    for number, (layer, home) in enumerate(zip(layers, homes, strict=True)):
        tensor = layer.output
        if tensor is not layer.input:
            thread_rows = 0 if shared_values.get(tensor, tensor) in lasting else home.block_rows
            if tensor in shared_values:
                tensor.values = shared_values[tensor].values
            else:
                tensor.values = Buffer(capacity, tensor.size, thread_rows)
            if tensor in with_gradients:
                tensor.gradients = Buffer(capacity, tensor.size, thread_rows)
        layer.attach(capacity, number, home.block_rows, layer in backward)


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


def _outlive_their_block(
    layers: Sequence[Layer],
    homes: Sequence[Segment],
    shared_values: Mapping[Tensor, Tensor],
    training: bool,
) -> set[Tensor]:
    """The other tensors hold only a block of rows for each thread, and so stay in cache."""
    made_in: dict[Tensor, Segment] = {}
    lasting = {layers[-1].output}
    for layer, home in zip(layers, homes, strict=True):
        made_in.setdefault(layer.output, home)
        for tensor in (shared_values.get(x, x) for x in layer.inputs):
            if made_in[tensor] != home or (training and layer.keeps_input):
                lasting.add(tensor)
    return lasting
