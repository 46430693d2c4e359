"""A signal in a padded batch gives what the oracle gives for that signal alone."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skdnn._plan.prediction import predict
from skdnn.layers import Activation, BatchNorm, Concatenate, Conv, GlobalPool, Pool, Residual
from tests.engine import harness, noise, oracle
from tests.engine.harness import random_examples, random_model, random_rows

LENGTHS = [40, 39, 33, 24, 17, 12]
BOTH_POOLS = Concatenate([[GlobalPool()], [GlobalPool("max")]])
NETWORKS = {
    "only pooling": [BOTH_POOLS],
    "pooling first": [Conv(3, 4, strides=2), Pool(), BatchNorm(), Activation("relu"), BOTH_POOLS],
    "pooling last": [Conv(17, 5), Activation("relu"), Pool("max", 3, padding=1), GlobalPool()],
    "other poolings": [Conv(3), Pool("average", 3, padding=1), Pool("l2"), GlobalPool("max")],
    "valid": [Conv(3, 3, padding="valid", dilation=2), Activation(), Conv(2, 2), GlobalPool()],
    "causal": [Conv(4), Residual([Conv(4, padding="causal"), Activation()]), BOTH_POOLS],
    "wide padding": [Conv(3, 2, padding=4), Activation(), GlobalPool()],
    "winograd": [Conv(48, 1), Activation(), Conv(48, 3), Activation(), BOTH_POOLS],
}
each_network = pytest.mark.parametrize("name", NETWORKS)


def model_of(name, **options):
    return random_model((max(LENGTHS), 2), layers=tuple(NETWORKS[name]), **options)


def padded(X, lengths, width):
    batch = np.full((len(X), width, X.shape[2]), np.nan, np.float32)
    for row, signal, length in zip(batch, X, lengths, strict=True):
        row[:length] = signal[:length]
    return batch


def alone(model, signal):
    own = model.for_padded_signals(len(signal))
    return oracle.forward(own, oracle.arrays_of(own), signal[None])[0]["output"].ravel()


@each_network
@pytest.mark.parametrize("averages", [False, True])
def test_padding_has_no_effect_on_a_prediction(name, averages, instruction_set):
    model = model_of(name, average_flips=averages)
    X = random_rows(model, len(LENGTHS))
    expected = [
        (alone(model, x[:n]) + alone(model, x[:n][:: -1 if averages else 1])) / 2
        for x, n in zip(X, LENGTHS, strict=True)
    ]
    for width in (40, 67):
        found = predict(model.for_padded_signals(width), padded(X, LENGTHS, width), np.float32, 1)
        assert_allclose(found, expected, atol=2e-5)


@each_network
def test_a_signal_shorter_than_the_windows_is_predicted_alike_under_any_padding(name):
    model = model_of(name)
    X = random_rows(model, 3)
    first, second = (
        predict(model.for_padded_signals(width), padded(X, [1, 2, 3], width), np.float32, 1)
        for width in (40, 67)
    )
    assert_allclose(first, second, atol=2e-5)
    assert abs(first).max() < 100


@each_network
def test_the_gradient_is_the_mean_of_each_signal_s_own(name, instruction_set):
    """Each is moved about its own centre. Batch normalisation keeps its running statistics."""
    model = model_of(name, random_shift=3, random_flip=True, random_zoom=0.3)
    batch = model.for_padded_signals(45).with_frozen(frozenset(), True)
    examples = random_examples(model, len(LENGTHS))
    _, found = harness.engine_gradient(batch, replace(examples, X=padded(examples.X, LENGTHS, 45)))

    (moves,) = noise.reproduce(batch, len(LENGTHS), harness.SEED, harness.STEP).values()
    steps = []
    for x, length, move, target in zip(examples.X, LENGTHS, moves, examples.targets, strict=True):
        own = batch.for_padded_signals(length)
        training = oracle.Training(np.ones(1), {"augmentation_0": [move]})
        data = x[None, :length], target[None], harness.LOG_LOSS, training
        steps.append(oracle.differentiate(own, oracle.arrays_of(own), *data))
    expected = [harness.trained(model, step.gradients) for step in steps]
    for key, values in harness.trained(model, oracle.arrays_of(model, found)).items():
        assert_allclose(values, np.mean([x[key] for x in expected], axis=0), atol=2e-5, err_msg=key)
