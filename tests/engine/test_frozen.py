"""Frozen layers use their running statistics, get no gradient, and take no backward pass."""

import numpy as np
import pytest

from skdnn.layers import Activation, BatchNorm, Conv, Dense, GlobalPool, Pool, Residual
from tests.engine import harness, oracle
from tests.engine.harness import random_examples, random_model
from tests.engine.noise import planned_layers

UNIT = (Conv(4), BatchNorm(), Activation("prelu"))
IMAGES = (6, 7, 2), (*UNIT, Pool(), Residual(UNIT * 2, [Conv(4, 1)]), GlobalPool())
TABLE = (5,), (Dense(6), BatchNorm(), Activation("relu"), Dense(17), Activation("relu"))
CASES = [(*IMAGES, count) for count in range(1, 5)] + [(*TABLE, count) for count in (1, 2)]
each_case = pytest.mark.parametrize(("shape", "layers", "count"), CASES)


def frozen_model(shape, layers, count, fixes_all_statistics=False):
    model = random_model(shape, layers=layers)
    names = model.graph.first_layers(count)
    return model.with_frozen(names, fixes_all_statistics), names


@each_case
@pytest.mark.parametrize("fixes_all_statistics", [False, True])
def test_the_other_layers_gradients(shape, layers, count, fixes_all_statistics, instruction_set):
    model, names = frozen_model(shape, layers, count, fixes_all_statistics)
    examples = random_examples(model, 9)

    def compute(disturb):
        step = harness.oracle_step(model, oracle.arrays_of(model), examples, disturb=disturb)
        gradients = step.gradients | {
            name: list(map(np.zeros_like, arrays))
            for name, arrays in oracle.arrays_of(model).items()
            if name in names
        }
        return {"loss": step.loss} | harness.trained(model, gradients)

    loss, gradient = harness.engine_gradient(model, examples)
    found = harness.trained(model, oracle.arrays_of(model, gradient))
    harness.assert_matches({"loss": loss} | found, compute)


@each_case
def test_no_layer_before_the_first_that_learns_goes_backward(shape, layers, count):
    planned = planned_layers(frozen_model(shape, layers, count)[0])
    kinds = [type(layer).__name__ for layer in planned]
    affine = [i for i, kind in enumerate(kinds) if kind.endswith(("Convolution", "Dense"))]
    goes_back = [layer.runs_backward for layer in planned]
    assert goes_back.index(True) == affine[count]
    assert "BatchStatistics" not in kinds[: affine[count]]
