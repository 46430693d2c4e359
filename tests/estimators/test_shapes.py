"""How a CNN reads one sample."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skdnn import CNNClassifier, CNNRegressor
from tests.estimators.common import all_weights, data, outputs, plain, small

pytestmark = pytest.mark.filterwarnings("error")


def fit(shape, **params):
    return plain(CNNClassifier, max_iter=1, **params).fit(*data(n_rows=6, shape=shape))


@pytest.mark.parametrize(
    ("shape", "params", "read_as"),
    [
        ((30,), {}, (30, 1)),
        ((49,), {}, (49, 1)),
        ((64,), {"conv_dims": 1}, (64, 1)),
        ((64,), {"input_shape": (8, 8)}, (8, 8, 1)),
        ((48,), {"input_shape": [3, 4, 4]}, (4, 4, 3)),
        ((5, 9), {}, (5, 9, 1)),
        ((5, 20), {"conv_dims": 2}, (5, 20, 1)),
        ((20, 3), {"conv_dims": 1}, (20, 3)),
        ((3, 20), {"conv_dims": 1}, (20, 3)),
        ((6, 20), {"conv_dims": 1, "data_format": "channels_first"}, (20, 6)),
        ((20, 5), {}, (20, 5)),
        ((6, 20), {"conv_dims": 1}, (20, 6)),
        ((6, 20), {"data_format": "channels_last"}, (6, 20)),
        ((6, 7, 3), {}, (6, 7, 3)),
        ((4, 6, 7), {}, (6, 7, 4)),
        ((3, 6, 3), {}, (3, 6, 3)),
        ((6, 6, 6), {}, (6, 6, 6)),
        ((3, 6, 7), {"data_format": "channels_last"}, (3, 6, 7)),
        ((1, 1), {}, (1, 1, 1)),
    ],
)
def test_a_clear_shape_is_read_in_silence(shape, params, read_as):
    model = fit(shape, **params)
    assert (model.input_shape_, model.n_features_in_) == (read_as, shape[0])
    assert model.coefs_[0].shape == (*[3] * (len(read_as) - 1), read_as[-1], 4)


@pytest.mark.parametrize(
    ("shape", "params", "message", "read_as"),
    [
        ((64,), {}, r"input_shape=\(8, 8, 1\).*conv_dims=1", (64, 1)),
        ((192,), {}, r"input_shape=\(8, 8, 3\).*conv_dims=1", (192, 1)),
        ((5, 10), {}, "conv_dims=1", (5, 10, 1)),
        ((5, 8, 8), {}, "data_format=", (5, 8, 8)),
        ((20, 60), {"conv_dims": 1}, "data_format=", (20, 60)),
    ],
)
def test_a_doubtful_shape_gives_a_warning(shape, params, message, read_as):
    with pytest.warns(UserWarning, match=message):
        assert fit(shape, **params).input_shape_ == read_as


@pytest.mark.parametrize(
    ("shape", "params", "message"),
    [
        ((36,), {"input_shape": (5, 5)}, r"input_shape=\(5, 5\) holds 25"),
        ((36,), {"conv_dims": 2}, "conv_dims=2"),
        ((4, 4, 3), {"conv_dims": 1}, "conv_dims=1"),
        ((2, 2, 2, 2), {}, "one to three axes"),
        ((30,), {"kernel_size": (3, 3)}, "kernel_size"),
    ],
)
def test_an_impossible_reading_is_an_error(shape, params, message):
    with pytest.raises(ValueError, match=message):
        fit(shape, **params)


@pytest.mark.parametrize("kind", [CNNClassifier, CNNRegressor])
def test_every_layout_of_the_same_images_gives_the_same_model(kind):
    X, y = data(kind, shape=(6, 5, 3))
    first = X.transpose(0, 3, 1, 2).copy()
    expected = small(kind).fit(X, y)
    for held, shape in [
        (first, None),
        (X.reshape(60, -1), (6, 5, 3)),
        (pd.DataFrame(first.reshape(60, -1)), (3, 6, 5)),
    ]:
        model = small(kind, input_shape=shape).fit(held, y)
        assert_array_equal(all_weights(model), all_weights(expected))
        assert_array_equal(outputs(model, held), outputs(expected, X))


@pytest.mark.parametrize("shape", [(6, 7), (7, 6), (6, 6, 1), (6,)])
def test_prediction_checks_the_whole_shape(shape):
    with pytest.raises(ValueError, match=r"fitted on samples of shape \(6, 6\)"):
        fit((6, 6)).predict(data(shape=shape)[0])
