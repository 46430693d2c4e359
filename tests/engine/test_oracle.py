"""The oracle's gradients against finite differences, and the comparison against planted faults."""

import numpy as np
import pytest
from sklearn.metrics import mean_tweedie_deviance

from skdnn._engine.kernels.contracts import LossKind
from skdnn._graph.activations import ACTIVATIONS
from skdnn._graph.nodes import KINDS
from skdnn._plan.training import Objective
from tests.engine import harness, oracle
from tests.engine.harness import POOLINGS, random_examples, random_model

STEP = 1e-6


def assert_differences_agree(model, objective=harness.LOG_LOSS, n_rows=4):
    examples = random_examples(model, n_rows, objective, weighted=True)
    arrays, rng = oracle.arrays_of(model), np.random.default_rng(0)

    def evaluate():
        return harness.oracle_step(model, arrays, examples, objective)

    gradients = harness.trained(model, evaluate().gradients)
    for name, values in harness.trained(model, arrays).items():
        direction = rng.normal(size=values.shape)
        values += STEP * direction
        above = evaluate().loss
        values -= 2 * STEP * direction
        below = evaluate().loss
        values += STEP * direction
        slope = np.sum(gradients[name] * direction)
        assert (above - below) / (2 * STEP) == pytest.approx(slope, rel=1e-6, abs=1e-8), name


def test_every_layer_has_a_function():
    assert set(oracle.FUNCTIONS) == set(KINDS.values())


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activation(activation):
    assert_differences_agree(random_model((5,), 3, (4, 6), activation, dropout=0.3))


@pytest.mark.parametrize("kind", LossKind, ids=lambda kind: kind.name)
def test_loss(kind):
    assert_differences_agree(random_model((5,)), Objective(kind, label_smoothing=0.1))


@pytest.mark.parametrize("head", ["fc", "gap"])
@pytest.mark.parametrize("pooling", POOLINGS)
def test_pooling(pooling, head):
    options = {"pooling": pooling, "pool_size": (2, 3), "pool_stride": (1, 2), "head": head}
    assert_differences_agree(random_model((5, 8, 2), filters=(3, 2), **options))


@pytest.mark.parametrize(
    "options",
    [
        {"kernel_size": (2, 3), "strides": (2, 1), "dilation": (1, 2)},
        {"kernel_size": 2, "strides": 2, "padding": "valid"},
        {"batch_norm": True, "mlpconv_layers": 1},
        {"random_shift": 2, "random_flip": True},
    ],
    ids=str,
)
def test_convolution(options):
    assert_differences_agree(random_model((7, 8, 2), filters=(3, 2), pooling=None, **options))


@pytest.mark.parametrize("n_rows", [1, 5])
def test_batch_norm(n_rows):
    assert_differences_agree(random_model((5,), 3, (4, 3), batch_norm=True), n_rows=n_rows)


@pytest.mark.parametrize("bins", [0, 6])
def test_embedding_and_gains(bins):
    front = {"embedded_columns": (0, 2, 3), "bins": bins, "input_gains": True}
    assert_differences_agree(random_model((5,), 3, (4,), **front))


@pytest.mark.parametrize(("kind", "power"), [("GAMMA", 2), ("TWEEDIE", 1.3), ("TWEEDIE", 3)])
def test_a_loss_is_half_of_scikit_learn_s_deviance(kind, power):
    z, targets = np.random.default_rng(0).uniform(0.1, 2, (2, 9, 1))
    expected = mean_tweedie_deviance(targets, np.exp(z), power=power) / 2
    assert oracle.loss(kind, z, targets, power=power)[0].mean() == pytest.approx(expected)


@pytest.mark.parametrize("fault", [1.001, np.nan])
def test_the_comparison_sees_one_wrong_weight_gradient(monkeypatch, fault):
    model = random_model((9,), 3, (8,), "relu")
    examples = random_examples(model, 20)
    loss, gradient = harness.engine_gradient(model, examples)
    gradient[np.abs(gradient).argmax()] *= fault
    monkeypatch.setattr(harness, "engine_gradient", lambda *_: (loss, gradient))
    with pytest.raises(AssertionError, match="is off by"):
        harness.check_gradients(model, examples)
