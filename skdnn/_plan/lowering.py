"""Chooses the engine's layers for each node."""

import numpy as np

from skdnn._engine.kernels.contracts import PoolingKind
from skdnn._engine.layers import (
    base,
    batch_norm,
    border,
    branching,
    convolution,
    dense,
    differences,
    elementwise,
    embedding,
    flatten,
    folding,
    gains,
    masking,
    maxout,
    piecewise,
    pooling,
    prelu,
    reader,
    resampler,
    sparse,
)
from skdnn._engine.memory import Parameter, Tensor
from skdnn._graph import nodes
from skdnn._graph.activations import ACTIVATIONS
from skdnn._graph.graph import INPUT, OUTPUT
from skdnn._graph.shapes import Shape
from skdnn._plan.algorithms import choose_winograd, is_heavy
from skdnn._plan.fusion import Fusion
from skdnn._plan.masking import Mask, find_ends
from skdnn._plan.model import Model, Slot
from skdnn._plan.rewriting import Border, Fork, Mean, Mirror, in_network

LONGEST_WHITENED_SIDE = 512  # the inverse root's cost grows with its cube


def _suits_muon(node: nodes.Node, slot: Slot) -> bool:
    """A hidden layer's matrix, unless it reads sparse rows, of which a step sees few columns."""
    is_hidden = bool(node.inputs) and node.name != in_network(0, OUTPUT)
    side = min(slot.rows, slot.columns)
    return slot.array.role == "coefs" and is_hidden and 1 < side <= LONGEST_WHITENED_SIDE


