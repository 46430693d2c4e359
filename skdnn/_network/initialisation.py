"""Initial weights that suit the activation, so that a search compares activations fairly."""

from math import prod, sqrt

import numpy as np

from skdnn._network.activations import ACTIVATIONS
from skdnn._network.layers import Activation, Affine, BatchNorm, Embedding
from skdnn._network.model import Model

FREQUENCY_DEVIATION = 0.3  # in turns for each unit of a scaled column


def initialise(model: Model, seed: int, output_bias: np.ndarray) -> None:
    rng = np.random.default_rng(seed)
    slope = next((x.negative_slope for x in model.layers if isinstance(x, Activation)), 0.0)
    gain = ACTIVATIONS[model.blueprint.activation].gain
    for layer, slots in zip(model.layers, model.slots, strict=True):
        arrays = [slot.view(model.buffer) for slot in slots]
        if isinstance(layer, Affine):
            *kernel, inputs, outputs = layer.weight_shape
            fan_in, fan_out = prod(kernel) * inputs, prod(kernel) * outputs
            if gain is None:
                variance = 2 / (fan_in + fan_out)  # Glorot and Bengio 2010
            elif layer is model.layers[-1]:
                variance = 1 / fan_in  # no activation follows
            else:
                variance = gain / ((1 + slope * slope) * fan_in)  # He et al. 2015
            _draw_uniform(rng, arrays[0], variance)
        elif isinstance(layer, Activation) and arrays:
            arrays[0][:] = layer.negative_slope
        elif isinstance(layer, BatchNorm):
            scales, _, _, variances = arrays
            scales[:] = variances[:] = 1
        elif isinstance(layer, Embedding):
            gains, frequencies, phases, weights = arrays
            gains[:] = 1
            frequencies[:] = rng.normal(0, FREQUENCY_DEVIATION, frequencies.shape)
            phases[:] = rng.uniform(-np.pi, np.pi, phases.shape)
            _draw_uniform(rng, weights, 1 / (3 * layer.n_frequencies))
    model.slots[-1][-1].view(model.buffer)[:] = output_bias


def _draw_uniform(rng: np.random.Generator, weights: np.ndarray, variance: float) -> None:
    draws = rng.random(weights.shape, dtype=np.float32)
    draws -= 0.5
    np.multiply(draws, sqrt(12 * variance), out=weights)
