"""Initial weights that suit the activation, so that a search compares activations fairly."""

from collections.abc import Mapping, Sequence
from math import prod, sqrt

import numpy as np

from skdnn._graph.activations import ACTIVATIONS
from skdnn._graph.architecture import Architecture
from skdnn._graph.graph import OUTPUT, Graph
from skdnn._graph.nodes import (
    Activation,
    Affine,
    BatchNorm,
    Gains,
    Maxout,
    Node,
    PeriodicEmbedding,
    PiecewiseEmbedding,
    Sum,
)

PIECEWISE_RANGE = 0.1  # of a feature over all its bins, roughly
FREQUENCY_DEVIATION = 0.3  # in turns for each unit of a scaled column


def initialise(
    graph: Graph, arrays: Mapping[str, Sequence[np.ndarray]], seed: int, architecture: Architecture
) -> None:
    """Fill each node's arrays, which hold zeros."""
    rng = np.random.default_rng(seed)
    for node in graph.nodes:
        own = arrays[node.name]
        match node:
            case Affine():
                _draw_uniform(rng, own[0], _variance(graph, node, architecture.last_activation))
            case Activation(function="prelu"):
                own[0][:] = node.negative_slope
            case BatchNorm():
                scales, _, _, variances = own
                scales[:] = variances[:] = 1
            case PeriodicEmbedding():
                gains, frequencies, phases, weights = own
                gains[:] = 1
                frequencies[:] = rng.normal(0, FREQUENCY_DEVIATION, frequencies.shape)
                phases[:] = rng.uniform(-np.pi, np.pi, phases.shape)
                _draw_uniform(rng, weights, 1 / (3 * node.n_frequencies))
            case PiecewiseEmbedding():
                _draw_uniform(rng, own[0], PIECEWISE_RANGE**2 / (3 * len(own[0])))
            case Gains():
                own[0][:] = 1
    arrays[OUTPUT][0][...] *= architecture.output_init_scale

    # Each sum would double the variance. A body that starts small keeps a deep stack's in bounds.
    sums = graph.of_kind(Sum)
    by_name = {node.name: node for node in graph.nodes}
    for junction in sums:
        if last := _last_with_weights(graph, by_name, junction.inputs[0]):
            arrays[last.name][0][...] /= len(sums) ** 0.75


def _variance(graph: Graph, node: Affine, activation: str) -> float:
    *kernel, inputs, outputs = node.weight_shape
    fan_in, fan_out = prod(kernel) * inputs, prod(kernel) * outputs
    function, slope = (activation, 0.0) if node.name == OUTPUT else _next_activation(graph, node)
    gain = ACTIVATIONS[function].gain
    if gain is None:
        return 2 / (fan_in + fan_out)  # Glorot and Bengio 2010
    if node.name == OUTPUT:
        return 1 / fan_in  # no activation follows
    return gain / ((1 + slope * slope) * fan_in)  # He et al. 2015


def _next_activation(graph: Graph, node: Node) -> tuple[str, float]:
    """The function and the negative slope of what its outputs meet before any more weights."""
    for follower in graph.chain_from(node):
        if isinstance(follower, Activation):
            return follower.function, follower.negative_slope
        if isinstance(follower, Affine | Maxout):
            break
    return "identity", 0.0


def _last_with_weights(graph: Graph, by_name: Mapping[str, Node], name: str) -> Node | None:
    """The node whose first array scales what a path ends in, looking back as far as a fork."""
    while name in by_name and len(graph.readers[name]) == 1 and len(by_name[name].inputs) == 1:
        if isinstance(by_name[name], Affine | BatchNorm):
            return by_name[name]
        (name,) = by_name[name].inputs
    return None


def _draw_uniform(rng: np.random.Generator, weights: np.ndarray, variance: float) -> None:
    draws = rng.random(weights.shape, dtype=np.float32)
    draws -= 0.5
    np.multiply(draws, sqrt(12 * variance), out=weights)
