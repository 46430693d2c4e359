"""Neither the number of threads nor the rows beside a row change any bit."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from scipy import sparse

from skdnn import CNNClassifier, DNNClassifier
from skdnn._engine.kernels.contracts import SolverKind
from skdnn._engine.memory import zeros
from skdnn._engine.predictor import Link
from skdnn._engine.team import Team
from skdnn._plan import threads, training
from skdnn._plan.network import build_network
from skdnn._plan.prediction import build_predictor, predict
from skdnn._plan.training import LossMeter, training_run
from tests.engine.graphs import SEEDS, random_case
from tests.engine.harness import (
    INSTRUCTION_SETS,
    LOG_LOSS,
    random_examples,
    random_model,
    random_rows,
    using,
)

NOISY = {"dropout": 0.2, "batch_norm": True}
AUGMENTED = {"random_shift": 1, "random_flip": True}
PIECEWISE = {"embedded_columns": tuple(range(50)), "bins": 48, "input_gains": True}
# A sample's shape, hidden layers, activation, further options and the batch size.
NETWORKS = {
    "dense": ((131,), (301, 257), "rrelu", NOISY, 101),
    "few rows": ((523,), (1031, 521), "prelu", NOISY, 3),
    "chunks": ((67,), (211, 97), "relu", {"dropout": 0.2}, 1100),
    "embedding": ((53,), (401,), "maxout", NOISY | {"embedded_columns": tuple(range(50))}, 67),
    "piecewise": ((53,), (401,), "relu", NOISY | PIECEWISE, 67),
    "sparse": ((1009,), (203, 33), "relu", NOISY, 67),
    "images": ((12, 16, 3), (33,), "prelu", NOISY | AUGMENTED | {"filters": (35, 33)}, 43),
    "winograd": ((6, 16, 1), (), "relu", {"filters": (23,), "convs_per_stage": 2}, 43),
    "squares": ((11, 16, 1), (), "relu", {"filters": (35,), "convs_per_stage": 2}, 43),
    "strides": ((13, 16, 1), (), "relu", {"filters": (35, 33), "strides": 2}, 43),
    "signals": ((97, 2), (), "gelu", NOISY | {"filters": (65, 67), "pooling": "l2"}, 43),
}


def build(name, n_rows):
    shape, hidden, activation, options, _ = NETWORKS[name]
    model = random_model(shape, 2, hidden, activation, **options)
    if name == "sparse":
        return model, sparse.random(n_rows, shape[0], 0.02, "csr", random_state=0)
    return model, random_rows(model, n_rows)


def two_epochs(team):
    return range(2)


def train(name, n_threads, bfloat16=False, epochs=two_epochs):
    batch_size = NETWORKS[name][-1]
    model, X = build(name, batch_size + 2)  # the last batch leaves some threads without a row
    return train_model(model, X, batch_size, n_threads, bfloat16, epochs)


def train_model(model, X, batch_size, n_threads, bfloat16=False, epochs=two_epochs):
    examples, moments = random_examples(model, X, weighted=True), zeros(2, len(model.buffer))
    options = {"batch_size": batch_size, "seed": 1, "n_threads": n_threads, "bfloat16": bfloat16}
    with training_run(model, examples, LOG_LOSS, **options) as run:
        assert run.team.size == (n_threads or threads.default_threads())
        rule = {"momentum": 0, "nesterov": False, "beta_1": 0.9, "beta_2": 0.99, "epsilon": 1e-8}
        penalties = {"l1": 1e-4, "l2": 1e-3, "weight_decay": 0.01}
        run.optimiser.configure(SolverKind.ADAM, moments, **rule, **penalties)
        losses = [run.trainer.run_epoch(np.full(2, 1e-3), 2 * i, i) for i in epochs(run.team)]
        losses.extend(LossMeter(model, examples, LOG_LOSS, run.team).measure())
    assert np.isfinite(losses).all()
    return losses, model.buffer, moments


def assert_threads_agree(name, bfloat16=False):
    alone = train(name, 1, bfloat16)
    for n_threads in (2, 5):
        for actual, expected in zip(train(name, n_threads, bfloat16), alone, strict=True):
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("name", NETWORKS)
def test_training_gives_the_same_bits_on_any_team(name, instruction_set):
    assert_threads_agree(name)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_gives_the_same_bits_on_any_team(seed, monkeypatch):
    capacities, case = [], random_case(seed)

    def recording(model, capacity, **options):
        capacities.append((capacity.threads, capacity.shards))
        return build_network(model, capacity, **options)

    def results(n_threads):
        with using(INSTRUCTION_SETS[seed % len(INSTRUCTION_SETS)]):
            model, X = case.model(), case.rows()
        trained = train_model(model, X, case.n_rows - 2, n_threads, epochs=lambda team: [0])
        outputs = np.empty((case.n_rows, model.n_outputs), np.float32)
        X = model.scaling.apply_to_sparse(X) if case.is_sparse else X
        with Team(n_threads) as team:
            predictor = build_predictor(model, team.size, case.is_sparse)
            assert predictor.write_outputs(team, X, Link.IDENTITY, outputs)
        return *trained, outputs

    monkeypatch.setattr(training, "WORK_PER_THREAD", 1)  # such small graphs would get one thread
    monkeypatch.setattr(training, "build_network", recording)
    alone = results(1)
    for n_threads in (2, 5):
        for actual, expected in zip(results(n_threads), alone, strict=True):
            np.testing.assert_array_equal(actual, expected)
    assert [n_threads for n_threads, _ in capacities] == [1, 2, 5]
    assert all(n_shards > 1 for _, n_shards in capacities)


BAG = {"n_networks": 5, "early_stopping": True, "validation_fraction": 0.2, "dropout": 0.1}
FITS = {
    "bag": BAG | {"embedding": "piecewise", "input_gains": True, "calibrate": True},
    "normalised bag": BAG | {"batch_norm": True, "solver": "adam"},
    "sparse bag": BAG,
    "bag of CNNs": BAG | {"n_networks": 2, "filters": (8, 8), "input_shape": (4, 4)},
    "one network": {"hidden_layer_sizes": (33, 17, 40)},
}


@pytest.mark.parametrize("name", FITS)
def test_bags_muon_and_averages_give_the_same_bits_on_any_team(name, instruction_set, monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(150, 16)), np.arange(150) % 3
    X = sparse.csr_matrix(X * (X > 0)) if name == "sparse bag" else X
    kind = CNNClassifier if "filters" in FITS[name] else DNNClassifier
    params = {"solver": "muon", "average_weights": True, "random_state": 0}
    params |= {"hidden_layer_sizes": (17, 9), "batch_size": 32, "max_iter": 3} | FITS[name]
    sizes, results = [], []

    @contextmanager
    def recording(*arguments):
        with threads.team_for(*arguments) as team:
            sizes.append(team.size)
            yield team

    monkeypatch.setattr(training, "WORK_PER_THREAD", 1)
    monkeypatch.setattr(training, "team_for", recording)
    for n_threads in (1, 2, 5):
        fitted = kind.textbook(**params, n_threads=n_threads).fit(X, y)._current()
        results.append((fitted.model.buffer, fitted.solver.moments, vars(fitted.history)))
    assert sizes == [1, 2, 5]
    np.testing.assert_equal(results[1:], results[:1] * 2)


@pytest.mark.parametrize("name", ["dense", "chunks", "winograd"])
@pytest.mark.usefixtures("with_bfloat16")
def test_bfloat16_gives_the_same_bits_on_any_team(name):
    assert_threads_agree(name, bfloat16=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_a_crowded_team_sheds_threads_and_gives_the_same_bits(monkeypatch):
    monkeypatch.setattr(threads, "default_threads", lambda: 5)
    cores, sizes = os.sched_getaffinity(0), []

    def until_it_sheds_then_one_more(team):
        while len(sizes) < 10_000 and sizes[-1:] in ([], [5]):
            yield len(sizes)
            sizes.append(team.active)
        os.sched_setaffinity(0, cores)
        time.sleep(0.5)  # the team forgets the crowd, and hires again
        yield len(sizes)

    os.sched_setaffinity(0, {min(cores)})
    try:
        crowded = train("dense", None, epochs=until_it_sheds_then_one_more)
    finally:
        os.sched_setaffinity(0, cores)
    assert sizes[-1] < 5
    alone = train("dense", 1, epochs=lambda team: range(len(sizes) + 1))
    for actual, expected in zip(crowded, alone, strict=True):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_row_is_predicted_the_same_alone_and_in_any_batch(name, instruction_set):
    model, X = build(name, 131)
    together = predict(model, X, np.float64, 1, link=Link.SOFTMAX)
    for start, count in [(0, 1), (130, 1), (77, 1), (5, 2), (9, 7), (100, 31)]:
        rows = slice(start, start + count)
        apart = predict(model, X[rows], np.float64, 1, link=Link.SOFTMAX)
        np.testing.assert_array_equal(apart, together[rows])

    is_sparse = name == "sparse"
    X = model.scaling.apply_to_sparse(X) if is_sparse else X
    with Team(5) as team:
        assert team.size == 5
        shared = np.empty_like(together)
        assert build_predictor(model, 5, is_sparse).write_outputs(team, X, Link.SOFTMAX, shared)
    np.testing.assert_array_equal(shared, together)


def test_callers_can_share_a_model():
    model, X = build("winograd", 40)
    expected = predict(model, X, np.float32, 1)
    with ThreadPoolExecutor(4) as pool:
        rows = pool.map(lambda row: predict(model, row[None], np.float32, 1), X)
        np.testing.assert_array_equal(np.vstack(list(rows)), expected)


FLOAT_MODE_SCRIPT = """
import numpy as np

