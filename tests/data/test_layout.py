"""Samples of two axes draw a warning only if they look like signals with channels."""

import numpy as np
import pytest

from skdnn import CNNClassifier

either_format = pytest.mark.parametrize("data_format", ["auto", "channels_last"])


def read(shape, data_format):
    X = np.random.default_rng(0).normal(size=(4, *shape))
    network = CNNClassifier(2, head="gap", data_format=data_format, max_iter=1)
    return network.fit(X, [0, 1, 0, 1]).input_shape_


@pytest.mark.filterwarnings("error")
@either_format
@pytest.mark.parametrize("shape", [(9, 8), (8, 15), (62, 47), (16, 32), (96, 32)], ids=str)
def test_an_oblong_image_is_read_in_silence(shape, data_format):
    assert read(shape, data_format) == (*shape, 1)


@either_format
@pytest.mark.parametrize("shape", [(50, 3), (30, 15), (12, 30), (128, 32)], ids=str)
def test_a_narrow_one_may_be_a_signal(shape, data_format):
    with pytest.warns(UserWarning, match="read as grey images.*conv_dims=1"):
        assert read(shape, data_format) == (*shape, 1)