class Lowering:
    """The engine's `layers` for some rewritten nodes. They work on the model's own buffer."""

    def __init__(self, model: Model, fusion: Fusion, *, training: bool, is_sparse: bool) -> None:
        self.model, self.fusion, self.training = model, fusion, training
        self.slots = {
            in_network(number, name): [
                slot._replace(offset=slot.offset + number % model.n_networks * model.network_size)
                for slot in slots
            ]
            for number in range(model.n_networks * model.n_views)
            for name, slots in model.slots.items()
        }
        self.fixed_statistics = {in_network(0, name) for name in model.fixed_statistics}
        self.lengths: masking.Lengths | None = None
        self.layers: list[base.Layer] = []
        self.unpadded: set[Tensor] = set()
        self.shared_values: dict[Tensor, Tensor] = {}  # a fork's output, and whose values it shows

        tensors = {}
        if not fusion.nodes or any(INPUT in node.inputs for node in fusion.nodes):
            self.layers.append(self.reader(is_sparse))
            tensors[INPUT] = self.layers[-1].output
        if model.reads_padded:
            self.lengths = masking.Lengths(tensors[INPUT])
            self.layers.append(self.lengths)
            self.ends = find_ends(fusion.nodes, tensors[INPUT].width)
        for node in fusion.nodes:
            self.layers += self.lower(node, [tensors[name] for name in node.inputs])
            tensors[node.name] = self.layers[-1].output

    def lower(self, node: nodes.Node, inputs: list[Tensor]) -> list[base.Layer]:
        y, parameters = self.tensor(node.output), self.parameters(node)
        if not inputs:
            return [sparse.SparseDense(y, *parameters)]
        x, rectifies = inputs[0], node.name in self.fusion.rectifying
        match node:
            case nodes.Dense():
                kind = dense.NarrowDense if self.slots[node.name][0].transposed else dense.Dense
                weights, bias = parameters
                return [kind(x, y, weights, bias, rectifies, node.name in self.fusion.gating)]
            case nodes.Convolution():
                return [self.convolution(node, x, y, *parameters)]
            case nodes.Pooling(reduction=name, window=window, strides=strides):
                return [
                    pooling.Pooling(x, y, PoolingKind[name.upper()], window, strides, rectifies)
                ]
            case nodes.GlobalPooling(reduction=name, input=shape):
                whole = shape.plane, (1, 1)
                return [pooling.Pooling(x, y, PoolingKind[name.upper()], *whole, rectifies)]
            case nodes.Activation(function="prelu"):
                return [prelu.PReLU(x, y, *parameters)]
            case nodes.Activation(slope_bounds=(lower, upper)) if self.training:
                return [elementwise.RandomRectifier(x, lower, upper)]
            case nodes.Activation(function=name, negative_slope=slope):
                function = ACTIVATIONS[name].kind
                assert function is not None, f"The engine has no kernel for {name}."
                return [elementwise.Activation(x, function, slope)]
            case nodes.Maxout():
                return [maxout.Maxout(x, y)]
            case nodes.Differences():
                return [differences.Differences(x, self.tensor_like(x))]
            case nodes.BatchNorm():
                scales, offsets, means, variances = parameters
                arrays = scales, offsets, means, variances
                norm = batch_norm.BatchNorm(x, y, *arrays, node.epsilon, rectifies)
                uses_batch = self.training and node.name not in self.fixed_statistics
                return [self.statistics(node, norm), norm] if uses_batch else [norm]
            case nodes.Dropout(rate=rate):
                return [elementwise.Dropout(x, rate)]
            case nodes.Flatten():
                return [flatten.Flatten(x, y)]
            case nodes.Sum():
                return [branching.Sum(inputs, y, 1)]
            case Mean():
                return [branching.Sum(inputs, y, 1 / len(inputs))]
            case nodes.Concatenation():
                return [branching.Concatenation(inputs, y)]
            case nodes.Augmentation():
                return [self.resampler(node, x)]
            case Mask(ends=ends, value=value, keeps_mean=keeps_mean):
                assert self.lengths is not None
                return [masking.Mask(x, self.tensor_like(x), self.lengths, ends, value, keeps_mean)]
            case nodes.PeriodicEmbedding(columns=columns):
                factors, frequencies, phases, mixing = parameters
                waves = factors, frequencies, phases, mixing, np.array(columns, np.intp)
                return [embedding.PeriodicEmbedding(x, y, *waves)]
            case nodes.PiecewiseEmbedding(columns=columns):
                (own,) = self.model.graph.of_kind(nodes.PiecewiseEmbedding)  # it keeps its bins
                chosen, bins = np.array(columns, np.intp), own.bins
                return [piecewise.PiecewiseEmbedding(x, y, parameters[0], chosen, *bins)]
            case nodes.Gains():
                return [gains.Gains(x, y, *parameters)]
            case Border(margins=((top, _), (left, _)), value=value):
                return [border.Border(x, y, top, left, value)]
            case Fork(copies=copies):
                y = self.tensor_like(x)
                if not copies:
                    self.shared_values[y] = x
                return [branching.Fork(x, y)]
        raise NotImplementedError(f"The engine has no layer for {node}.")

    def convolution(
        self, node: nodes.Convolution, x: Tensor, y: Tensor, weights: Parameter, bias: Parameter
    ) -> base.Layer:
        fold = None
        if norm := self.fusion.folding.get(node.name):
            scales, offsets, means, variances = self.parameters(norm)
            fold = folding.Folding(bias, scales, offsets, means, variances, norm.epsilon)
        sums_late = self.training and bool(weights.rate_factor) and is_heavy(node)
        if not (sums_late or x in self.unpadded) and (minimal := choose_winograd(node)):
            return minimal(x, y, weights, bias, fold, node.window, node.padding)
        geometry = node.window, node.strides, node.dilation, node.padding
        return convolution.Convolution(x, y, weights, bias, fold, *geometry, sums_late)

    def reader(self, is_sparse: bool) -> base.Source:
        shape, scaling = self.model.graph.input, self.model.scaling
        if is_sparse:
            return sparse.SparseReader(self.tensor(shape))
        return reader.Reader(
            self.unpadded_tensor(shape) if shape.sides else self.tensor(shape),
            scaling.center,
            scaling.scale,
            scaling.soft_clip,
            scaling.medians,
            scaling.indicated,
            scaling.integer_unit,
            self.model.reads_padded,
        )

    def statistics(self, node: nodes.BatchNorm, norm: batch_norm.BatchNorm) -> base.Layer:
        if self.lengths and self.model.usual_length and node.input.sides:
            return batch_norm.BatchStatistics(norm, self.lengths, self.ends[node.inputs[0]])
        return batch_norm.BatchStatistics(norm)

    def resampler(self, node: nodes.Augmentation, x: Tensor) -> base.Layer:
        return resampler.Resampler(
            x,
            self.unpadded_tensor(node.output),
            self.lengths,
            max_shift=node.max_shift,
            mirror_chance=1 if isinstance(node, Mirror) else node.flips / 2,
            max_degrees=node.max_degrees,
            max_zoom=node.max_zoom,
            usual_length=self.model.usual_length,
            smooths=node.smooths,
        )

    def unpadded_tensor(self, shape: Shape) -> Tensor:
        """A convolution reads a sample's few channels one at a time."""
        tensor = Tensor((*shape.plane, shape.channels), shape.channels)
        self.unpadded.add(tensor)
        return tensor

    def tensor(self, shape: Shape) -> Tensor:
        stride = self.model.instruction_set.stride(shape.channels)
        return Tensor((*shape.plane, shape.channels), stride)

    def tensor_like(self, x: Tensor) -> Tensor:
        twin = Tensor((x.height, x.width, x.channels), x.stride)
        if x in self.unpadded:
            self.unpadded.add(twin)
        return twin

    def parameters(self, node: nodes.Node) -> list[Parameter]:
        slots: list[Slot] = self.slots[node.name] if node.arrays else []
        return [
            Parameter(
                self.model.buffer,
                slot.offset,
                slot.rows,
                slot.columns,
                slot.stride,
                slot.array.penalised,
                _suits_muon(node, slot),
                slot.array.rate_factor,
            )
            for slot in slots
        ]
