"""The state that training begins with: a new one, or a copy of an earlier call's."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from skdnn._data import statistics
from skdnn._data.rows import Data
from skdnn._defaults import Choice
from skdnn._engine.memory import zeros
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import EmbeddingChoice, build_graph, build_on_body
from skdnn._graph.graph import OUTPUT, check_total_weights
from skdnn._graph.initialisation import initialise
from skdnn._graph.nodes import Dropout, PeriodicEmbedding, PiecewiseEmbedding
from skdnn._graph.shapes import Shape
from skdnn._inputs.profile import learn_profile
from skdnn._inputs.scaling import Scaling, learn_scaling
from skdnn._plan.model import Model
from skdnn._rules import RATE, configure
from skdnn._targets.values import Values
from skdnn._training.body import Body
from skdnn._training.columns import scale_newly_varying, silence_unvarying
from skdnn._training.history import History
from skdnn._training.intake import Intake
from skdnn._training.monotone import start_within, weight_bounds
from skdnn._training.state import Fitted, SolverState

N_BINS = 48
NARROWEST_BIN = 1e-6  # beside its column's usual one
FEWEST_PROFILED_ROWS = 16


def start(choice: Choice, intake: Intake, body: Body | None, data: Data, seed: int) -> Fitted:
    """`data` has the rows that the scaling may learn from."""
    params, targets = choice.params, intake.targets
    architecture, rescales = configure(Architecture, params), params["scaling"] is not None
    if body:
        model = _pretrained_model(body, architecture, intake)
    else:
        model = _new_model(architecture, params["scaling"], intake, data)
    reader = intake.reader.for_network(model.graph.takes_any_length)
    if params.get("linear_trend"):
        assert isinstance(targets, Values)
        targets = replace(targets, trend=intake.trend_fit.trend)
    targets, bias = targets.start(data, rescales)
    is_constant = targets.constant_outputs(data) & rescales
    solver = SolverState(
        moments=zeros(2, len(model.buffer)), seed=seed, mean_weight=data.mean_weight
    )
    for network, own_seed in zip(model.networks(), solver.seeds(model.n_networks), strict=True):
        arrays = network.arrays_by_node()
        initialise(model.graph, arrays, own_seed, architecture)
        arrays[OUTPUT][0][:, is_constant] = 0
        arrays[OUTPUT][1][:] = bias
    if (bounds := weight_bounds(model, reader)) is not None:
        start_within(model, bounds)
    if body:
        body.copy_weights_to(model, architecture.head)
    else:
        silence_unvarying(model, data)
    fitted = Fitted(choice, reader, targets, model, solver, History(), _profile(model, data))
    return replace(fitted, is_pretrained=body is not None, bounds=intake.bounds)


def carry_on(earlier: Fitted, choice: Choice, intake: Intake) -> Fitted:
    """The graph stays as it is, but for its noise."""
    params = choice.params
    earlier.model.check_finite()
    if issparse(intake.training.X) and not earlier.model.takes_sparse_rows:
        raise ValueError(
            "The network was fitted on dense X, whose scaling centres the columns, so it cannot "
            "carry on with sparse X. Pass a dense array, or fit afresh."
        )
    earlier.check_scale(intake.training.X)
    solver, architecture = earlier.solver.copy(), configure(Architecture, params)
    if params["solver"] != earlier.params["solver"]:
        solver.moments[:], solver.steps = 0, 0
    graph = earlier.model.graph
    rates, n_dropouts = architecture.dropout_rates, len(graph.of_kind(Dropout))
    # A pretrained body has one rate, and so have the default CNNs of format 2.
    if earlier.is_pretrained or (rates is not None and len(rates) != n_dropouts):
        rates = [RATE.check("dropout", params["dropout"])] * n_dropouts
    fitted = replace(
        earlier,
        choice=choice,
        targets=intake.targets,
        model=earlier.model.copy(
            graph.with_noise(rates, architecture.moves).for_input(graph.input)
        ),
        solver=solver,
        history=earlier.history.for_next_call(),
    )
    scale_newly_varying(fitted, intake.training)
    return fitted


def _new_model(architecture: Architecture, kind: str | None, intake: Intake, data: Data) -> Model:
    sample, n_outputs = Shape.of(intake.reader.sample_shape), intake.targets.n_outputs
    # This refuses an impossible network before the passes over X.
    graph = build_graph(architecture, sample, n_outputs)
    check_total_weights(graph, architecture.n_networks)
    imputes, is_one_hot = intake.reader.reading.imputes, intake.reader.is_one_hot
    scaling = learn_scaling(data.X, data.rows, data.shares, kind, imputes, is_one_hot)
    embedding = _choose_embedding(architecture.embedding, data, scaling, is_one_hot)
    if embedding or len(scaling.indicated):
        sample = Shape((), sample.channels + len(scaling.indicated))
        graph = build_graph(architecture, sample, n_outputs, embedding)
    return Model(graph, scaling, architecture.n_networks)


def _pretrained_model(body: Body, architecture: Architecture, intake: Intake) -> Model:
    sample = Shape.of(intake.reader.sample_shape)
    sample = sample if sample.sides else body.model.graph.input
    graph = build_on_body(architecture, body.model.graph, sample, intake.targets.n_outputs)
    check_total_weights(graph, architecture.n_networks)
    return Model(graph, deepcopy(body.model.scaling), architecture.n_networks)


def _profile(model: Model, data: Data) -> np.ndarray | None:
    """Where the dtype gives the unit, later pixels may rightly be on another scale."""
    if model.scaling.integer_unit != 1 or len(data.rows) < FEWEST_PROFILED_ROWS:
        return None
    return learn_profile(data.X, data.rows)


def _choose_embedding(
    kind: str | None, data: Data, scaling: Scaling, is_one_hot: np.ndarray | None
) -> EmbeddingChoice | None:
    if kind is None:
        return None
    columns = statistics.many_valued_columns(data.X, data.rows)
    columns = columns if is_one_hot is None else columns[~is_one_hot[columns]]
    if not len(columns):
        return None
    if kind == "periodic":
        sizes = {"n_frequencies": 8, "n_features": 3}
        return PeriodicEmbedding, {"columns": tuple(columns.tolist()), **sizes}
    levels = np.linspace(0, 1, N_BINS + 1)
    with np.errstate(all="ignore"):  # training reports values that are not finite
        quantiles = statistics.quantiles(data.X, data.rows, data.shares, levels, columns)
        scaled = np.nan_to_num(scaling.apply(quantiles, columns)).clip(-1e38, 1e38)
    edges = [_distinct_edges(column) for column in scaled.astype(np.float32).T]
    edges = [x * 2 if len(x) == 1 else x for x in edges]  # a sample may miss a rare value
    return PiecewiseEmbedding, {"columns": tuple(columns.tolist()), "edges": tuple(edges)}


def _distinct_edges(quantiles: np.ndarray) -> tuple[float, ...]:
    """Values that differ only by rounding get no bin, or a network could tell them apart."""
    edges = np.unique(quantiles).astype(np.float64)
    widths = np.diff(edges)
    is_wide = widths > NARROWEST_BIN * (np.median(widths) if len(widths) else 0)
    return tuple(edges[[True, *is_wide]].tolist())
