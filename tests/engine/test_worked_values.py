"""Small cases whose answers are known without the oracle."""

import numpy as np
import pytest

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.predictor import Link
from skdnn._plan.prediction import predict
from skdnn._plan.training import Examples, Objective
from tests.engine.harness import engine_gradient, random_model

pytestmark = pytest.mark.usefixtures("instruction_set")
SQUARED_ERROR = Objective(LossKind.SQUARED_ERROR)


def assign(model, *coefs):
    for view, values in zip(model.views()["coefs"], coefs, strict=True):
        view[...] = values
    for view in model.views()["intercepts"]:
        view[...] = 0
    return model


def gradients_for(model, X, incoming):
    """The arrays' gradients for one row, when that of the one output is `incoming`."""
    targets = predict(model, X, np.float32, 1) - np.float32(incoming)
    examples = Examples(X, targets, None, np.arange(1))
    return model.views(engine_gradient(model, examples, SQUARED_ERROR)[1])


@pytest.mark.parametrize(
    ("pooling", "window", "pooled", "shares"),
    [
        ("max", (1, 2, 3, 2), 3, (0, 0, 1, 0)),
        ("max", (1, 3, 3, 3), 3, (0, 1, 0, 0)),
        ("average", (1, 2, 3, 2), 2, (0.25,) * 4),
        ("sum", (1, 2, 3, 2), 8, (1,) * 4),
        ("l2", (1, 2, 3, 2), 18**0.5, np.array((1, 2, 3, 2)) / 18**0.5),
        ("l2", (0, 0, 0, 0), 0, (0,) * 4),
    ],
)
def test_pooling_one_window(pooling, window, pooled, shares):
    # Pixel i is one in channel i alone, so the kernel is the window and gets its gradient.
    model = random_model((2, 2, 4), 1, (), "identity", filters=(1,), kernel_size=1, pooling=pooling)
    assign(model, np.reshape(window, (4, 1)), 1)
    X = np.eye(4).reshape(1, 2, 2, 4)
    assert predict(model, X, np.float64, 1).item() == pytest.approx(pooled)
    gradient = gradients_for(model, X, 5)["coefs"][0].ravel()
    assert gradient == pytest.approx(5 * np.array(shares))


def test_pooling_halves_a_map():
    model = random_model((32, 32, 1), filters=(1,))
    assert predict(model, np.ones((1, 32, 32, 1)), np.float32, 1, target="pooling_0").shape == (
        1,
        16 * 16,
    )


@pytest.mark.parametrize(
    ("link", "logits", "expected"),
    [
        (Link.SOFTMAX, (4, 1, -2), (0.950, 0.047, 0.002)),
        (Link.SOFTMAX, (1e4, -1e4, 1e4), (0.5, 0, 0.5)),
        (Link.LOGISTIC, (0, np.log(3), -1e4), (0.5, 0.75, 0)),
        (Link.TWO_CLASSES, (np.log(3),), (0.25, 0.75)),
    ],
)
def test_probabilities(link, logits, expected):
    model = assign(random_model((1,), len(logits)), logits)
    probabilities = predict(model, np.ones((1, 1)), np.float64, 1, link=link)
    assert probabilities[0] == pytest.approx(expected, abs=5e-4)


def test_the_sigmoid_is_steepest_at_zero_with_a_quarter():
    model = assign(random_model((1,), 1, (1,), "sigmoid"), 1, 1)
    assert gradients_for(model, np.zeros((1, 1)), 1)["intercepts"][0] == pytest.approx(0.25)


def test_a_convolution_is_a_cross_correlation_with_the_odd_zero_at_the_end():
    model = random_model((3, 1), 1, filters=(1,), kernel_size=2, pooling=None)
    assign(model, [[[1]], [[10]]], 1)
    X = np.array([[[1], [2], [3]]])
    assert predict(model, X, np.float32, 1, target="convolution_0").tolist() == [[21, 32, 3]]


def drawn_factors(activation, value, **options):
    """What training multiplies by, in each of many units that all get `value`."""
    model = assign(random_model((1,), 1, (20_000,), activation, **options), value, 0)
    return model, gradients_for(model, np.ones((1, 1)), 1)["coefs"][1].ravel() / value


def test_dropout_scales_survivors_up_in_training_alone():
    model, factors = drawn_factors("identity", 2, dropout=0.2)
    assert set(factors) == {0, 1.25}
    assert np.mean(factors == 0) == pytest.approx(0.2, abs=0.01)
    assert abs(np.corrcoef(factors[1:], factors[:-1])[0, 1]) < 0.03
    assert (predict(model, np.ones((1, 1)), np.float32, 1, target="dropout_0") == 2).all()


def test_rrelu_draws_uniform_slopes_and_predicts_with_their_mean():
    model, slopes = drawn_factors("rrelu", -1, rrelu_bounds=(0.25, 0.75))
    assert np.sort(slopes) == pytest.approx(np.linspace(0.25, 0.75, len(slopes)), abs=0.01)
    assert (predict(model, np.ones((1, 1)), np.float32, 1, target="activation_0") == -0.5).all()
