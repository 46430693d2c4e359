"""Twenty steps of each solver, penalty and schedule, against the rules written in NumPy."""

import numpy as np
import pytest

from skdnn import CNNClassifier, DNNClassifier
from skdnn._engine.kernels.contracts import LossKind
from skdnn._plan import lowering
from skdnn._plan.training import Examples, Objective
from skdnn._training.monotone import weight_bounds
from skdnn._training.schedules import average_shares
from tests.engine import harness, oracle
from tests.engine.muon import INVERSION_GAP, Muon

EPOCHS, BATCHES = 5, 4
SETTINGS = {
    "hidden_layer_sizes": (17,),
    "activation": "tanh",
    "alpha": 0.0,
    "batch_size": 8,
    "max_iter": EPOCHS,
    "shuffle": False,
    "learning_rate_init": 0.02,
    "momentum": 0.7,
    "beta_1": 0.8,
    "beta_2": 0.95,
    "epsilon": 1e-4,
    "random_state": harness.SEED,
}
SOLVERS = ("sgd", "adam", "rmsprop", "adagrad")


def rate_at(p, step, n_rows):
    epoch, progress = step // BATCHES, step / (p.max_iter * BATCHES)
    rise, fall = progress / 0.25, (progress - 0.25) / 0.75
    multiples = {
        "constant": 1,
        "invscaling": (epoch * n_rows + 1) ** -p.power_t,
        # With a huge tol only the first epoch improves, and the third exhausts the patience.
        "adaptive": 1 if epoch < 3 else 1 / 5,
        "linear": min(0.04 + 9.6 * progress, (1 - progress) / 0.9),
        "cosine": np.cos(np.pi * progress / 2) ** 2,
        "one_cycle": 0.04 + 0.96 * rise if rise < 1 else np.cos(np.pi * fall / 2) ** 2,
    }
    return p.learning_rate_init * multiples[p.learning_rate]


def solve(p, rate, step, gradient, first, second):
    """Advance the moments. Return how far the weights fall, and the step size that L1 sees."""
    if p.solver == "sgd":
        first[:] = p.momentum * first + rate * gradient
        fall = p.momentum * first + rate * gradient if p.nesterovs_momentum else first
        return fall, rate / (1 - p.momentum)
    if p.solver == "adagrad":
        second += gradient**2
    else:
        second[:] = p.beta_2 * second + (1 - p.beta_2) * gradient**2
    if p.solver in ("adam", "muon"):
        gradient = first[:] = p.beta_1 * first + (1 - p.beta_1) * gradient
        rate *= np.sqrt(1 - p.beta_2 ** (step + 1)) / (1 - p.beta_1 ** (step + 1))
    size = rate / (np.sqrt(second) + p.epsilon)
    return size * gradient, size


