"""The state that training begins with: a new one, or a copy of an earlier call's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._data import statistics
from skdnn._data.layout import Layout
from skdnn._data.rows import Data
from skdnn._data.samples import Reading
from skdnn._data.scaling import learn_scaling
from skdnn._data.targets import Targets
from skdnn._engine.memory import zeros
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import EmbeddingChoice, build_graph
from skdnn._graph.graph import OUTPUT
from skdnn._graph.initialisation import initialise
from skdnn._graph.nodes import PeriodicEmbedding
from skdnn._graph.shapes import Shape
from skdnn._plan.model import Model
from skdnn._rules import configure
from skdnn._training.history import History
from skdnn._training.state import Fitted, SolverState


def start(
    params: Mapping[str, Any],
    reading: Reading,
    layout: Layout,
    targets: Targets,
    data: Data,
    seed: int,
) -> Fitted:
    architecture, sample = configure(Architecture, params), Shape.of(layout.sample_shape)
    # This refuses an impossible network before the passes over X.
    graph = build_graph(architecture, sample, targets.n_outputs)
    X, weights = layout.arrange(data.X), data.shares
    targets, bias = targets.start(data.codes, data.rows, weights, reading.scaling is not None)
    scaling = learn_scaling(X, data.rows, weights, reading)
    embedding = _choose_embedding(architecture, X, data.rows)
    if embedding or len(scaling.indicated):
        sample = Shape((), sample.channels + len(scaling.indicated))
        graph = build_graph(architecture, sample, targets.n_outputs, embedding)

    model = Model(graph, scaling)
    arrays = model.arrays_by_node()
    initialise(graph, arrays, seed, architecture.last_activation)
    arrays[OUTPUT][1][:] = bias
    moments = zeros(2, len(model.buffer))
    solver = SolverState(moments=moments, seed=seed, mean_weight=data.mean_weight)
    return Fitted(params, reading, layout, targets, model, solver, History())


def carry_on(earlier: Fitted, params: Mapping[str, Any], targets: Targets, data: Data) -> Fitted:
    """The graph stays as it is, but for its noise."""
    earlier.model.check_finite()
    if issparse(data.X) and not earlier.model.takes_sparse_rows:
        raise ValueError(
            "The network was fitted on dense X, whose scaling centres the columns, so it cannot "
            "carry on with sparse X. Pass a dense array, or fit afresh."
        )
    solver, architecture = earlier.solver.copy(), configure(Architecture, params)
    if params["solver"] != earlier.params["solver"]:
        solver.moments[:], solver.steps = 0, 0
    noise = architecture.dropout_rates, architecture.random_shift, architecture.random_flip
    return replace(
        earlier,
        params=params,
        targets=targets,
        model=earlier.model.copy(earlier.model.graph.with_noise(*noise)),
        solver=solver,
        history=earlier.history.for_next_call(),
    )


def _choose_embedding(
    architecture: Architecture, X: Any, rows: np.ndarray
) -> EmbeddingChoice | None:
    if architecture.embedding is None:
        return None
    if issparse(X):
        raise ValueError(
            f"embedding={architecture.embedding!r} would make sparse X dense. Pass a dense array, "
            f"or fit with embedding=None."
        )
    if not (columns := tuple(statistics.many_valued_columns(X, rows).tolist())):
        return None
    return PeriodicEmbedding, {"columns": columns, "n_frequencies": 8, "n_features": 3}
