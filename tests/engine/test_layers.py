"""Outputs and gradients of every layer against the oracle, on each instruction set."""

from dataclasses import replace

import numpy as np
import pytest

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.team import Team
from skdnn._graph.activations import ACTIVATIONS
from skdnn._plan.prediction import predict
from skdnn._plan.training import LossMeter, Objective, training_run
from tests.engine import harness, oracle
from tests.engine.harness import POOLINGS, check, random_examples, random_model, random_rows

pytestmark = pytest.mark.usefixtures("instruction_set")


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize(
    ("n_rows", "inputs", "hidden", "outputs"),
    [
        (1, 1, (1,), 2),
        (7, 3, (), 5),
        (13, 5, (9, 17), 2),
        (17, 33, (65, 31, 47), 17),
        (9, 128, (256, 128), 128),
        (5, 257, (521, 263), 3),
        (523, 7, (19, 11), 3),
        (1031, 2, (5,), 9),
    ],
    ids=str,
)
def test_dense_sizes(n_rows, inputs, hidden, outputs, activation):
    check(random_model((inputs,), outputs, hidden, activation), n_rows, weighted=True)


def test_every_remainder_of_rows_and_columns():
    for size in range(1, 82):
        check(random_model((5,), 2 + size % 19, (size,)), 1 + size % 23)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_dense_activation(activation):
    for extras in ({}, {"dropout": 0.3}, {"dropout": 0.3, "batch_norm": True}):
        check(random_model((7,), 3, (17, 128, 5), activation, **extras), 11)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activation_with_every_pooling_and_head(activation):
    for pooling in POOLINGS:
        for head in ("fc", "gap"):
            options = {"filters": (5, 17), "pooling": pooling, "head": head}
            check(random_model((5, 7, 3), 3, (9,), activation, **options), 3)


@pytest.mark.parametrize("activation", sorted(set(ACTIVATIONS) - {"maxout"}))
def test_activation_from_tiny_to_huge_inputs(activation):
    model = random_model((1,), 1, (1,), activation)
    model.views()["coefs"][0][:], model.views()["intercepts"][0][:] = 1, 0
    sizes = np.r_[0, np.geomspace(1e-20, 1e30, 200), np.linspace(0, 12, 500)]
    X = np.r_[sizes, -sizes].astype(np.float32)[:, None]
    expected = oracle.forward(model, oracle.arrays_of(model), X)[0]["activation_0"].reshape(-1, 1)
    actual = predict(model, X, np.float64, 1, target="activation_0")
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("pieces", [2, 3, 5])
def test_maxout_pieces(pieces):
    check(random_model((4, 5, 2), 3, (17,), "maxout", filters=(9,), maxout_pieces=pieces), 5)


@pytest.mark.parametrize("seed", range(8))
def test_sample_of_geometries(seed):
    rng = np.random.default_rng(seed)

    def pair(largest):
        return tuple(rng.integers(1, largest + 1, 2).tolist())

    for padding in ("same", "valid"):
        for pooling in POOLINGS:
            kernel, strides, dilation = pair(5), pair(3), pair(2)
            # The smallest image that two valid convolutions fit, and a little more.
            reach = (np.array(kernel) - 1) * dilation * (padding == "valid")
            size = (reach * (np.array(strides) + 1) + pair(9)).tolist()
            model = random_model(
                (*size, int(rng.integers(1, 6))),
                filters=(int(rng.choice([1, 3, 9, 17])),),
                convs_per_stage=2,
                kernel_size=kernel,
                strides=strides,
                dilation=dilation,
                padding=padding,
                pooling=pooling,
                pool_size=pair(4),
                pool_stride=pair(4),
            )
            check(model, 2)


@pytest.mark.parametrize(
    ("shape", "n_rows", "options"),
    [
        ((1, 1, 1), 1, {"filters": (1, 1)}),
        ((11, 13, 2), 3, {"filters": (3, 5), "strides": 2, "dilation": 2, "pooling": None}),
        ((3, 3, 128), 2, {"filters": (128, 129), "kernel_size": 2}),
        ((4, 3, 1), 521, {"filters": (2, 3), "dropout": 0.2, "random_shift": 1}),
        ((37, 41, 1), 3, {"filters": (17, 3), "head": "gap"}),
        ((2, 3, 2), 3, {"filters": (3, 4), "kernel_size": 7}),
        ((6, 5, 3), 9, {"filters": (5, 9), "mlpconv_layers": 2, "convs_per_stage": 2}),
        ((6, 7, 3), 19, {"filters": (5,), "random_shift": 9, "random_flip": True}),
        ((1, 1), 2, {"filters": (3,)}),
        ((67, 1), 5, {"filters": (9, 17), "kernel_size": 7, "random_shift": 3}),
        ((101, 3), 5, {"filters": (5, 4), "strides": 2, "dilation": 3, "padding": "valid"}),
        ((31, 17), 5, {"filters": (33, 4), "kernel_size": 4, "pool_size": 3, "pool_stride": 2}),
    ],
    ids=str,
)
def test_images_and_signals(shape, n_rows, options):
    check(random_model(shape, **options), n_rows)


