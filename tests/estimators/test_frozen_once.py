"""Frozen layers run once, where they would give the same in every epoch."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator

from skdnn import CNNClassifier, DNNClassifier
from skdnn._plan import frozen
from skdnn.layers import Activation, BatchNorm, Conv, Dense, GlobalPool, Residual

rng = np.random.default_rng(0)
IMAGES, TABLE, y = rng.normal(size=(60, 6, 7, 2)), rng.normal(size=(60, 4)), np.arange(60) % 3
SIGNALS = [rng.normal(size=(20 + i % 9, 2)) for i in range(60)]
UNIT = (Conv(4), BatchNorm(), Activation())
STILL = {"random_shift": 0, "random_flip": False, "random_zoom": 0.0}
CASES = {
    "images": (CNNClassifier, IMAGES, STILL, [*UNIT, Residual(UNIT * 2), *UNIT, GlobalPool()]),
    "signals": (CNNClassifier, SIGNALS, STILL, [*UNIT, *UNIT, GlobalPool()]),
    "table": (DNNClassifier, TABLE, {}, [Dense(6), Activation(), Dense(5), Activation()]),
}


@cache
def body_of(name):
    kind, X, params, layers = CASES[name]
    return FrozenEstimator(kind(layers=layers, max_iter=1, random_state=0, **params).fit(X, y))


def tune(name, fit_params=None, **more):
    kind, X, params, _ = CASES[name]
    model = kind(pretrained=body_of(name), max_iter=3, random_state=0, **params | more)
    return model.fit(X, y, **fit_params or {})


@pytest.fixture
def passes(monkeypatch):
    """The shape of each array of features that was computed in advance."""
    shapes, predict = [], frozen.predict

    def record(*args, **options):
        shapes.append((features := predict(*args, **options)).shape)
        return features

    monkeypatch.setattr(frozen, "predict", record)
    return shapes


@pytest.mark.parametrize(
    ("name", "params", "width"),
    [
        ("images", {"freeze": "all"}, 4),
        ("images", {"freeze": "all", "n_networks": 2, "early_stopping": True}, 4),
        ("images", {"freeze": 2}, 6 * 7 * 4),  # the residual block needs its input too
        ("images", {"freeze": 3, "early_stopping": True}, 6 * 7 * 4),
        ("signals", {"freeze": "all"}, 4),
        ("table", {"freeze": 1}, 6),
    ],
    ids=str,
)
def test_one_pass_trains_the_same_model(name, params, width, passes, monkeypatch):
    once = tune(name, **params)
    assert passes == [(60, width)]
    monkeypatch.setattr(frozen, "_find_cuts", lambda model: [])
    again, X = tune(name, **params), CASES[name][1]
    assert_allclose(once.loss_curve_, again.loss_curve_, rtol=1e-4)
    assert_allclose(once.predict_proba(X), again.predict_proba(X), atol=1e-4)


def test_a_validation_set_takes_one_pass_too(passes):
    tune("images", {"X_val": IMAGES[:9], "y_val": y[:9]}, freeze="all")
    assert passes == [(60, 4), (9, 4)]


def test_augmented_samples_go_through_in_every_epoch(passes):
    tune("images", freeze="all", random_shift=1)
    assert not passes


def test_features_that_outgrow_the_data_are_not_kept(passes, monkeypatch):
    monkeypatch.setattr(frozen, "MOST_KEPT_VALUES", 0)
    tune("images", freeze=1)
    assert not passes