def is_whitened(p, name, w):
    side = min(w.size // w.shape[-1], w.shape[-1])
    is_hidden = name.startswith("coefs") and name != "coefs of output"
    return p.solver == "muon" and is_hidden and 1 < side <= lowering.LONGEST_WHITENED_SIDE


def share_at(p, step):
    """Without averaging, the last weights are all that counts."""
    if not p.average_weights:
        return 1
    return average_shares(step // BATCHES, p.max_iter, BATCHES)[step % BATCHES]


def follow(p, model, X, y, weights, bounds):
    """The arrays and the loss curve that the estimator `p` should reach from `model`."""
    share = {"l1": 1, "elasticnet": p.l1_ratio}.get(p.penalty, 0)
    l1, l2 = (p.alpha * share, p.alpha * (1 - share)) if p.penalty else (0, 0)
    arrays, curve = oracle.arrays_of(model), np.zeros(p.max_iter)
    values = harness.trained(model, arrays)
    traits = harness.trained(model, {node.name: node.arrays for node in model.graph.nodes})
    moments = {name: np.zeros((2, *w.shape)) for name, w in values.items()}
    muons = {name: Muon(p) for name, w in values.items() if is_whitened(p, name, w)}
    averages = {name: w.copy() for name, w in values.items()}
    low, high = (harness.trained(model, oracle.arrays_of(model, x)) for x in bounds)
    objective = harness.LOG_LOSS if model.n_outputs > 1 else Objective(LossKind.LOGISTIC_LOG_LOSS)
    for step in range(p.max_iter * BATCHES):
        rows = np.arange(len(X))[step % BATCHES * p.batch_size :][: p.batch_size]
        batch = Examples(X, y[:, None], weights / weights.mean(), rows)
        loss, gradients, _ = harness.oracle_step(model, arrays, batch, objective, step)
        rate = rate_at(p, step, len(X))
        for name, gradient in harness.trained(model, gradients).items():
            w, penalised = (
                values[name],
                name.startswith(("coefs", "embedding_weights", "embedding_inc")),
            )
            loss += penalised * (l1 * np.abs(w).sum() + l2 / 2 * (w**2).sum())
            gradient = gradient + penalised * l2 * w
            fall, size = solve(p, rate * traits[name].rate_factor, step, gradient, *moments[name])
            if name in muons:
                fall = rate * muons[name].direction(gradient, w <= low[name], w >= high[name])
            w[:] = w * (1 - penalised * rate * p.weight_decay) - fall
            w[:] = np.sign(w) * np.maximum(np.abs(w) - penalised * size * l1, 0)
            w[:] = w.clip(low[name], high[name])
            averages[name] += share_at(p, step) * (w - averages[name])
        curve[step // BATCHES] += loss * len(rows) / len(X)
    return averages, curve


def assert_follows(n_rows=29, n_columns=5, n_classes=3, **params):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, n_columns)), np.arange(n_rows) % n_classes
    weights = rng.uniform(0.2, 3, n_rows)
    if "filters" in params:
        X = X.reshape(n_rows, 3, -1, 2)
        network = CNNClassifier.textbook(**SETTINGS | {"head": "fc"} | params)
    else:
        network = DNNClassifier.textbook(**SETTINGS | params)
    start = harness.at_the_start(network, X, y, weights)._current()
    if (bounds := weight_bounds(start.model, start.reader)) is None:
        bounds = np.full((2, start.model.network_size), [[-np.inf], [np.inf]])
    expected, curve = follow(network, start.model, X, y, weights, bounds)

    model = network.fit(X, y, weights)._current().model
    for name, actual in harness.trained(model, oracle.arrays_of(model)).items():
        np.testing.assert_allclose(actual, expected[name], atol=2e-5, err_msg=name)
    np.testing.assert_allclose(network.loss_curve_, curve, rtol=2e-5)
    in_arrays = sum(np.count_nonzero(x) for own in model.views().values() for x in own)
    assert np.count_nonzero(model.buffer) == in_arrays, "The padding has moved."
    return network


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    "params",
    [
        {"penalty": None, "alpha": 0.1},
        {"penalty": "l2", "alpha": 0.1},
        {"penalty": "l1", "alpha": 0.03},
        {"penalty": "elasticnet", "alpha": 0.05, "l1_ratio": 0.4},
        {"weight_decay": 0.5},
    ],
    ids=str,
)
def test_solver_and_penalty(solver, params, instruction_set):
    assert_follows(solver=solver, **params)


