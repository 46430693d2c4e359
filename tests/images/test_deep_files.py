"""Pictures of more than eight bits keep their levels, because `fit` learns their range."""

import io
import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn.images import ImageLoader
from tests.images.files import deep_colour_png, deep_colour_tiff

Image = pytest.importorskip("PIL.Image")
pytestmark = pytest.mark.filterwarnings("error")

RAMP = np.arange(256).reshape(16, 16)


def encoded(values, format="TIFF"):
    Image.fromarray(values).save(file := io.BytesIO(), format)
    return file.getvalue()


def in_colour(write):
    return lambda values: write(np.dstack([values, values.T, values[::-1]]))


def reds(X, loader=None):
    return (loader or ImageLoader(16).fit(X)).transform(X)[..., 0]


@pytest.mark.parametrize(("black", "white"), [(0, 4095), (0, 1023), (0, 65535), (29_000, 31_000)])
@pytest.mark.parametrize(
    "store",
    [
        np.asarray,
        Image.fromarray,
        encoded,
        partial(encoded, format="PNG"),
        lambda values: encoded(values.astype(np.int32) - 1000),
        lambda values: encoded(values.astype(np.float32) / 1e7),
        lambda values: encoded(values.astype(np.float32) - 300),
        in_colour(np.asarray),
        in_colour(deep_colour_png),
        in_colour(deep_colour_tiff),
        in_colour(partial(deep_colour_tiff, compressed=True)),
        lambda values: deep_colour_png(np.dstack([*[values] * 3, np.full_like(values, 65535)])),
    ],
)
def test_all_the_levels_survive(store, black, white):
    values = np.rint(black + RAMP * ((white - black) / 255)).astype(np.uint16)
    assert_array_equal(reds([store(values)]), [RAMP])


def test_one_range_serves_all_pictures_later_ones_and_a_pickle():
    bright, dim = (RAMP * 15).astype(np.uint16), (RAMP * 4).astype(np.uint16)
    loader = pickle.loads(pickle.dumps(ImageLoader(16).fit([dim, bright, RAMP])))
    assert loader.ranges_ == {"integer": (0, 4095)}
    assert_allclose(reds([dim, RAMP], loader), [dim / 4095 * 255, RAMP], atol=0.5)
    with pytest.warns(UserWarning, match="outside the range that fit learned, from 0 to 4095"):
        assert reds([bright * 16], loader).max() == 255
    assert loader.fit([RAMP]).ranges_ == {}


def test_a_hot_or_a_dead_pixel_does_not_set_the_range():
    values = (20_000 + 8 * RAMP).astype(np.uint16)
    values[3, 3], values[9, 9] = 65535, 0
    (picture,) = reds([values])
    assert (picture[3, 3], picture[9, 9], len(np.unique(picture))) == (255, 0, 254)


@pytest.mark.parametrize(
    "value", [np.uint16(0), np.uint16(3000), np.int32(-5), np.float32(0.5), np.float32(-1e30)]
)
def test_a_blank_picture_has_a_range(value):
    loader = ImageLoader(16).fit(X := [encoded(np.full((16, 16), value))])
    ((black, white),) = loader.ranges_.values()
    assert black <= value <= white and np.ptp(reds(X, loader)) == 0


def test_what_cannot_be_scaled_is_named():
    with pytest.raises(ValueError, match=r"Image 0 of X .* run from 0 to 255.*Call fit"):
        ImageLoader(16).transform([encoded(RAMP.astype(np.float32))])
    with pytest.raises(ValueError, match=r"Image 0 of X .* NaN"):
        ImageLoader(16).fit([encoded(np.float32(RAMP * np.nan))])
