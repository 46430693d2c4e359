"""Each fast path is really chosen, and matches the oracle."""

import numpy as np
import pytest

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.layers import sweep
from skdnn._plan.prediction import build_predictor, predict
from skdnn._plan.training import Objective
from tests.engine import harness
from tests.engine.harness import check, random_examples, random_model
from tests.engine.noise import planned_layers

pytestmark = pytest.mark.usefixtures("instruction_set")


def plan_of(model):
    return [type(layer).__name__ for layer in planned_layers(model)]


@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize("kernel", [(3, 3), (4, 4), (5, 5), (2, 3)], ids=str)
def test_winograd_on_images(kernel, padding):
    # Four widths leave every remainder of a tile.
    for width in range(27, 31):
        options = {"kernel_size": kernel, "padding": padding, "pooling": None}
        model = random_model((9, width, 1), filters=(33, 35 if kernel == (2, 3) else 19), **options)
        assert "WinogradConvolution" in plan_of(model)
        check(model, 2)


@pytest.mark.parametrize("padding", ["same", "valid"])
@pytest.mark.parametrize("kernel", [3, 4, 5])
def test_winograd_in_squares(kernel, padding):
    # These leave every remainder of a square, down and across.
    for sides in [(19, 22), (20, 21), (21, 20), (22, 19)]:
        options = {"kernel_size": kernel, "padding": padding, "pooling": None, "head": "gap"}
        model = random_model((*sides, 1), filters=(33, 35), **options)
        assert "SquareWinogradConvolution" in plan_of(model)
        check(model, 3)


@pytest.mark.parametrize(("sides", "n_rows"), [((38, 35), 2), ((12, 11), 19)])
def test_squares_go_through_in_groups_and_channels_in_pieces(sides, n_rows):
    model = random_model((*sides, 1), filters=(67, 131), pooling=None, head="gap")
    assert "SquareWinogradConvolution" in plan_of(model)
    check(model, n_rows)


@pytest.mark.parametrize("width", [3, 4, 5])
def test_winograd_on_signals(width):
    model = random_model((131, 2), filters=(128, 67), kernel_size=width, head="gap")
    assert "WinogradConvolution" in plan_of(model)
    check(model, 5)


@pytest.mark.parametrize(
    "options",
    [{"activation": "relu"}, {"activation": "sigmoid"}, {"batch_norm": True, "pooling": "l2"}],
    ids=str,
)
@pytest.mark.parametrize(
    ("filters", "layer"), [(21, "WinogradConvolution"), (37, "SquareWinogradConvolution")]
)
def test_winograd_in_a_stack_with_many_rows(options, filters, layer):
    model = random_model((4, 16, 3), filters=(filters,), convs_per_stage=3, **options)
    assert plan_of(model).count(layer) == 2
    check(model, 37, weighted=True)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((4, 7, 2), {"kernel_size": 7}),
        ((2, 9, 3), {"kernel_size": (6, 2)}),
        ((5, 29, 1), {"kernel_size": (7, 2), "strides": 2}),
        ((3, 7, 2), {"kernel_size": (4, 2), "dilation": 3}),
        ((3, 28, 1), {"kernel_size": (7, 3), "filters": (33, 35)}),  # Winograd's, on each point
    ],
    ids=str,
)
def test_kernel_rows_on_the_border_are_skipped(monkeypatch, shape, options):
    model = random_model(shape, pooling=None, **{"filters": (17, 5)} | options)
    check(model, 67)
    examples = random_examples(model, 67)

    def results():
        outputs = predict(model, examples.X, np.float32, None)
        return outputs, harness.engine_gradient(model, examples)[1]

    outputs, gradient = results()
    monkeypatch.setattr(sweep, "LEAST_SKIPPED_SHARE", 1)
    plain_outputs, plain_gradient = results()
    # The path depends on the number of rows, which must not change a prediction.
    assert np.array_equal(outputs, plain_outputs)
    assert not np.array_equal(gradient, plain_gradient), "The sums should run in another order."


@pytest.mark.parametrize("options", [{}, {"strides": 2}, {"batch_norm": True}], ids=str)
def test_a_heavy_convolution_sums_its_gradient_in_the_update(options):
    model = random_model((3, 5, 2), filters=(83, 91), pooling=None, head="gap", **options)
    convolutions = [x for x in planned_layers(model) if type(x).__name__ == "Convolution"]
    assert [x.sums_late for x in convolutions] == [False, True]
    examples = random_examples(model, 19, weighted=True)
    harness.check_gradients(model, examples)
    alone, shared = (harness.engine_gradient(model, examples, n_threads=n)[1] for n in (1, 3))
    np.testing.assert_array_equal(alone, shared)


@pytest.mark.parametrize(
    ("filters", "layer"),
    [(5, "Convolution"), (21, "WinogradConvolution"), (37, "SquareWinogradConvolution")],
)
def test_prediction_folds_batch_normalisation_into_the_weights(filters, layer):
    model = random_model((4, 16, 3), filters=(filters,), convs_per_stage=2, batch_norm=True)
    plan = [type(x).__name__ for x in build_predictor(model, 1, False).network.layers]
    assert layer in plan and "BatchNorm" not in plan
    X, weights = harness.random_rows(model, 3), model.buffer.copy()
    harness.check_outputs(model, X, *model.graph.shapes)
    np.testing.assert_array_equal(model.buffer, weights)
    model.buffer *= 1.1  # a predictor that is used again must see the new weights
    harness.check_outputs(model, X)


