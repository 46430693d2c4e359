"""Builds random models and batches, and holds the engine's results against the oracle's."""

from contextlib import contextmanager
from functools import cache, partial
from math import prod

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone

from skdnn._engine import machine
from skdnn._engine.kernels.contracts import LossKind
from skdnn._graph.architecture import Architecture
from skdnn._graph.assembly import build_graph
from skdnn._graph.graph import OUTPUT
from skdnn._graph.nodes import PeriodicEmbedding, PiecewiseEmbedding
from skdnn._graph.shapes import Shape
from skdnn._inputs.scaling import Scaling
from skdnn._plan.model import Model
from skdnn._plan.prediction import predict
from skdnn._plan.training import Examples, Objective, training_run
from tests.engine import noise, oracle

INSTRUCTION_SETS = machine.supported_names()
POOLINGS = ("max", "average", "sum", "l2", None)
LOG_LOSS = Objective(LossKind.SOFTMAX_LOG_LOSS)
TOLERANCE = 3e-5  # of an array's largest magnitude
WIDEST_TOLERANCE = 1e-3  # where the oracle itself is sensitive to rounding
SEED, STEP = 7, 3


@contextmanager
def using(name):
    """Give new models this instruction set."""
    before, machine.active = machine.active, machine.InstructionSet(name)
    try:
        yield machine.active
    finally:
        machine.active = before


def at_the_start(estimator, *data):
    """A fitted clone with the initial weights, which so small a step leaves as they are."""
    return clone(estimator).set_params(learning_rate_init=1e-30, max_iter=1).fit(*data)


def random_edges(n_columns, n_bins):
    """The first column has all the bins, and the others any number. Some lie to one side of 0."""
    rng = np.random.default_rng(4)
    counts = [n_bins, *rng.integers(1, n_bins + 1, n_columns - 1)]
    edges = [rng.uniform(-3, 0.5) + np.cumsum(rng.uniform(0.3, 6, n + 1)) / (n + 1) for n in counts]
    return tuple(tuple(x.astype(np.float32).tolist()) for x in edges)


def graph_of(shape, outputs, hidden, activation, embedded_columns=(), waves=(8, 3), bins=0, **more):
    """`more` are an `Architecture`'s fields.

    The embedding is piecewise if it has `bins`, and else has `waves` frequencies and features.
    """
    sizes = {"columns": embedded_columns, "n_frequencies": waves[0], "n_features": waves[1]}
    architecture = Architecture(hidden_layer_sizes=hidden, activation=activation, **more)
    embedding = (PeriodicEmbedding, sizes) if embedded_columns else None
    if embedded_columns and bins:
        edges = random_edges(len(embedded_columns), bins)
        embedding = PiecewiseEmbedding, {"columns": embedded_columns, "edges": edges}
    return build_graph(architecture, Shape.of(shape), outputs, embedding)


def random_model(
    shape, outputs=3, hidden=(), activation="tanh", *, scaling=None, seed=0, n_networks=1, **more
):
    """No array has a value, such as zero or one, that would hide a fault."""
    scaling = scaling or Scaling(np.zeros(shape[-1]), np.ones(shape[-1]))
    model = Model(graph_of(shape, outputs, hidden, activation, **more), scaling, n_networks)
    rng = np.random.default_rng(seed)
    for role, views in model.views().items():
        for view in views:
            if role == "coefs":
                view[...] = rng.normal(0, prod(view.shape[:-1]) ** -0.5, view.shape)
            elif role.endswith(("scales", "variances", "gains")):
                view[...] = rng.uniform(0.5, 1.5, view.shape)
            else:
                view[...] = rng.normal(0, 0.3, view.shape)
    return model


def random_rows(model, n_rows, seed=0):
    shape = n_rows, *model.graph.input.lengths
    return np.random.default_rng([seed, 1]).standard_normal(shape, dtype=np.float32)


def random_examples(model, X, objective=LOG_LOSS, weighted=False):
    """X is the rows, or how many to draw."""
    X = random_rows(model, X) if isinstance(X, int) else X
    rng, kind = np.random.default_rng(2), objective.kind.name
    n_rows, n_outputs = shape = X.shape[0], model.n_outputs
    if kind.startswith("SOFTMAX"):
        targets = rng.integers(n_outputs, size=(n_rows, 1))
    elif kind.startswith("LOGISTIC"):
        targets = rng.integers(2, size=shape)
    elif kind in ("GAMMA", "TWEEDIE"):
        has_zeros = kind == "TWEEDIE" and objective.power < 2
        targets = rng.gamma(2, size=shape) * (rng.random(shape) > 0.3 * has_zeros)
    else:
        targets = rng.poisson(1.5, shape) if kind == "POISSON" else rng.normal(0, 1.5, shape)
    weights = rng.uniform(0.1, 2, n_rows).astype(np.float32) if weighted else None
    return Examples(X, targets.astype(np.float32), weights, np.arange(n_rows))


