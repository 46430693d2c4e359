"""A batch of signals that is sorted into parts by length trains as the one batch that it is."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn._graph import nodes
from skdnn._inputs.signals import Padded
from skdnn._plan import training
from skdnn._plan.lengths import split_by_length
from skdnn._plan.prediction import predict
from skdnn.layers import Activation, BatchNorm, Conv, Dense, GlobalPool, Pool, Residual
from tests.engine import harness, noise, oracle
from tests.engine.harness import random_examples, random_model

LENGTHS = [40, 300, 12, 33, 24, 90, 17, 13, 39, 70, 41]
NORMALISED = [BatchNorm(), Activation()]
NETWORKS = {
    "maps": [Conv(5, 4), Pool(), *NORMALISED, Conv(17), *NORMALISED, GlobalPool()],
    "borders": [Conv(3, 2, padding=4), Pool("max", 3, padding=1), *NORMALISED, GlobalPool()],
    "winograd": [Conv(48, 1), *NORMALISED, Conv(48, 3), *NORMALISED, GlobalPool("max")],
    "vectors": [Conv(4), Activation(), GlobalPool(), Dense(6), *NORMALISED],
    "no statistics": [Conv(48, 1), Activation(), Conv(48, 3), Activation(), GlobalPool()],
}
each_network = pytest.mark.parametrize("name", NETWORKS)


def batch_for(layers, **options):
    model = random_model((40, 2), layers=tuple(layers), **options).with_usual_length(40)
    rng = np.random.default_rng(0)
    X = Padded.of([rng.normal(size=(length, 2)) for length in LENGTHS], 40)
    return model, random_examples(model, X, weighted=True)


def forward(model, arrays, signals, weights=None):
    """Each signal by itself, but for batch statistics, in which each counts by its weight."""
    values = {"input": [signal[None, None] for signal in signals]}
    for node in model.graph.nodes:
        inputs, own = list(zip(*map(values.get, node.inputs), strict=True)), arrays[node.name]
        if isinstance(node, nodes.BatchNorm) and weights is not None:
            mean, square = (
                np.average([(x**n).mean(oracle.OVER_PIXELS) for (x,) in inputs], 0, weights)
                for n in (1, 2)
            )
            own = [*own[:2], mean, square - mean**2]
            values[node.name, "statistics"] = own[2:]
        function, is_junction = oracle.FUNCTIONS[type(node)], isinstance(node, nodes.Junction)
        values[node.name] = [function(node, x if is_junction else x[0], *own)[0] for x in inputs]
    return np.concatenate(values["output"])[:, 0, 0], values


def mean_loss(model, arrays, examples):
    logits, _ = forward(model, arrays, examples.X.signals, examples.weights)
    losses, _ = oracle.loss_under(harness.LOG_LOSS, logits, examples.targets)
    return np.mean(losses * examples.weights)


@each_network
def test_the_loss_and_its_slopes_are_the_whole_batch_s(name, instruction_set):
    model, examples = batch_for(NETWORKS[name])
    assert len(split_by_length(model, examples.X)) == 4
    loss, gradient = harness.engine_gradient(model, examples)
    arrays, rng = oracle.arrays_of(model), np.random.default_rng(1)
    assert loss == pytest.approx(mean_loss(model, arrays, examples), rel=1e-5)
    found = harness.trained(model, oracle.arrays_of(model, gradient))
    for key, array in harness.trained(model, arrays).items():
        step = 1e-7 * rng.normal(size=array.shape)
        array += step
        above = mean_loss(model, arrays, examples)
        array -= step
        slope = above - mean_loss(model, arrays, examples)
        assert np.sum(found[key] * step) == pytest.approx(slope, rel=2e-3, abs=1e-12), key


@pytest.mark.parametrize("rows", [range(11), [0, 2, 3, 6]], ids=["all", "without the first part"])
def test_running_statistics_move_once_towards_the_whole_batch_s(rows):
    model, examples = batch_for(NETWORKS["maps"])
    before, chosen = oracle.arrays_of(model), examples.only(rows := np.array(rows))
    _, values = forward(model, before, chosen.X.signals, chosen.weights)
    options = {"batch_size": len(rows), "seed": 0}
    with training.training_run(
        model, replace(examples, rows=rows), harness.LOG_LOSS, **options
    ) as run:
        run.full_gradient(step=99)
    for name in ("batch_norm_0", "batch_norm_1"):
        expected = 0.9 * np.array(before[name][2:]) + 0.1 * np.array(values[name, "statistics"])
        assert_allclose(oracle.arrays_of(model)[name][2:], expected, atol=1e-6)


@each_network
def test_threads_change_nothing(name):
    model, examples = batch_for(NETWORKS[name], random_shift=4, random_zoom=0.2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "WORK_PER_THREAD", 1)
        first, *others = (harness.engine_gradient(model, examples, n_threads=n) for n in (1, 2, 3))
    for loss, gradient in others:
        assert loss == first[0]
        assert_array_equal(gradient, first[1])


def test_a_part_that_fills_up_goes_through_in_turns(monkeypatch):
    model, examples = batch_for(NETWORKS["no statistics"])
    loss, gradient = harness.engine_gradient(model, examples)
    monkeypatch.setattr(training, "CHUNK_ROWS", 1)
    in_turns = harness.engine_gradient(model, examples)
    assert in_turns[0] == pytest.approx(loss, rel=1e-6)
    assert_allclose(in_turns[1], gradient, atol=1e-6)


def test_each_signal_shifts_in_proportion_to_its_length():
    model, examples = batch_for(NETWORKS["no statistics"], random_shift=4)
    loss, _ = harness.engine_gradient(model, examples)
    parts = split_by_length(model, examples.X)
    (resampler,) = (x for x in noise.planned_layers(parts[0].model) if isinstance(x, noise.NOISY))
    key = noise.draw(noise.draw(harness.SEED, noise.NOISE_STREAM), harness.STEP)
    signals, shares = examples.X.signals, []
    for place, row in enumerate(np.concatenate([part.rows for part in parts])):
        most, length = LENGTHS[row] // 10, LENGTHS[row]
        own_key = noise.draw(noise.draw(key, resampler.noise_number), place)
        shift = noise.draw_below(own_key, 1, 2 * most + 1) - most
        signals[row] = signals[row][(np.arange(length) - shift).clip(0, length - 1)]
        shares.append(abs(shift))
    assert max(shares) > 4
    moved = replace(examples, X=Padded.of(signals, 40))
    assert loss == pytest.approx(mean_loss(model, oracle.arrays_of(model), moved), rel=1e-5)


def test_strided_branches_meet_at_any_length():
    branches = Residual([Conv(3, 3, strides=2)], [Conv(3, 1, strides=2)])
    model, _ = batch_for([branches, GlobalPool()])
    signals = [np.random.default_rng(0).normal(size=(length, 2)) for length in (101, 100, 8, 1)]
    found = predict(model, Padded.of(signals, 40), np.float64, 1)
    assert_allclose(found[1:3], forward(model, oracle.arrays_of(model), signals[1:3])[0], atol=1e-5)
    for signal, expected in zip(signals, found, strict=True):
        assert_allclose(predict(model, Padded.of([signal], 40), np.float64, 1)[0], expected, 1e-5)
