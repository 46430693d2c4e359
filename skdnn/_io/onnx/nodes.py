"""Each node in ONNX. Maps are (rows, channels, height, width), and vectors (rows, channels)."""

from itertools import product
from math import ceil, pi, prod, sqrt

import numpy as np

from skdnn._graph import nodes
from skdnn._graph.graph import INPUT, OUTPUT
from skdnn._io.onnx.signals import Signals
from skdnn._io.onnx.writer import Writer
from skdnn._plan.model import Model

# The activations that are one operator at its default settings.
OPERATORS = {
    "identity": "Identity",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "elu": "Elu",
    "selu": "Selu",
}


def add_networks(
    writer: Writer, x: str, model: Model, target: str = OUTPUT, any_length: bool = False
) -> str:
    """The networks' outputs are averaged, and what any other node gives is flattened and joined."""
    signals, outputs = Signals(writer, x, model) if any_length else None, []
    samples = [signals.padded if signals else x]
    if model.graph.averages_flips and target == OUTPUT:
        columns = np.arange(model.graph.input.plane[1])[::-1]
        samples.append(
            signals.flipped()
            if signals
            else writer.add("Gather", x, writer.integer(columns), axis=3)
        )
    for x, network in product(samples, model.networks()):
        tensors, arrays = {INPUT: x}, network.arrays_by_node()
        for node in model.graph.up_to(target):
            inputs = [tensors[name] for name in node.inputs]
            inputs[0] = signals.before(node, inputs[0]) if signals else inputs[0]
            y = _add_node(writer, node, inputs, arrays[node.name])
            tensors[node.name] = signals.after(node, y) if signals else y
        is_map = bool(model.graph.shapes[target].sides)
        outputs.append(_flatten(writer, tensors[target]) if is_map else tensors[target])
    if target != OUTPUT:
        return writer.join_columns(outputs)
    return outputs[0] if len(outputs) == 1 else writer.add("Mean", *outputs)


def _add_node(writer: Writer, node: nodes.Node, inputs: list[str], arrays: list[np.ndarray]) -> str:
    x, is_map = inputs[0], bool(node.input.sides)
    match node:
        case nodes.Dense():
            return writer.add("Gemm", x, *map(writer.constant, arrays))
        case nodes.Convolution():
            return _convolution(writer, x, node, *arrays)
        case nodes.Activation(function="prelu"):
            slopes = arrays[0][:, None, None] if is_map else arrays[0]
            return writer.add("PRelu", x, writer.constant(slopes))
        case nodes.Activation():
            return _activation(writer, x, node)
        case nodes.Maxout(pieces=pieces, output=output):
            x = writer.reshape_rows(
                x, output.channels, pieces, *((output.plane[0], -1) if is_map else ())
            )
            return writer.add("ReduceMax", x, axes=[2], keepdims=0)
        case nodes.Differences():
            shift = writer.integer([0, 0, 0, 1, 0, 0, 0, 0])
            longer = writer.add("Pad", x, shift, mode="edge")
            before = writer.add("Slice", longer, *map(writer.integer, ([0], [-1], [3])))
            return writer.add("Sub", x, before)
        case nodes.Pooling():
            return _pooling(writer, x, node)
        case nodes.GlobalPooling(reduction=reduction):
            return writer.add("Flatten", writer.add(f"Global{reduction.title()}Pool", x))
        case nodes.BatchNorm(epsilon=epsilon):
            constants = map(writer.constant, arrays)
            return writer.add("BatchNormalization", x, *constants, epsilon=epsilon)
        case nodes.Flatten():
            return _flatten(writer, x) if is_map else x
        case nodes.Sum():
            return writer.add("Sum", *inputs)
        case nodes.Concatenation():
            return writer.add("Concat", *inputs, axis=1)
        case nodes.PeriodicEmbedding():
            return _periodic_embedding(writer, x, node, *arrays)
        case nodes.PiecewiseEmbedding():
            return _piecewise_embedding(writer, x, node, *arrays)
        case nodes.Gains():
            gains = arrays[0][:, None, None] if is_map else arrays[0]
            return writer.add("Mul", x, writer.constant(gains))
        case nodes.Augmentation(output=output) if output != node.input:
            return _resize(writer, x, node)
        case nodes.Dropout() | nodes.Augmentation():
            return x
    raise NotImplementedError(f"There is no ONNX form of {node}.")