@pytest.mark.parametrize("momentum", [0.0, 0.9])
def test_classical_momentum(momentum, instruction_set):
    assert_follows(solver="sgd", momentum=momentum, nesterovs_momentum=False, alpha=0.1)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("schedule", ["invscaling", "adaptive", "linear", "cosine", "one_cycle"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_schedule(solver, schedule):
    stalls = {"tol": 1e9, "n_iter_no_change": 1} if schedule == "adaptive" else {}
    assert_follows(solver=solver, learning_rate=schedule, power_t=0.3, weight_decay=0.1, **stalls)


@pytest.mark.parametrize("solver", SOLVERS)
def test_l1_reaches_zero_exactly(solver):
    network = assert_follows(solver=solver, penalty="l1", alpha=0.2)
    assert np.mean(network.coefs_[0] == 0) > 0.2


def test_only_weights_are_penalised_or_decayed():
    layers = {"activation": "prelu", "batch_norm": True, "embedding": "periodic", "dropout": 0.2}
    assert_follows(solver="sgd", penalty="elasticnet", alpha=0.1, weight_decay=0.5, **layers)


def test_a_batch_of_several_chunks_takes_one_step():
    assert_follows(n_rows=4001, batch_size=1100, solver="sgd", alpha=0.1)


def test_weights_of_several_tiles():
    assert_follows(n_columns=401, hidden_layer_sizes=(131,), solver="sgd", alpha=0.01)


def test_the_piecewise_embedding_is_penalised_and_the_gains_are_not():
    front = {"embedding": "piecewise", "input_gains": True}
    assert_follows(solver="sgd", penalty="elasticnet", alpha=0.1, weight_decay=0.5, **front)


@pytest.mark.parametrize(
    "params",
    [
        {"hidden_layer_sizes": (17, 17, 3)},  # wide, square and tall matrices
        {"hidden_layer_sizes": (1, 4)},  # a vector is left to Adam
        {"alpha": 0.1, "weight_decay": 0.5, "learning_rate": "one_cycle"},
        {"nesterovs_momentum": False},
        {"embedding": "piecewise", "input_gains": True, "average_weights": True},
        {"n_columns": 24, "filters": (5, 3), "kernel_size": 2, "pooling": None},
    ],
    ids=str,
)
def test_muon(params, instruction_set):
    assert_follows(solver="muon", **params)


@pytest.mark.parametrize("solver", ["adam", "muon"])
def test_weights_are_projected_before_they_are_averaged(solver, instruction_set):
    front = {"embedding": "piecewise", "input_gains": True, "average_weights": True}
    constrained = {"n_classes": 2, "monotonic_cst": [1, -1, 0, 1, 0], "hidden_layer_sizes": (17, 6)}
    network = assert_follows(solver=solver, **front, **constrained)
    assert (network.embedding_increments_[:, :4] == 0).any(), "No weight has met its bound."


def test_muon_renews_its_root_late_in_a_long_fit():
    assert_follows(solver="muon", max_iter=INVERSION_GAP // BATCHES + 2, learning_rate_init=0.003)


def test_muon_whitens_a_batch_of_several_chunks_and_a_matrix_of_several_tiles():
    assert_follows(solver="muon", n_rows=4001, batch_size=1100)
    assert_follows(solver="muon", n_columns=401, hidden_layer_sizes=(131,), learning_rate_init=1e-3)


def test_muon_leaves_a_large_matrix_to_adam(monkeypatch):
    monkeypatch.setattr(lowering, "LONGEST_WHITENED_SIDE", 5)
    assert_follows(solver="muon", hidden_layer_sizes=(6, 6))


@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_the_average_is_kept_and_training_goes_on_from_the_last_weights(solver, instruction_set):
    settings = {"solver": solver, "max_iter": 30, "learning_rate_init": 0.005, "alpha": 0.01}
    averaged = assert_follows(average_weights=True, **settings)
    last = assert_follows(**settings)
    assert averaged.loss_curve_ == last.loss_curve_
    assert np.abs(averaged.coefs_[0] - last.coefs_[0]).max() > 1e-3


@pytest.mark.parametrize(("n_epochs", "n_steps"), [(1, 1), (3, 7), (40, 32), (5, 1001)])
def test_the_average_forgets_the_initial_weights_and_covers_the_end(n_epochs, n_steps):
    shares = np.concatenate([average_shares(i, n_epochs, n_steps) for i in range(n_epochs)])
    parts = shares * np.cumprod(np.r_[1, 1 - shares[:0:-1]])[::-1]  # of each step, in the end
    assert parts.min() >= 0 and parts.sum() == pytest.approx(1)
    assert parts[-1] > 0 and parts[: len(parts) // 2].sum() < 0.1