def probe():
    # Bytes, because a comparison too would take denormals for zero.
    tiny, denormal = np.array([2**23, 1000], np.uint32).view(np.float32)
    return np.array([tiny / np.float32(4), denormal * np.float32(2**30)]).tobytes()

before = probe()
assert all(np.frombuffer(before, np.uint32))

from skdnn import DNNClassifier
from skdnn._engine import machine
for name in machine.supported_names():
    machine.active = machine.InstructionSet(name)
    assert probe() == before, "import"
    for n_threads in (1, 2):
        X, y = np.eye(200), np.arange(200) % 2
        network = DNNClassifier(300, batch_size=200, max_iter=1, tol=None, n_threads=n_threads)
        network.set_params(early_stopping=False).fit(X, y).predict(X)
        assert probe() == before, "fit"
"""


def test_import_and_fit_leave_the_floating_point_mode_alone(tmp_path):
    subprocess.run([sys.executable, "-c", FLOAT_MODE_SCRIPT], check=True, cwd=tmp_path)


def test_a_bag_with_two_threads_for_each_network_gives_the_same_bits(monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(700, 16)), np.arange(700) % 3
    sizes = []
    monkeypatch.setattr(training, "WORK_PER_THREAD", 1)
    monkeypatch.setattr(training, "Team", lambda size: sizes.append(size) or Team(size))
    model = DNNClassifier(n_networks=2, batch_size=256, max_iter=3, random_state=0)
    alone, shared = (model.set_params(n_threads=n).fit(X, y).predict_proba(X) for n in (1, 4))
    np.testing.assert_array_equal(shared, alone)
    assert sizes == [1, 1, 2, 2]
