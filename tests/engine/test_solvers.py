"""Twenty steps of each solver, penalty and schedule, against the rules written in NumPy."""

import numpy as np
import pytest

from skdnn import DNNClassifier
from skdnn._plan.training import Examples
from tests.engine import harness, oracle

EPOCHS, BATCHES = 5, 4
SETTINGS = harness.TEXTBOOK | {
    "hidden_layer_sizes": (17,),
    "activation": "tanh",
    "embedding": None,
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
    epoch, progress = step // BATCHES, step / (EPOCHS * BATCHES)
    rise, fall = progress / 0.25, (progress - 0.25) / 0.75
    multiples = {
        "constant": 1,
        "invscaling": (epoch * n_rows + 1) ** -p.power_t,
        # With a huge tol only the first epoch improves, and the third exhausts the patience.
        "adaptive": 1 if epoch < 3 else 1 / 5,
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
    if p.solver == "adam":
        gradient = first[:] = p.beta_1 * first + (1 - p.beta_1) * gradient
        rate *= np.sqrt(1 - p.beta_2 ** (step + 1)) / (1 - p.beta_1 ** (step + 1))
    size = rate / (np.sqrt(second) + p.epsilon)
    return size * gradient, size


def follow(p, model, X, y, weights):
    """The arrays and the loss curve that the estimator `p` should reach from `model`."""
    share = {"l1": 1, "elasticnet": p.l1_ratio}.get(p.penalty, 0)
    l1, l2 = (p.alpha * share, p.alpha * (1 - share)) if p.penalty else (0, 0)
    arrays, curve = oracle.arrays_of(model), np.zeros(EPOCHS)
    values = harness.trained(model, arrays)
    traits = harness.trained(model, {node.name: node.arrays for node in model.graph.nodes})
    moments = {name: np.zeros((2, *w.shape)) for name, w in values.items()}
    for step in range(EPOCHS * BATCHES):
        rows = np.arange(len(X))[step % BATCHES * p.batch_size :][: p.batch_size]
        batch = Examples(X, y[:, None], weights / weights.mean(), rows)
        loss, gradients, _ = harness.oracle_step(model, arrays, batch, step=step)
        rate = rate_at(p, step, len(X))
        for name, gradient in harness.trained(model, gradients).items():
            w, penalised = values[name], name.startswith(("coefs", "embedding_weights"))
            loss += penalised * (l1 * np.abs(w).sum() + l2 / 2 * (w**2).sum())
            gradient = gradient + penalised * l2 * w
            fall, size = solve(p, rate * traits[name].rate_factor, step, gradient, *moments[name])
            w[:] = w * (1 - penalised * rate * p.weight_decay) - fall
            w[:] = np.sign(w) * np.maximum(np.abs(w) - penalised * size * l1, 0)
        curve[step // BATCHES] += loss * len(rows) / len(X)
    return values, curve


def assert_follows(n_rows=29, n_columns=5, **params):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, n_columns)), np.arange(n_rows) % 3
    weights = rng.uniform(0.2, 3, n_rows)
    network = DNNClassifier(**SETTINGS | params)
    start = harness.at_the_start(network, X, y, weights)
    expected, curve = follow(network, start._current().model, X, y, weights)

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
@pytest.mark.parametrize("schedule", ["invscaling", "adaptive", "cosine", "one_cycle"])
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