@pytest.mark.parametrize("n_rows", [1, 2, 37, 600])
@pytest.mark.parametrize("weighted", [False, True])
def test_batch_norm(n_rows, weighted):
    model = random_model((3, 4, 2), 3, (17, 5), filters=(5,), batch_norm=True)
    check(model, n_rows, weighted=weighted)


def test_running_statistics_average_the_first_steps_and_then_decay():
    model = random_model((3, 4, 2), filters=(5,), batch_norm=True)
    examples = random_examples(model, 21, weighted=True)
    values, _ = oracle.forward(model, oracle.arrays_of(model), examples.X)
    batch = np.array(
        oracle.batch_statistics(values["convolution_0"], examples.weights.astype(float))[1:]
    )
    running = [model.views()[f"batch_norm_{name}"][0] for name in ("means", "variances")]
    with training_run(model, examples, harness.LOG_LOSS, batch_size=21, seed=0) as run:
        for step, momentum in [(50, 0.1), (3, 0.25), (0, 1)]:
            expected = running + momentum * (batch - running)
            run.full_gradient(step)
            np.testing.assert_allclose(running, expected, atol=1e-5)


def test_batch_variance_survives_a_large_mean():
    model = random_model((1,), 2, (1,), batch_norm=True)
    model.views()["coefs"][0][:], model.views()["intercepts"][0][:] = 1, 0
    examples = random_examples(model, random_rows(model, 200) + np.float32(1e5))
    with training_run(model, examples, harness.LOG_LOSS, batch_size=200, seed=0) as run:
        run.full_gradient(0)
    variance = model.views()["batch_norm_variances"][0][0]
    assert variance == pytest.approx(examples.X.astype(float).var(), rel=1e-4)


@pytest.mark.parametrize(
    ("inputs", "columns", "frequencies", "features"),
    [(1, (0,), 1, 1), (7, (1, 2, 6), 8, 3), (19, range(17), 5, 4), (131, range(2, 130), 3, 2)],
)
@pytest.mark.parametrize("hidden", [(), (9,)])
def test_periodic_embedding(inputs, columns, frequencies, features, hidden):
    sizes = {"embedded_columns": tuple(columns), "waves": (frequencies, features)}
    check(random_model((inputs,), 2, hidden, **sizes), 37)


@pytest.mark.parametrize(
    ("inputs", "columns", "bins"),
    [(1, (0,), 1), (7, (6, 1, 2), 48), (19, range(17), 5), (131, range(2, 130), 17)],
)
@pytest.mark.parametrize("hidden", [(), (9,)])
@pytest.mark.parametrize("gains", [False, True])
def test_piecewise_embedding(inputs, columns, bins, hidden, gains):
    front = {"embedded_columns": tuple(columns), "bins": bins, "input_gains": gains}
    check(random_model((inputs,), 2, hidden, **front), 37)


def test_piecewise_embedding_on_its_edges_far_outside_them_and_in_chunks(monkeypatch):
    edges = ((-1.0, 0.0, 0.5, 2.0), (0.5, 0.5), (0.5, 0.5 + 2**-20, 2.0))
    monkeypatch.setattr(harness, "random_edges", lambda *_: edges)
    model = random_model((3,), 2, (9,), embedded_columns=(0, 1, 2), bins=3)
    X = np.random.default_rng(0).choice(np.float32([-30, -1, 0, 0.5, 2, 30]), (1100, 3))
    harness.check_outputs(model, X, "embedding")
    check(model, X)


@pytest.mark.parametrize(("inputs", "n_rows"), [(1, 1), (16, 5), (37, 600)])
def test_gains(inputs, n_rows):
    check(random_model((inputs,), 2, (9,), input_gains=True), n_rows, weighted=True)


