"""Each layer as ONNX nodes. Maps are (rows, channels, height, width), vectors (rows, channels)."""

from math import pi, prod, sqrt

import numpy as np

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
)
from skdnn._network.model import Model
from skdnn._onnx.graph import Graph

# The activations that are one operator at its default settings.
OPERATORS = {
    "identity": "Identity",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "elu": "Elu",
    "selu": "Selu",
}


def add_layers(graph: Graph, x: str, model: Model) -> str:
    views = {role: iter(arrays) for role, arrays in model.views().items()}
    is_map = bool(model.blueprint.filters)
    for layer in model.layers:
        if is_map and isinstance(layer, Dense):
            x, is_map = graph.add("Flatten", x), False
        arrays = [next(views[array.role]) for array in layer.arrays]
        x = _add_layer(graph, x, layer, arrays, is_map)
    return x


def _add_layer(graph: Graph, x: str, layer: Layer, arrays: list[np.ndarray], is_map: bool) -> str:
    match layer:
        case Dense():
            return graph.add("Gemm", x, *map(graph.constant, arrays))
        case Convolution():
            return _convolution(graph, x, layer, *arrays)
        case Activation(name="prelu"):
            slopes = arrays[0][:, None, None] if is_map else arrays[0]
            return graph.add("PRelu", x, graph.constant(slopes))
        case Activation():
            return _activation(graph, x, layer)
        case Maxout(pieces=pieces, output=output):
            sides = output[:2] if is_map else ()
            x = graph.reshape_rows(x, output.channels, pieces, *sides)
            return graph.add("ReduceMax", x, axes=[2], keepdims=0)
        case Pooling():
            return _pooling(graph, x, layer)
        case BatchNorm(epsilon=epsilon):
            return graph.add("BatchNormalization", x, *map(graph.constant, arrays), epsilon=epsilon)
        case Flatten():  # puts the values in order for the dense layer that follows
            return graph.add("Transpose", x, perm=(0, 2, 3, 1))
        case Embedding():
            return _embedding(graph, x, layer, *arrays)
        case Dropout() | Augmentation():
            return x
    raise NotImplementedError(f"There is no ONNX form of {layer}.")


def _convolution(
    graph: Graph, x: str, layer: Convolution, weights: np.ndarray, bias: np.ndarray
) -> str:
    (top, bottom), (left, right) = layer.padding
    weights = weights.reshape(*layer.kernel, -1, layer.units).transpose(3, 2, 0, 1)
    return graph.add(
        "Conv",
        x,
        graph.constant(weights),
        graph.constant(bias),
        kernel_shape=layer.kernel,
        strides=layer.strides,
        dilations=layer.dilation,
        pads=(top, left, bottom, right),
    )


def _activation(graph: Graph, x: str, layer: Activation) -> str:
    match layer.name:
        case "leaky_relu" | "rrelu":
            return graph.add("LeakyRelu", x, alpha=float(layer.negative_slope))
        case "silu":
            return graph.add("Mul", x, graph.add("Sigmoid", x))
        case "gelu":
            erf = graph.add("Erf", graph.add("Div", x, graph.constant(sqrt(2))))
            doubled = graph.add("Mul", x, graph.add("Add", erf, graph.constant(1)))
            return graph.add("Mul", doubled, graph.constant(0.5))
        case name if name in OPERATORS:
            return graph.add(OPERATORS[name], x)
    raise NotImplementedError(f"There is no ONNX form of activation={layer.name!r}.")


def _pooling(graph: Graph, x: str, layer: Pooling) -> str:
    operator = {"max": "MaxPool", "average": "AveragePool", "sum": "AveragePool", "l2": "LpPool"}
    x = graph.add(operator[layer.kind], x, kernel_shape=layer.window, strides=layer.strides)
    return graph.add("Mul", x, graph.constant(prod(layer.window))) if layer.kind == "sum" else x


def _embedding(graph: Graph, x: str, layer: Embedding, *arrays: np.ndarray) -> str:
    gains, frequencies, phases, weights = arrays
    all_gains = np.ones(layer.input.channels)
    all_gains[list(layer.columns)] = gains

    chosen = graph.columns(x, [layer.columns])  # (rows, 1, columns)
    angles = graph.add("Mul", chosen, graph.constant(2 * pi * frequencies.astype(np.float64)))
    waves = graph.add("Cos", graph.add("Add", angles, graph.constant(phases)))
    terms = graph.add("Mul", graph.reshape_rows(waves, 1, *phases.shape), graph.constant(weights))
    features = graph.add("ReduceSum", terms, graph.constant([2], np.int64), keepdims=0)
    passed_on = graph.add("Mul", x, graph.constant(all_gains))
    return graph.add("Concat", passed_on, graph.add("Flatten", features), axis=1)
