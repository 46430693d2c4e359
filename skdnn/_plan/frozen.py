"""Takes rows through the frozen layers once, so that no epoch has to."""

from dataclasses import replace
from typing import Any

import numpy as np

from skdnn._graph.graph import INPUT, Graph
from skdnn._inputs.signals import Padded
from skdnn._plan.model import Model
from skdnn._plan.prediction import NonFiniteError, predict

MOST_KEPT_VALUES = 2**26  # or as many as X has


def run_frozen_layers(model: Model, X: Any, n_threads: int | None) -> tuple[Model, Any]:
    """The rest of the model, on the same weights, and its input. Both may be as they were."""
    most = max(MOST_KEPT_VALUES, np.prod(X.shape)) // X.shape[0]
    for name in reversed(_find_cuts(model)):
        shape = model.graph.shapes[name]
        if shape.size > most or (shape.sides and isinstance(X, Padded)):
            continue
        try:
            X = predict(model.networks()[0], X, np.float32, n_threads, target=name)
        except NonFiniteError:  # if it is in a row that counts, training will say so
            break
        return model.for_scaled_rows(_after(model.graph, name)), X
    return model, X


def _find_cuts(model: Model) -> list[str]:
    """The nodes that all the rest goes through, and whose output is the same in every step."""
    graph, cuts, has_weights = model.graph, [], False
    last_reads = {name: i for i, node in enumerate(graph.nodes) for name in node.inputs}
    first, *others = (network.arrays_by_node() for network in model.networks())
    reach = last_reads[INPUT]
    for i, (node, quiet) in enumerate(zip(graph.nodes, graph.without_noise().nodes, strict=True)):
        if node.name not in model.frozen or node != quiet:
            break
        if not all(all(map(np.array_equal, first[node.name], x[node.name])) for x in others):
            break
        has_weights |= bool(node.arrays)
        if has_weights and reach <= i:
            cuts.append(node.name)
        reach = max(reach, last_reads[node.name])
    return cuts


def _after(graph: Graph, name: str) -> Graph:
    start = [node.name for node in graph.nodes].index(name) + 1
    nodes = (
        replace(node, inputs=tuple(INPUT if x == name else x for x in node.inputs))
        for node in graph.nodes[start:]
    )
    return Graph(graph.shapes[name], tuple(nodes))