@pytest.mark.parametrize("kind", LossKind, ids=lambda kind: kind.name)
def test_loss(kind):
    for n_rows, outputs, smoothing in [(1, 1, 0.0), (17, 2, 0.1), (37, 17, 0.0), (5, 128, 0.2)]:
        model = random_model((4,), outputs, (18,))
        check(model, n_rows, Objective(kind, smoothing), weighted=True)


@pytest.mark.parametrize("kind", [x for x in LossKind if "SOFTMAX" not in x.name], ids=str)
def test_a_target_that_is_nan_is_left_out(kind):
    model, objective = random_model((4,), 5, (18,)), Objective(kind, 0.1)
    examples = random_examples(model, 37, objective, weighted=True)
    examples.targets[np.random.default_rng(0).random((37, 5)) < 0.4] = np.nan
    examples.targets[3] = examples.targets[:, 2] = np.nan
    harness.check_gradients(model, examples, objective)


@pytest.mark.parametrize("power", [1.1, 1.9, 2.5, 4.0])
def test_tweedie_s_power(power):
    check(random_model((4,), 3, (18,)), 37, Objective(LossKind.TWEEDIE, power=power))


@pytest.mark.parametrize("levels", [(0.9,), tuple(np.linspace(0.02, 0.9, 19))], ids=len)
def test_one_quantile_for_all_outputs_or_one_for_each(levels):
    check(random_model((4,), 19, (18,)), 37, Objective(LossKind.QUANTILE, levels=levels))


@pytest.mark.parametrize("kind", [LossKind.ABSOLUTE_ERROR, LossKind.QUANTILE], ids=str)
def test_an_exact_prediction_has_no_gradient(kind):
    model = random_model((4,), 2)
    model.views()["coefs"][0][:] = 0
    examples = random_examples(model, 5, Objective(kind))
    examples.targets[:] = model.views()["intercepts"][0]
    loss, gradient = harness.engine_gradient(model, examples, Objective(kind))
    assert loss == 0 and not gradient.any()


@pytest.mark.parametrize("kind", list(LossKind)[:4], ids=lambda kind: kind.name)
@pytest.mark.parametrize("n_networks", [1, 3])
def test_the_mean_loss_at_each_scale_of_the_logits(kind, n_networks):
    model, objective = random_model((4,), 5, (9,), n_networks=n_networks), Objective(kind, 0.1)
    examples = random_examples(model, 250, objective, weighted=True)
    rows, scales = np.arange(249, 0, -2), np.array([0.3, 1, 2.5, 1])
    outputs = [oracle.forward(x, oracle.arrays_of(x), examples.X)[0] for x in model.networks()]
    logits = np.mean([values["output"][:, 0, 0] for values in outputs], axis=0)
    losses = [oracle.loss_under(objective, x * logits, examples.targets)[0] for x in scales]
    with Team(2) as team:
        actual = LossMeter(model, replace(examples, rows=rows), objective, team).measure(scales)
    np.testing.assert_allclose(actual, (examples.weights * losses)[:, rows].mean(1), rtol=1e-5)


@pytest.mark.parametrize("kind", list(LossKind)[:4], ids=lambda kind: kind.name)
def test_classification_losses_do_not_overflow(kind):
    model = random_model((4,), 5)
    check(model, 1e4 * random_rows(model, 19), Objective(kind))


def test_a_subset_of_rows_in_any_order():
    model = random_model((6,), 3, (9,), "rrelu", batch_norm=True)
    examples = replace(random_examples(model, 40, weighted=True), rows=np.arange(38, 0, -3))
    harness.check_gradients(model, examples)

    logits = oracle.forward(model, oracle.arrays_of(model), examples.X)[0]["output"][:, 0, 0]
    losses = examples.weights * oracle.loss("SOFTMAX_LOG_LOSS", logits, examples.targets)[0]
    with training_run(model, examples, harness.LOG_LOSS, batch_size=5, seed=0) as run:
        (loss,) = LossMeter(model, examples, harness.LOG_LOSS, run.team).measure()
    assert loss == pytest.approx(losses[examples.rows].mean(), 1e-5)


@pytest.mark.parametrize("activation", ["relu", "maxout"])
def test_every_intermediate_output(activation):
    options = {"filters": (5, 3), "dropout": 0.5, "random_shift": 1}
    for batch_norm in (False, True):
        model = random_model((6, 5, 3), 2, (17, 7), activation, batch_norm=batch_norm, **options)
        harness.check_outputs(model, random_rows(model, 3), *model.graph.shapes)
