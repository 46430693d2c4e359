"""Measures each layer that has weights."""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from skdnn._graph.graph import Block
from skdnn.inspection._probe import Probe


@dataclass(frozen=True)
class LayerStatistics:
    """One row of a :class:`LayerReport`.

    A layer includes its batch normalisation and its activation, but not the pooling that follows.
    The activations of the output layer are its values before any softmax or rescaling.

    Attributes
    ----------
    name : str
        ``"embedding"``, ``"input_gains"``, ``"convolution_i"``, ``"dense_i"`` or ``"output"``,
        where ``i`` is the layer's place among its network's `coefs_`. Batch normalisation or PReLU
        that follows no such layer has a row too, under its name in :func:`summary`.
    shape : tuple of int
        One sample's activations, channels last.
    n_parameters : int
        How many numbers the solver learns here.
    gradient_norm : float
        Euclidean norm of the mean loss's gradient with respect to the layer's weights.
    activation_mean : float
        Over all samples, positions and units.
    activation_std : float
        Their standard deviation.
    mean_shift : float
        How far the units' means are from zero, in units of how much each varies about its own
        mean. Both are root mean squares over the units.
    zero_activations : float
        Share of the activations that are exactly zero.
    dead_units : float
        Share of the units, or of a convolution's channels, that are zero for every sample.
    zero_weights : float
        Share of the weights that are exactly zero.
    """

    name: str
    shape: tuple[int, ...]
    n_parameters: int
    gradient_norm: float
    activation_mean: float
    activation_std: float
    mean_shift: float
    zero_activations: float
    dead_units: float
    zero_weights: float


def measure(probe: Probe, block: Block, gradient: np.ndarray) -> LayerStatistics:
    model = probe.model
    slots = [slot for node in block for slot in model.slots[node.name]]
    weights = next((slot for slot in slots if slot.array.penalised), slots[0])
    output = block[-1].output
    means, variances, zeros = _unit_moments(probe, block[-1].name, output.channels)
    offset, spread = sqrt(np.mean(means**2)), sqrt(variances.mean())
    return LayerStatistics(
        name=block[0].name,
        shape=output.lengths,
        n_parameters=sum(node.n_parameters for node in block),
        gradient_norm=sqrt(np.square(weights.view(gradient), dtype=np.float64).sum()),
        activation_mean=float(means.mean()),
        activation_std=sqrt(variances.mean() + means.var()),
        mean_shift=offset / spread if spread else inf if offset else 0.0,
        zero_activations=float(zeros.mean()),
        dead_units=float(np.mean(zeros == 1)),
        zero_weights=float(np.mean(weights.view(model.buffer) == 0)),
    )


def _unit_moments(probe: Probe, name: str, n_units: int) -> np.ndarray:
    """Each unit's mean, variance and share of zeros."""
    count, origin, sums = 0, None, np.zeros((3, n_units))
    for rows in probe.batches():
        values = probe.positions(rows, name)
        # Sums about a typical value keep a small variance that a large mean would round away.
        origin = values[0].astype(np.float64) if origin is None else origin
        offsets = values - origin
        sums += offsets.sum(axis=0), np.einsum("ij,ij->j", offsets, offsets), (values == 0).sum(0)
        count += len(values)
    mean_offsets, mean_squares, zeros = sums / count
    return np.array([origin + mean_offsets, np.maximum(mean_squares - mean_offsets**2, 0), zeros])