def test_a_first_layer_with_many_channels():
    check(random_model((8, 16, 35), filters=(37,), random_shift=1), 3)


@pytest.mark.parametrize("dropout", [0.0, 0.4])
def test_relu_rides_on_the_products(dropout):
    model = random_model((263,), 2, (271, 17, 33), "relu", dropout=dropout)
    assert "Activation" not in plan_of(model)
    check(model, 29)


@pytest.mark.parametrize("activation", ["relu", "leaky_relu", "sigmoid", "tanh", "elu", "selu"])
def test_a_rising_activation_follows_max_pooling(activation):
    model = random_model((7, 9, 2), 3, (), activation, filters=(17,), pool_size=3, pool_stride=2)
    plan = plan_of(model)
    assert "Activation" not in plan[: plan.index("Pooling")]
    check(model, 5)


def test_a_leaky_relu_that_falls_stays_before_pooling():
    check(random_model((7, 9, 2), 3, (), "leaky_relu", filters=(5,), negative_slope=-2.0), 5)


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("width", [33, 128, 263])
@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
def test_narrow_output_layer(outputs, width, activation):
    model = random_model((5,), outputs, (width,), activation)
    assert plan_of(model)[-1] == "NarrowDense"
    for n_rows in (1, 7, 270):
        check(model, n_rows, Objective(LossKind.LOGISTIC_LOG_LOSS))


@pytest.mark.parametrize(
    ("shape", "n_rows", "hidden", "options"),
    [
        ((17,), 17, (17,), {}),
        ((17,), 19, (33, 47), {"activation": "sigmoid"}),
        ((263,), 53, (300, 128), {"dropout": 0.2}),
        ((31,), 531, (49, 15), {"batch_norm": True}),
        ((20,), 400, (64, 50), {"activation": "relu"}),
        ((5, 7, 3), 5, (9,), {"filters": (32, 17, 32), "kernel_size": 2, "pooling": None}),
        ((5, 7, 32), 5, (), {"filters": (48, 32), "strides": 2, "pooling": None}),
        ((3, 7, 32), 37, (), {"filters": (32, 17), "kernel_size": 7, "pooling": None}),
        ((2, 48, 1), 5, (), {"filters": (48, 64), "pooling": None}),
        ((2, 48, 1), 5, (), {"filters": (35, 32), "pooling": None}),
    ],
    ids=str,
)
@pytest.mark.usefixtures("with_bfloat16")
def test_bfloat16(shape, n_rows, hidden, options):
    model = random_model(shape, 11, hidden, **options)
    examples = random_examples(model, n_rows)
    # Products keep eight bits. They also take some inputs of a ReLU across zero.
    tolerance = 0.1 if options.get("activation") == "relu" else 0.02
    harness.check_gradients(model, examples, tolerance=tolerance, bfloat16=True)
    rounded = harness.engine_gradient(model, examples, bfloat16=True)[1]
    assert not np.array_equal(rounded, harness.engine_gradient(model, examples)[1])


@pytest.mark.parametrize(
    ("shape", "n_rows", "hidden", "options"),
    [
        ((16,), 40, (64,), {}),
        ((64,), 40, (16,), {}),
        ((64,), 16, (64,), {}),
        ((5, 7, 16), 40, (), {"filters": (32, 16), "kernel_size": 2, "pooling": None}),
    ],
    ids=str,
)
@pytest.mark.usefixtures("with_bfloat16")
def test_thin_products_stay_in_float32(shape, n_rows, hidden, options):
    model = random_model(shape, 11, hidden, **options)
    examples = random_examples(model, n_rows)
    asked = harness.engine_gradient(model, examples, bfloat16=True)[1]
    np.testing.assert_array_equal(asked, harness.engine_gradient(model, examples)[1])


def mostly_inactive(model):
    """Processors differ in how many zeros they need before they skip them."""
    for biases in model.views()["intercepts"][:-1]:
        biases -= 0.7
    return model


@pytest.mark.parametrize("sizes", [(64, 128), (257, 150, 131), (530, 300)], ids=str)
@pytest.mark.parametrize("n_rows", [1, 37, 300])
def test_skipping_the_zeros_of_dense_layers(sizes, n_rows):
    check(mostly_inactive(random_model((270,), hidden=sizes, activation="relu")), n_rows)


@pytest.mark.parametrize("options", [{"strides": 2}, {"kernel_size": 1}, {}], ids=str)
def test_skipping_the_zeros_of_convolutions(options):
    model = random_model((8, 16, 1), filters=(128, 144), activation="relu", **options)
    check(mostly_inactive(model), 3)


def test_skipping_zeros_changes_no_bit():
    # A product is judged by a few of its rows, so the company decides which kernel a row gets.
    model = random_model((150,), hidden=(200,), activation="relu")
    rng = np.random.default_rng(0)
    full = rng.normal(size=(40, 150)).astype(np.float32)
    thin = full * (rng.random(full.shape) < 0.2)
    among_full = predict(model, np.vstack([thin[:1], full]), np.float32, 1)
    np.testing.assert_array_equal(among_full[0], predict(model, thin, np.float32, 1)[0])
