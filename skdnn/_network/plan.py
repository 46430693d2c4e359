"""Chooses the engine's layers for a model. Shapes alone decide, so results repeat."""

from collections.abc import Iterator

import numpy as np

from skdnn._engine.kernels.contracts import PoolingKind
from skdnn._engine.layers import (
    augmentation,
    base,
    batch_norm,
    convolution,
    dense,
    elementwise,
    embedding,
    flatten,
    maxout,
    pooling,
    prelu,
    reader,
    sparse_dense,
    winograd,
)
from skdnn._engine.memory import Capacity, Parameter, Tensor
from skdnn._engine.network import Network
from skdnn._network.activations import ACTIVATIONS
from skdnn._network.layers import (
    Activation,
    Augmentation,
    BatchNorm,
    Convolution,
    Dense,
    Dropout,
    Embedding,
    Flatten,
    Layer,
    Maxout,
    Pooling,
    Shape,
)
from skdnn._network.model import Model, Slot

Step = tuple[Layer, list[Slot]]


def build_network(
    model: Model, capacity: Capacity, *, sparse: bool = False, n_layers: int | None = None
) -> Network:
    """A network that works on the model's own buffer, through its first `n_layers` layers."""
    steps = [
        (layer, slots)
        for layer, slots in zip(model.layers[:n_layers], model.slots, strict=False)
        if _has_effect(layer, capacity.training)
    ]
    _pool_before_activating(steps)
    return Network(list(_Planner(model, capacity).layers(steps, sparse)), capacity)


def uses_winograd(layer: Convolution) -> bool:
    """Whether the products that it saves outweigh its transforms."""
    height, width = layer.kernel
    if width not in (3, 4, 5) or (layer.strides, layer.dilation) != ((1, 1), (1, 1)):
        return False
    tiles = -(-layer.output.width // (7 - width))
    return (
        6 * tiles <= 0.75 * width * layer.output.width
        and height * min(layer.input.channels, layer.units) >= 48
        and tiles * layer.output.height >= 8
    )


def _has_effect(layer: Layer, training: bool) -> bool:
    if isinstance(layer, Activation):
        return layer.name != "identity"
    return training or not isinstance(layer, Dropout | Augmentation)


def _pool_before_activating(steps: list[Step]) -> None:
    for index in range(len(steps) - 1):
        match steps[index][0], steps[index + 1][0]:
            case Activation(name=name, negative_slope=slope), Pooling(kind="max"):
                if ACTIVATIONS[name].never_falls and slope >= 0:
                    steps[index], steps[index + 1] = steps[index + 1], steps[index]


def _absorbs_relu(steps: list[Step]) -> bool:
    """Whether the second step is a ReLU that the first can apply at no cost."""
    match [layer for layer, _ in steps[:4] if not isinstance(layer, Dropout)]:
        case [Dense(), Activation(name="relu"), Dense(), *_]:
            return True  # the next dense layer applies its derivative
        case [Pooling(kind="max"), Activation(name="relu"), *_]:
            return True
    return False


class _Planner:
    def __init__(self, model: Model, capacity: Capacity) -> None:
        self.model, self.training = model, capacity.training

    def layers(self, steps: list[Step], sparse: bool) -> Iterator[base.Layer]:
        source = self.sparse_source(*steps.pop(0)) if sparse else self.reader()
        yield source
        x, gates = source.output, False
        built: list[base.Layer]
        while steps:
            rectifies = _absorbs_relu(steps)
            layer, slots = steps.pop(0)
            if isinstance(layer, Dense):
                kind = dense.NarrowDense if slots[0].transposed else dense.Dense
                weights, bias = self.parameters(slots)
                built = [kind(x, self.tensor(layer.output), weights, bias, rectifies, gates)]
                gates = rectifies
            elif isinstance(layer, Pooling):
                geometry = PoolingKind[layer.kind.upper()], layer.window, layer.strides
                built = [pooling.Pooling(x, self.tensor(layer.output), *geometry, rectifies)]
            else:
                built = self.build(layer, x, self.parameters(slots))
            if rectifies:
                del steps[0]
            yield from built
            x = built[-1].output

    def build(self, layer: Layer, x: Tensor, parameters: list[Parameter]) -> list[base.Layer]:
        y = self.tensor(layer.output)
        match layer:
            case Convolution(kernel=kernel, padding=padding):
                weights, bias = parameters
                # The first layer's input has no padding, which the transforms need.
                if uses_winograd(layer) and weights.offset > 0:
                    return [winograd.WinogradConvolution(x, y, weights, bias, kernel, padding)]
                geometry = kernel, layer.strides, layer.dilation, padding
                return [convolution.Convolution(x, y, weights, bias, *geometry)]
            case Activation(name="prelu"):
                return [prelu.PReLU(x, y, *parameters)]
            case Activation(slope_bounds=(lower, upper)) if self.training:
                return [elementwise.RandomRectifier(x, lower, upper)]
            case Activation(name=name, negative_slope=slope):
                function = ACTIVATIONS[name].kind
                assert function is not None, f"The engine has no kernel for {name}."
                return [elementwise.Activation(x, function, slope)]
            case Maxout():
                return [maxout.Maxout(x, y)]
            case BatchNorm():
                scales, offsets, means, variances = parameters
                norm = batch_norm.BatchNorm(x, y, scales, offsets, means, variances, layer.epsilon)
                return [batch_norm.BatchStatistics(norm), norm] if self.training else [norm]
            case Dropout(rate=rate):
                return [elementwise.Dropout(x, rate)]
            case Flatten():
                return [flatten.Flatten(x, y)]
            case Augmentation(max_shift=max_shift, flips=flips):
                return [
                    augmentation.Augmentation(x, Tensor(layer.input, x.stride), max_shift, flips)
                ]
            case Embedding(columns=columns):
                gains, frequencies, phases, mixing = parameters
                arrays = gains, frequencies, phases, mixing, np.array(columns, np.intp)
                return [embedding.PeriodicEmbedding(x, y, *arrays)]
        raise NotImplementedError(f"The engine has no layer for {layer}.")

    def reader(self) -> base.Source:
        shape, scaling = self.model.layers[0].input, self.model.scaling
        # Images keep their few channels unpadded: a convolution reads them one at a time.
        output = (
            Tensor(shape, shape.channels) if self.model.blueprint.filters else self.tensor(shape)
        )
        return reader.Reader(
            output,
            scaling.center,
            scaling.scale,
            scaling.soft_clip,
            scaling.medians,
            scaling.indicated,
        )

    def sparse_source(self, layer: Layer, slots: list[Slot]) -> base.Source:
        return sparse_dense.SparseDense(self.tensor(layer.output), *self.parameters(slots))

    def tensor(self, shape: Shape) -> Tensor:
        return Tensor(shape, self.model.instruction_set.stride(shape.channels))

    def parameters(self, slots: list[Slot]) -> list[Parameter]:
        return [
            Parameter(
                self.model.buffer,
                slot.offset,
                slot.rows,
                slot.columns,
                slot.stride,
                slot.array.penalised,
                slot.array.rate_factor,
            )
            for slot in slots
        ]
