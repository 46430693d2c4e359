"""The engine's counter-based random numbers, so that the oracle can use the same noise."""

from math import prod

import numpy as np

from skdnn._engine.layers import elementwise, resampler
from skdnn._engine.memory import Capacity
from skdnn._graph import nodes
from skdnn._graph.graph import is_idle
from skdnn._plan.network import build_network
from tests.engine.oracle import Move

NOISE_STREAM = 1
NOISY = (elementwise.Dropout, elementwise.RandomRectifier, resampler.Resampler)


def draw(key, index):
    """SplitMix64."""
    bits = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB % 2**64
    return bits ^ (bits >> 31)


def draw_fraction(key, index):
    return (draw(key, index) >> 12) / 2**52


def draw_below(key, index, bound):
    return int(draw_fraction(key, index) * bound)


def uniforms(keys, shape, stride):
    """A draw from [0, 1) for each value of each row, by its place in the padded row."""
    places = np.arange(prod(shape.sides) * stride, dtype=np.uint32)
    bits = places * np.uint32(0x9E3779B9) + np.array([[key % 2**32] for key in keys], np.uint32)
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return (bits >> 9).reshape(len(keys), *shape.plane, stride)[..., : shape.channels] / 2**23


def moves(keys, layer):
    drawn = [
        Move(
            down=draw_below(key, 0, 2 * layer.max_shift + 1) - layer.max_shift,
            right=draw_below(key, 1, 2 * layer.max_shift + 1) - layer.max_shift,
            mirrored=layer.flips and draw_fraction(key, 2) >= 0.5,
            degrees=layer.max_degrees * (2 * draw_fraction(key, 3) - 1),
            zoom=1 + layer.max_zoom * (2 * draw_fraction(key, 4) - 1),
        )
        for key in keys
    ]
    return [
        Move(down=0, right=0, mirrored=move.mirrored, degrees=0, zoom=1)
        if (layer.max_degrees or layer.max_zoom) and draw_fraction(key, 5) < 0.5
        else move
        for key, move in zip(keys, drawn, strict=True)
    ]


def planned_layers(model, sparse=False):
    """The engine's layers that would train the model."""
    capacity = Capacity(model.instruction_set, rows=1, threads=1, training=True)
    return build_network(model, capacity, sparse=sparse).layers


def reproduce(model, n_rows, seed, step, sparse=False):
    """The noise of one batch, by the node's name."""
    described = [
        node
        for node in model.graph.nodes
        if isinstance(node, nodes.Dropout | nodes.Augmentation) or getattr(node, "slope_bounds", 0)
        if not is_idle(node)
    ]
    if not described:
        return {}
    # The plan decides a layer's key and padding, so they are read from it.
    planned = [layer for layer in planned_layers(model, sparse) if isinstance(layer, NOISY)]
    step_key, noise = draw(draw(seed, NOISE_STREAM), step), {}
    for node, built in zip(described, planned, strict=True):
        keys = [draw(draw(step_key, built.noise_number), row) for row in range(n_rows)]
        if isinstance(node, nodes.Augmentation):
            noise[node.name] = moves(keys, node)
        else:
            noise[node.name] = uniforms(keys, node.input, built.input.stride)
    return noise