def engine_gradient(model, examples, objective=LOG_LOSS, **options):
    """The loss and the flat gradient of all the rows as one batch. The model is left alone."""
    options |= {"batch_size": len(examples.rows), "seed": SEED}
    with training_run(model.copy(), examples, objective, **options) as run:
        return run.full_gradient(STEP)


def oracle_step(model, arrays, examples, objective=LOG_LOSS, step=STEP, disturb=None):
    X, rows = examples.X, examples.rows
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    drawn = noise.reproduce(model, len(rows), SEED, step, issparse(X))
    training = oracle.Training(weights.astype(np.float64), drawn)
    targets = examples.targets[rows]
    return oracle.differentiate(model, arrays, X[rows], targets, objective, training, disturb)


def trained(model, arrays):
    """The arrays that the solver learns, by a name for messages."""
    return {
        f"{array.role} of {node.name}": values
        for node in model.graph.nodes
        for array, values in zip(node.arrays, arrays[node.name], strict=True)
        if array.rate_factor
    }


def _rounding_errors(seed, sign):
    """Moves each value of a tensor, except exact zeros, by some units of float32's last place."""
    rng = np.random.default_rng(seed)

    def disturb(x, is_gradient=False):
        # Equal rows round equally and keep a variance of zero, so some runs leave the values alone.
        if seed >= 5 and not is_gradient:
            return x
        return x + sign * 1e-6 * (np.abs(x) + x.std() * (x != 0)) * rng.normal(size=x.shape)

    return disturb


class IllConditioned(AssertionError):
    """Rounding moves the oracle so far that this case can show neither agreement nor a fault."""


def assert_matches(actual, compute, tolerance=TOLERANCE):
    """Compare a dict of arrays with the one that `compute(disturb)` gets from the oracle.

    Rounding can take a value across a kink, and normalising a few values magnifies it. So an
    array may also be off by a few times what the oracle itself moves under such errors, but never
    by more than `WIDEST_TOLERANCE`.
    """
    expected = compute(None)
    floor = 0.03 * max(np.abs(values).max() for values in expected.values())
    disturbed, undecided = [], []
    for name, values in expected.items():
        assert np.shape(actual[name]) == np.shape(values), name
        error = np.abs(actual[name] - values).max()
        scale = max(np.abs(values).max(), floor, 1e-2)
        if error <= tolerance * scale:
            continue
        disturbed = disturbed or [
            compute(_rounding_errors(seed, sign)) for seed in range(8) for sign in (1, -1)
        ]
        spread = max(np.abs(other[name] - values).max() for other in disturbed)
        message = f"{name} is off by {error / scale:.3g}; rounding explains {spread / scale:.3g}."
        assert error <= tolerance * scale + 4 * spread, message
        if error > WIDEST_TOLERANCE * scale:
            undecided.append(message)
    if undecided:
        raise IllConditioned(undecided[0])


def check_outputs(model, X, *targets, outputs=None):
    """Of the named nodes, or else the last. `outputs` are the engine's, if they are at hand."""

    @cache
    def values_under(disturb):
        return oracle.forward(model, oracle.arrays_of(model), X, disturb=disturb)[0]

    def compute(target, disturb):
        return {target: values_under(disturb)[target].reshape(X.shape[0], -1)}

    for target in targets or [OUTPUT]:
        actual = predict(model, X, np.float32, None, target=target) if outputs is None else outputs
        assert_matches({target: actual}, partial(compute, target))


def check_gradients(model, examples, objective=LOG_LOSS, tolerance=TOLERANCE, **options):
    def compute(disturb):
        step = oracle_step(model, oracle.arrays_of(model), examples, objective, disturb=disturb)
        return {"loss": step.loss} | trained(model, step.gradients)

    loss, gradient = engine_gradient(model, examples, objective, **options)
    gradients = trained(model, oracle.arrays_of(model, gradient))
    assert_matches({"loss": loss} | gradients, compute, tolerance)
    in_arrays = sum(map(np.count_nonzero, gradients.values()))
    assert np.count_nonzero(gradient) == in_arrays, "The padding has a gradient."


def check(model, X, objective=LOG_LOSS, weighted=False):
    """Assert that predictions, the loss and every gradient are the oracle's."""
    examples = random_examples(model, X, objective, weighted)
    check_outputs(model, examples.X)
    check_gradients(model, examples, objective)