def _resize(writer: Writer, x: str, node: nodes.Augmentation) -> str:
    """Resize can smooth only from opset 18, so an axis that shrinks is a weighted sum of pixels."""
    for axis, old, new in zip((2, 3), node.input.plane, node.output.plane, strict=True):
        if not (node.smooths and new < old):
            continue
        radius = old / new
        places = (np.arange(new)[:, None] + 0.5) * radius - 0.5
        pixels = np.ceil(places - radius) + np.arange(ceil(2 * radius) + 1)
        shares = np.maximum(radius - abs(pixels - places), 0) * ((pixels >= 0) & (pixels < old))
        shares /= shares.sum(axis=1, keepdims=True)
        x = writer.add("Gather", x, writer.constant(pixels.clip(0, old - 1), np.int64), axis=axis)
        x = writer.add("Mul", x, writer.constant(shares[..., None] if axis == 2 else shares))
        x = writer.add("ReduceSum", x, writer.constant([axis + 1], np.int64), keepdims=0)
    kept, plane = writer.add("Shape", x, end=2), writer.constant(node.output.plane, np.int64)
    return writer.add("Resize", x, "", "", writer.add("Concat", kept, plane, axis=0), mode="linear")


def _flatten(writer: Writer, x: str) -> str:
    return writer.add("Flatten", writer.add("Transpose", x, perm=(0, 2, 3, 1)))


def _convolution(
    writer: Writer, x: str, node: nodes.Convolution, weights: np.ndarray, bias: np.ndarray
) -> str:
    (top, bottom), (left, right) = node.padding
    weights = weights.reshape(*node.window, -1, node.units).transpose(3, 2, 0, 1)
    return writer.add(
        "Conv",
        x,
        writer.constant(weights),
        writer.constant(bias),
        kernel_shape=node.window,
        strides=node.strides,
        dilations=node.dilation,
        pads=(top, left, bottom, right),
    )


def _activation(writer: Writer, x: str, node: nodes.Activation) -> str:
    match node.function:
        case "leaky_relu" | "rrelu":
            return writer.add("LeakyRelu", x, alpha=float(node.negative_slope))
        case "silu":
            return writer.add("Mul", x, writer.add("Sigmoid", x))
        case "gelu":
            erf = writer.add("Erf", writer.add("Div", x, writer.constant(sqrt(2))))
            doubled = writer.add("Mul", x, writer.add("Add", erf, writer.constant(1)))
            return writer.add("Mul", doubled, writer.constant(0.5))
        case name if name in OPERATORS:
            return writer.add(OPERATORS[name], x)
    raise NotImplementedError(f"There is no ONNX form of activation={node.function!r}.")


def _pooling(writer: Writer, x: str, node: nodes.Pooling) -> str:
    operators = {"max": "MaxPool", "average": "AveragePool", "sum": "AveragePool", "l2": "LpPool"}
    (top, bottom), (left, right) = node.padding
    geometry = {
        "kernel_shape": node.window,
        "strides": node.strides,
        "pads": (top, left, bottom, right),
    }
    counted = {"count_include_pad": 1} if operators[node.reduction] == "AveragePool" else {}
    x = writer.add(operators[node.reduction], x, **geometry, **counted)
    if node.reduction == "sum":
        return writer.add("Mul", x, writer.constant(prod(node.window)))
    return x


def _periodic_embedding(
    writer: Writer, x: str, node: nodes.PeriodicEmbedding, *arrays: np.ndarray
) -> str:
    gains, frequencies, phases, weights = arrays
    all_gains = np.ones(node.input.channels)
    all_gains[list(node.columns)] = gains

    chosen = writer.columns(x, [node.columns])  # (rows, 1, columns)
    angles = writer.add("Mul", chosen, writer.constant(2 * pi * frequencies.astype(np.float64)))
    waves = writer.add("Cos", writer.add("Add", angles, writer.constant(phases)))
    terms = writer.add(
        "Mul", writer.reshape_rows(waves, 1, *phases.shape), writer.constant(weights)
    )
    features = writer.add("ReduceSum", terms, writer.constant([2], np.int64), keepdims=0)
    passed_on = writer.add("Mul", x, writer.constant(all_gains))
    return writer.add("Concat", passed_on, writer.add("Flatten", features), axis=1)


def _piecewise_embedding(
    writer: Writer, x: str, node: nodes.PiecewiseEmbedding, increments: np.ndarray
) -> str:
    """With the columns first, their features are one batch of matrix products."""
    starts, inverse_widths = (array.T[:, None] for array in node.bins)  # (columns, 1, bins)
    chosen = writer.add("Transpose", writer.columns(x, [node.columns]), perm=(2, 0, 1))
    shares = writer.add("Sub", chosen, writer.constant(starts))
    shares = writer.add("Mul", shares, writer.constant(inverse_widths))
    shares = writer.add("Clip", shares, writer.constant(0), writer.constant(1))
    shares = writer.add("Sub", shares, writer.constant(np.clip(-starts * inverse_widths, 0, 1)))
    increments = increments.reshape(len(increments), -1, node.n_features).transpose(1, 0, 2)
    features = writer.add("MatMul", shares, writer.constant(increments))
    features = writer.add("Flatten", writer.add("Transpose", features, perm=(1, 0, 2)))
    return writer.add("Concat", x, features, axis=1)
