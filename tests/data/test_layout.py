"""Which samples of two axes are signals with channels, and which are grey images."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skdnn import CNNClassifier

pytestmark = pytest.mark.filterwarnings("error")

either_format = pytest.mark.parametrize("data_format", ["auto", "channels_last"])


def fit(shape, dtype=float, **params):
    X = np.random.default_rng(0).integers(256, size=(4, *shape)).astype(dtype)
    return CNNClassifier(2, head="gap", max_iter=1, random_state=0, **params).fit(X, [0, 1, 0, 1])


@either_format
@pytest.mark.parametrize("shape", [(9, 8), (8, 15), (62, 47), (16, 32), (96, 32)], ids=str)
def test_an_oblong_sample_is_an_image(shape, data_format):
    assert fit(shape, data_format=data_format).input_shape_ == (*shape, 1)


@pytest.mark.parametrize(
    "shape", [(50, 3), (30, 6), (128, 9), (30, 15), (6, 100), (12, 30)], ids=str
)
def test_a_narrow_one_is_a_signal_along_its_longer_axis(shape):
    model = fit(shape)
    assert model.input_shape_ == (max(shape), min(shape))
    for name in ("conv_dims", "data_format"):
        again = fit(shape, **{name: model.resolved_params_[name]})
        assert_array_equal(again.coefs_[0], model.coefs_[0])


@either_format
@pytest.mark.parametrize(("shape", "dtype"), [((128, 32), float), ((12, 30), np.uint8)], ids=str)
def test_a_doubtful_one_is_an_image_with_a_warning(shape, dtype, data_format):
    with pytest.warns(UserWarning, match="read as grey images.*conv_dims=1"):
        assert fit(shape, dtype, data_format=data_format).input_shape_ == (*shape, 1)
