"""Pixels or validation targets in another unit than training's are an error."""

import pickle

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, StandardScaler

from skdnn import CNNClassifier, DNNRegressor
from tests.estimators.common import small

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
PHOTOS = RNG.integers(256, size=(12, 8, 8, 3), dtype=np.uint8)
UNITS = {
    "bytes": lambda x: x,
    "fractions": lambda x: (x / 255).astype(np.float32),
    "standardised": lambda x: (x / 255 - 0.45) / 0.22,
    "about zero": lambda x: x / 127.5 - 1,
    "bytes as floats": lambda x: x.astype(float),
    "resampled bytes": lambda x: x * 0.99,
    "16 bits": lambda x: x.astype(np.uint16) * 257,
}
y = np.arange(12) % 2


def fitted(X):
    return pickle.loads(pickle.dumps(small(CNNClassifier, max_iter=1).fit(X, y)))


@pytest.mark.parametrize(
    ("then", "now"),
    [
        *(("bytes", x) for x in ("fractions", "standardised", "about zero", "16 bits")),
        *((x, "bytes") for x in ("fractions", "standardised", "about zero", "16 bits")),
        *((x, "fractions") for x in ("bytes as floats", "resampled bytes", "16 bits")),
        ("fractions", "bytes as floats"),
        ("fractions", "resampled bytes"),
    ],
)
def test_pixels_in_another_unit_are_refused(then, now):
    model, X = fitted(UNITS[then](PHOTOS)), UNITS[now](PHOTOS)
    for call in (model.predict, model.transform, lambda X: model.partial_fit(X, y[: len(X)])):
        for images in (X, X[:1]):
            with pytest.raises(ValueError, match=r"^X is on another scale"):
                call(images)
    with pytest.raises(ValueError, match=r"^X_val is on another scale"):
        model.fit(UNITS[then](PHOTOS), y, X_val=X, y_val=y)


@pytest.mark.parametrize(
    "images",
    [PHOTOS[..., 0] * (PHOTOS[..., 1] < 20), PHOTOS // 128 * 255, PHOTOS // 16],
    ids=["strokes", "masks", "dim"],
)
def test_so_are_those_of_plain_images(images):
    scaled = (images - images.mean()) / images.std()
    for then, now in [
        (images, images / 255),
        (images / images.max(), images),
        (scaled, images * 1.0),
    ]:
        with pytest.raises(ValueError, match="another scale"):
            fitted(then).predict(now[:1])


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("training", [PHOTOS, PHOTOS // 12], ids=["ordinary", "dark"])
def test_any_light_is_honest(unit, training):
    model = fitted(UNITS[unit](training))
    dark = [PHOTOS // divisor for divisor in (4, 16, 64, 128) if unit != "resampled bytes"]
    for images in (*dark, 0 * PHOTOS, 255 - PHOTOS // 64, 255 + 0 * PHOTOS):
        assert model.predict(UNITS[unit](images[:1])).shape == (1,)


def test_a_stream_may_begin_at_night():
    model = small(CNNClassifier).partial_fit(PHOTOS // 100, y, classes=[0, 1])
    assert model.partial_fit(PHOTOS, y).t_ == 24


def test_measurements_of_any_size_are_honest():
    fields = RNG.random((12, 8, 8)) * np.logspace(-2, 2, 12)[:, None, None]
    model = fitted(fields)
    assert all(model.predict([field]).shape == (1,) for field in (*fields, 9 * fields[-1]))


X = RNG.normal(size=(200, 3))


@pytest.mark.parametrize(
    ("transform", "y"),
    [
        ({"transformer": StandardScaler()}, 2e5 + 5e4 * X[:, 0]),
        ({"transformer": StandardScaler()}, 5 + X[:, 0]),
        ({"transformer": StandardScaler()}, 20 * X[:, 0]),
        ({"transformer": StandardScaler()}, 1e-3 * X[:, 0]),
        ({"transformer": MinMaxScaler()}, 3 + X[:, 0]),
        ({"transformer": PowerTransformer()}, np.exp(2 + X[:, 0])),
        ({"func": np.log, "inverse_func": np.exp}, np.exp(4 + X[:, 0])),
    ],
)
def test_untransformed_validation_targets_are_refused(transform, y):
    model = TransformedTargetRegressor(small(DNNRegressor), **transform)
    with pytest.raises(ValueError, match=r"y_val is on another scale.*TransformedTargetRegressor"):
        model.fit(X[:150], y[:150], X_val=X[150:], y_val=y[150:])


@pytest.mark.filterwarnings("ignore:X_val seems")
@pytest.mark.parametrize("standardises", [False, True])
@pytest.mark.parametrize("n_rows", [1, 8, 100])
def test_a_target_may_grow_with_time_or_have_a_long_tail(standardises, n_rows):
    features = np.c_[X, np.arange(200)]
    for y in (np.arange(200.0), 1.02 ** np.arange(200), np.exp(2 * X[:, 0]), 1.0 * (X[:, 0] > 1.5)):
        y = (y - y[:100].mean()) / y[:100].std() if standardises else y
        validation = {"X_val": features[-n_rows:], "y_val": y[-n_rows:]}
        model = small(DNNRegressor, max_iter=1).fit(features[:100], y[:100], **validation)
        assert len(model.validation_scores_) == 1
