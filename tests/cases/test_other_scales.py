"""Data on another scale than training's brings a warning, and an honest batch brings none."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.preprocessing import minmax_scale, scale

from skdnn import CNNClassifier, DNNClassifier
from tests.cases.common import friedman, network, silently
from tests.estimators.common import small

RNG = np.random.default_rng(0)
PHOTOS = RNG.integers(256, size=(64, 8, 8, 3), dtype=np.uint8)
STROKES = PHOTOS[..., 0] * (RNG.random((64, 8, 8)) < 0.1)  # mostly black
SIZES = RNG.normal(size=(2000, 1))
HONEST = {
    "one uniform column": RNG.uniform(0, 100, (2000, 1)),
    "one skewed column": np.exp(3 * SIZES),
    "skewed columns that rise together": np.exp(2.5 * SIZES + RNG.normal(0, 0.2, (2000, 5))),
    "centred columns that rise together": SIZES + RNG.normal(0, 0.01, (2000, 5)),
    "counts": RNG.poisson(np.exp(2 * SIZES), (2000, 5)),
    "mostly zero": RNG.lognormal(size=(2000, 5)) * (SIZES > 0.5),
    "breast cancer": load_breast_cancer().data,
    "wine": load_wine().data,
    "digits": load_digits().data / 16,
    "photos in any light": (RNG.random((400, 6, 6, 3)) * RNG.random((400, 1, 1, 1)) ** 3),
    "signals of any loudness": RNG.normal(size=(400, 20, 1)) * np.exp(2 * SIZES[:400, None]),
}


def fitted(X, **validation):
    kind, params = (DNNClassifier, {}) if X.ndim == 2 else (CNNClassifier, {"filters": 1})
    params |= {"conv_dims": 1} if X.shape[2:] == (1,) else {}
    return small(kind, max_iter=1, **params).fit(X, np.arange(len(X)) % 2, **validation)


def warns(name="X"):
    return pytest.warns(UserWarning, match=f"^{name} seems to be on another scale")


@pytest.mark.parametrize("images", [PHOTOS, STROKES], ids=["photos", "strokes"])
def test_a_table_of_pixels_that_are_divided_in_only_one_place(images):
    rows = images.reshape(64, -1)
    for then, now in [(rows, rows / 255), (rows / 255, rows)]:
        with warns():
            fitted(then).predict(now)


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_a_table_that_is_standardised_only_for_prediction(load):
    with warns():
        fitted(load().data).predict_proba(scale(load().data))


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_table_in_another_unit_even_after_saving(factor):
    X, y = friedman(100)
    model = pickle.loads(pickle.dumps(network(DNNClassifier, max_iter=1).fit(X, y > 14)))
    with warns():
        model.predict(X * factor)
    with warns():
        model.partial_fit(X * factor, y > 14)


@pytest.mark.parametrize("scaler", [scale, minmax_scale])
def test_raw_validation_rows_beside_scaled_training_rows(scaler):
    X, y = load_wine(return_X_y=True)
    with warns("X_val"):
        network(DNNClassifier, max_iter=1).fit(scaler(X), y, X_val=X[::3], y_val=y[::3])


def test_validation_rows_that_are_only_a_little_off():
    X, _ = friedman(200)
    with warns("X_val"):
        fitted(scale(X), X_val=X, y_val=np.arange(200) % 2)


@silently
@pytest.mark.parametrize("name", HONEST)
def test_sorted_batches_of_new_rows_bring_no_alarm(name):
    model, X = fitted(HONEST[name][::4]), HONEST[name]
    flat = X.reshape(len(X), -1)
    for key in (flat[:, 0], abs(flat).max(axis=1)):
        for batch in np.array_split(X[key.argsort()], len(X) // 20):
            model.predict(batch)


@silently
@pytest.mark.parametrize("name", HONEST)
def test_rows_that_are_nearly_the_same_bring_no_alarm(name):
    X, rng = HONEST[name], np.random.default_rng(0)
    model, order = fitted(X), abs(X).reshape(len(X), -1).max(axis=1).argsort()
    for row in X[order[[0, len(X) // 2, -1]]]:
        model.predict(row * rng.normal(1, 1e-4, (32, *row.shape)))


@silently
@pytest.mark.parametrize("name", HONEST)
def test_a_small_fair_validation_set_brings_no_alarm(name):
    X = np.random.default_rng(0).permutation(HONEST[name])
    for rows in X[:96].reshape(6, 16, *X.shape[1:]):
        fitted(X[96:196], X_val=rows, y_val=np.arange(16) % 2)


@silently
@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_digits])
def test_one_class_brings_no_alarm(load):
    X, y = load(return_X_y=True)
    model = fitted(X)
    for label in np.unique(y):
        model.predict(X[y == label])


@silently
@pytest.mark.parametrize("unit", [1, 255])
def test_dark_images_bring_no_alarm(unit):
    model = fitted(PHOTOS / unit)
    for divisor in (16, 64, 128, 256.0):
        model.predict(PHOTOS // divisor / unit)
