"""Grad-CAM (Selvaraju et al. 2017): the last maps, each weighted by the output's gradient."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from skdnn._engine.kernels.contracts import LossKind
from skdnn._graph.graph import INPUT, OUTPUT, Graph, GraphBuilder
from skdnn._graph.nodes import Augmentation, BatchNorm, Sliding
from skdnn._plan.model import Model
from skdnn._plan.training import Examples, training_run
from skdnn._targets.base import Objective
from skdnn.inspection._probe import Probe


class Evidence(NamedTuple):
    """A map on a grid in the sample's pixels. Pairs are vertical and horizontal."""

    values: np.ndarray  # (height, width)
    first: np.ndarray  # the centre of the pixels that the first cell sees
    step: np.ndarray

    @property
    def extent(self) -> tuple[float, ...]:
        top, left = self.first - self.step / 2
        bottom, right = self.first - self.step / 2 + self.step * self.values.shape
        return float(left), float(right), float(bottom), float(top)

    def mirrored(self, width: int) -> "Evidence":
        return Evidence(self.values, self.first * (1, -1) + (0, width - 1), self.step * (1, -1))

    def on_grid_of(self, other: "Evidence") -> np.ndarray:
        matrix, offset = np.diag(other.step / self.step), (other.first - self.first) / self.step
        shape = other.values.shape
        return ndimage.affine_transform(self.values, matrix, offset, shape, order=1, mode="nearest")


def find_evidence(views: list[Probe], row: int, output: int, mean: float) -> Evidence:
    """The views' maps for one output, averaged on the finest grid, and shifted to this mean."""
    parts = []
    for probe in views:
        width = probe.sample(row).shape[-2]
        for name, weights in _channel_weights(probe, row, output).items():
            part = Evidence(
                np.atleast_2d(probe.maps(row, name) @ weights), *_grid(probe.graph, name)
            )
            parts.append(part.mirrored(width) if probe.is_mirrored else part)
    finest = max(parts, key=lambda part: part.values.size)
    values = np.sum([part.on_grid_of(finest) for part in parts], axis=0) / len(views)
    return finest._replace(values=values - values.mean() + np.float32(mean))


def _last_maps(graph: Graph) -> list[str]:
    """The maps that are pooled or flattened into vectors."""
    ends = [node for node in graph.nodes if node.input.sides and not node.output.sides]
    return list(dict.fromkeys(node.inputs[0] for node in ends))


def _channel_weights(probe: Probe, row: int, output: int) -> dict[str, np.ndarray]:
    """The output's gradient at each of the last maps, summed over the positions.

    That is the gradient of an offset for each channel, so the engine finds it as it trains one.
    """
    taps = {name: f"{name}/tap" for name in _last_maps(probe.graph)}
    model = _with_taps(probe.model, taps, output)
    # Above its target, the absolute error's gradient is the output's own.
    target = -1 - 2 * abs(probe.outputs(slice(row, row + 1), OUTPUT)[:, [output]])
    with training_run(
        model.with_frozen(frozenset(), fixes_all_statistics=True),
        Examples(probe.X[row : row + 1], target, None, np.arange(1)),
        Objective(LossKind.ABSOLUTE_ERROR),
        batch_size=1,
        seed=0,
        n_threads=1,
    ) as run:
        gradients = model.arrays_by_node(run.full_gradient()[1])
    return {name: gradients[tap][1].copy() for name, tap in taps.items()}


def _with_taps(source: Model, taps: dict[str, str], output: int) -> Model:
    """One output of a network, whose heads read their maps through idle batch normalisation."""
    builder = GraphBuilder(source.graph.input)
    for node in source.graph.nodes:
        inputs = [x if node.output.sides else taps.get(x, x) for x in node.inputs]
        builder.add_like(node, *inputs, **{"units": 1} if node.name == OUTPUT else {})
        if node.name in taps:
            builder.add(BatchNorm, node.name, name=taps[node.name])
    model = Model(builder.graph(), source.scaling)
    values = source.arrays_by_node()
    values[OUTPUT] = [array[..., [output]] for array in values[OUTPUT]]
    for name, arrays in model.arrays_by_node().items():
        for array, value in zip(arrays, values.get(name, _IDLE_NORM), strict=True):
            array[...] = value
    return model


_IDLE_NORM = 1, 0, 0, 1 - BatchNorm.epsilon  # scale, offset, mean and variance


def _grid(graph: Graph, name: str) -> tuple[np.ndarray, np.ndarray]:
    grids = {INPUT: (np.zeros(2), np.ones(2))}
    for node in graph.up_to(name):
        first, step = grids[node.inputs[0]]
        if isinstance(node, Augmentation):
            step = np.divide(node.input.plane, node.output.plane)
            first = (step - 1) / 2
        elif isinstance(node, Sliding):
            first = first + step * (np.array(node.reach) / 2 - np.array(node.padding)[:, 0])
            step = step * node.strides
        grids[node.name] = first, step
    return grids[name]
