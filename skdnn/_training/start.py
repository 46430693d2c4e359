"""The state that training begins with: a new one, or a copy of an earlier call's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._data import statistics
from skdnn._data.rows import Data
from skdnn._data.scaling import Scaling, learn_scaling
from skdnn._data.targets import Targets
from skdnn._data.values import Values
from skdnn._engine.memory import zeros
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import EmbeddingChoice, build_graph
from skdnn._graph.graph import OUTPUT, check_total_weights
from skdnn._graph.initialisation import initialise
from skdnn._graph.nodes import PeriodicEmbedding, PiecewiseEmbedding
from skdnn._graph.shapes import Shape
from skdnn._plan.model import Model
from skdnn._rules import configure
from skdnn._training.history import History
from skdnn._training.intake import Intake
from skdnn._training.state import Fitted, SolverState

N_BINS = 48


def start(params: Mapping[str, Any], intake: Intake, data: Data, seed: int) -> Fitted:
    """`data` has the rows that the scaling may learn from."""
    architecture, layout, targets = configure(Architecture, params), intake.layout, intake.targets
    reading, sample = (
        replace(intake.reading, scaling=params["scaling"]),
        Shape.of(layout.sample_shape),
    )
    # This refuses an impossible network before the passes over X.
    graph = build_graph(architecture, sample, targets.n_outputs)
    check_total_weights(graph, architecture.n_networks)
    if params.get("linear_trend"):
        targets = _with_trend(targets, intake)
    targets, bias = targets.start(data, reading.scaling is not None)
    is_one_hot = intake.encoder.is_one_hot if intake.encoder else None
    scaling = learn_scaling(layout.arrange(data.X), data.rows, data.shares, reading, is_one_hot)
    embedding = _choose_embedding(architecture.embedding, data, scaling)
    if embedding or len(scaling.indicated):
        sample = Shape((), sample.channels + len(scaling.indicated))
        graph = build_graph(architecture, sample, targets.n_outputs, embedding)

    model = Model(graph, scaling, architecture.n_networks)
    moments = zeros(2, len(model.buffer))
    solver = SolverState(moments=moments, seed=seed, mean_weight=data.mean_weight)
    for network, own_seed in zip(model.networks(), solver.seeds(model.n_networks), strict=True):
        arrays = network.arrays_by_node()
        initialise(graph, arrays, own_seed, architecture)
        arrays[OUTPUT][1][:] = bias
    return Fitted(params, reading, intake.encoder, layout, targets, model, solver, History())


def carry_on(earlier: Fitted, params: Mapping[str, Any], intake: Intake) -> Fitted:
    """The graph stays as it is, but for its noise."""
    earlier.model.check_finite()
    if issparse(intake.training.X) and not earlier.model.takes_sparse_rows:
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
        targets=intake.targets,
        model=earlier.model.copy(earlier.model.graph.with_noise(*noise)),
        solver=solver,
        history=earlier.history.for_next_call(),
    )


def _with_trend(targets: Targets, intake: Intake) -> Targets:
    assert isinstance(targets, Values)
    if targets.goal.has_log_link:
        raise ValueError(
            f"linear_trend=True cannot be used with loss={targets.goal.loss!r}, whose predictions "
            f"must stay positive."
        )
    return replace(targets, trend=intake.trend_fit.trend)


def _choose_embedding(kind: str | None, data: Data, scaling: Scaling) -> EmbeddingChoice | None:
    if kind is None:
        return None
    if issparse(data.X):
        raise ValueError(
            f"embedding={kind!r} would make sparse X dense. Pass a dense array, or fit with "
            f"embedding=None."
        )
    columns = statistics.many_valued_columns(data.X, data.rows)
    if not len(columns):
        return None
    if kind == "periodic":
        sizes = {"n_frequencies": 8, "n_features": 3}
        return PeriodicEmbedding, {"columns": tuple(columns.tolist()), **sizes}
    levels = np.linspace(0, 1, N_BINS + 1)
    with np.errstate(all="ignore"):  # training reports values that are not finite
        quantiles = statistics.quantiles(data.X, data.rows, data.shares, levels, columns)
        scaled = np.nan_to_num(scaling.apply(quantiles, columns)).clip(-1e38, 1e38)
    edges = [tuple(np.unique(column).tolist()) for column in scaled.astype(np.float32).T]
    edges = [x * 2 if len(x) == 1 else x for x in edges]  # a sample may miss a rare value
    return PiecewiseEmbedding, {"columns": tuple(columns.tolist()), "edges": tuple(edges)}
