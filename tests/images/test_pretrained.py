"""`pretrained` and `freeze`, offline: on a narrow ResNet in timm's files, and on our own models."""

import pickle
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from skdnn import CNNClassifier, CNNRegressor, DNNClassifier, DNNRegressor
from tests.engine.oracle import Move, resample
from tests.export.networks import LABELS, VALUES, mixed_frame, samples, small
from tests.images import resnet
from tests.images.resnet import NAME, write_resnet

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("downloads")]

SHORT = {"max_iter": 2, "batch_size": 8, "random_state": 0}
# The second class is redder.
y = np.arange(24) % 2
PHOTOS = np.random.default_rng(0).integers(128, size=(24, 20, 18, 3), dtype=np.uint8)
PHOTOS[y == 1, ..., 0] += 127


@pytest.fixture
def folder(tmp_path):
    return write_resnet(tmp_path)


def tuned(pretrained, X=PHOTOS, **params):
    return CNNClassifier(pretrained=pretrained, **SHORT | {"image_size": 33} | params).fit(X, y)


@pytest.mark.parametrize("size", [None, 65])
@pytest.mark.parametrize("bottleneck", [False, True])
def test_a_frozen_body_gives_the_features_of_its_files(bottleneck, size, tmp_path):
    arrays = resnet.random_arrays(bottleneck)
    write_resnet(tmp_path, arrays, "resnet50" if bottleneck else "resnet18")
    found = tuned(tmp_path, freeze="all", image_size=size).transform(PHOTOS[:4])
    images = np.array([resample(x / 255, (size or 20, size or 18), Move()) for x in PHOTOS[:4]])
    expected = resnet.features(arrays, images)
    assert np.ptp(expected, axis=0).max() > 0.01
    assert_allclose(found, expected, atol=1e-5)


def test_integers_run_to_255_floats_to_1_and_grey_is_repeated(folder):
    grey = PHOTOS[:, :, :8, 0]
    colour = np.stack([grey] * 3, axis=-1)
    expected = tuned(folder, colour, freeze="all").transform(colour)
    for X in (grey, grey[:, None], grey / 255, grey.astype(np.int64)):
        assert_allclose(tuned(folder, X, freeze="all").transform(X), expected, atol=1e-5)
    fitted = tuned(folder)
    assert_allclose(fitted.transform(PHOTOS / 255), fitted.transform(PHOTOS), atol=1e-5)


def test_pixels_on_another_scale_are_named(folder):
    fitted = tuned(folder)
    for X in (PHOTOS.astype(np.float32), PHOTOS.astype(np.uint16) * 257):
        with pytest.raises(ValueError, match=f"floats from 0 to 1, but X holds {X.dtype} of up to"):
            tuned(folder, X)
        with pytest.raises(ValueError, match=f"X holds {X.dtype} of up to"):
            fitted.predict(X[:1])


def test_a_name_is_fetched_and_survives_clone_and_cross_validation(folder, downloads):
    estimator = CNNClassifier(pretrained=NAME, image_size=32, max_iter=30, random_state=0)
    estimator.set_params(learning_rate_init=0.02)
    assert cross_val_score(estimator, PHOTOS, y, cv=2).min() > 0.9
    assert downloads == [(NAME, "config.json"), (NAME, "model.safetensors")] * 2


def test_nothing_else_need_be_set_for_a_regressor(folder):
    fitted = CNNRegressor(pretrained=folder, random_state=0).fit(PHOTOS[:8], VALUES[:8])
    again = clone(fitted).set_params(**fitted.resolved_params_).fit(PHOTOS[:8], VALUES[:8])
    assert fitted.predict(PHOTOS).shape == VALUES.shape
    assert_array_equal(again.predict(PHOTOS), fitted.predict(PHOTOS))


def test_a_folder_that_is_named_like_a_model_is_not_fetched(tmp_path, downloads, monkeypatch):
    (tmp_path / NAME).mkdir(parents=True)
    write_resnet(tmp_path / NAME)
    monkeypatch.chdir(tmp_path)
    tuned(NAME)
    assert downloads == []


def test_a_pickle_needs_neither_the_files_nor_their_readers(folder, monkeypatch):
    fitted = tuned(NAME)
    saved = pickle.dumps(fitted)
    shutil.rmtree(folder)
    for name in ("huggingface_hub", "safetensors"):
        monkeypatch.setitem(sys.modules, name, None)
    loaded = pickle.loads(saved)
    assert_array_equal(loaded.predict_proba(PHOTOS), fitted.predict_proba(PHOTOS))
    for estimator in (loaded, fitted):
        estimator.partial_fit(PHOTOS, y).set_params(warm_start=True).fit(PHOTOS, y)
    assert_array_equal(loaded.predict_proba(PHOTOS), fitted.predict_proba(PHOTOS))
    with pytest.raises(ImportError, match="pip install huggingface_hub safetensors"):
        clone(loaded).fit(PHOTOS, y)


ROLES = ["coefs_", *(f"batch_norm_{x}_" for x in ("scales", "offsets", "means", "variances"))]


def unchanged(first, second, role):
    return [
        np.array_equal(*pair)
        for pair in zip(getattr(first, role), getattr(second, role), strict=True)
    ]


@pytest.mark.parametrize(
    "params",
    [
        {"solver": "adam", "weight_decay": 0.1, "alpha": 0.1},
        {"solver": "muon", "weight_decay": 0.1, "average_weights": True},
        {"solver": "sgd", "penalty": "l1", "alpha": 0.1},
        {"solver": "lbfgs", "alpha": 0.1, "tol": None},
    ],
    ids=lambda params: params["solver"],
)
@pytest.mark.parametrize("freeze", [0, 2, 7, "all"])
def test_frozen_layers_and_their_statistics_stay_as_they_are(freeze, params, folder):
    arrays = resnet.random_arrays()
    start = tuned(folder, freeze="all", max_iter=1)
    assert_array_equal(start.coefs_[0], arrays["conv1.weight"].transpose(2, 3, 1, 0))
    fitted, depth = tuned(folder, freeze=freeze, **params), len(start.coefs_) - 1
    expected = [freeze == "all" or i < freeze for i in range(depth)]
    for role in ROLES:
        assert unchanged(fitted, start, role)[:depth] == expected, role


def test_a_warm_start_can_thaw_and_freeze(folder):
    start = tuned(folder, freeze="all")
    fitted = tuned(folder, freeze="all").set_params(freeze=1, warm_start=True).fit(PHOTOS, y)
    assert unchanged(fitted, start, "coefs_")[:2] == [True, False]
    before = pickle.loads(pickle.dumps(fitted))
    fitted.set_params(freeze=3).partial_fit(PHOTOS, y)
    assert unchanged(fitted, before, "coefs_")[:4] == [True, True, True, False]


SOURCES = {
    "table": (small(DNNClassifier, batch_norm=True, dropout=0.2), samples(5), DNNRegressor),
    "default table": (DNNClassifier(**SHORT), mixed_frame(), DNNRegressor),
    "images": (small(CNNClassifier, image_size=6), samples(8, 8, 2), CNNRegressor),
    "channels first": (
        small(CNNClassifier, data_format="channels_first"),
        samples(6, 9),
        CNNRegressor,
    ),
    "default signals": (CNNClassifier(**SHORT), samples(30, 2), CNNRegressor),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_fitted_model_lends_its_body_and_its_scaling(name):
    source, X, kind = SOURCES[name]
    source = clone(source).fit(X, LABELS)
    features = source.transform(X)
    estimator = clone(kind(pretrained=FrozenEstimator(source), freeze="all", **SHORT))
    fitted = pickle.loads(pickle.dumps(estimator.fit(X[:12], VALUES[:12])))
    assert_allclose(fitted.transform(X), features, atol=1e-6)
    assert fitted.predict(X).shape == VALUES.shape
    assert np.isfinite(cross_val_score(estimator, X, VALUES, cv=2, error_score="raise")).all()

    thawed = estimator.set_params(freeze=0).fit(X, VALUES)
    assert not np.allclose(thawed.transform(X), features, atol=1e-4)
    assert_array_equal(source.transform(X), features)


def test_a_body_that_pools_globally_takes_other_sizes_and_a_flat_one_does_not():
    X, larger = samples(8, 8, 2), samples(12, 12, 2)
    pooled, flat = (
        FrozenEstimator(small(CNNClassifier, head=head).fit(X, LABELS)) for head in ("gap", "fc")
    )
    assert tuned(pooled, larger, image_size="auto").input_shape_ == (12, 12, 2)
    assert tuned(flat, larger, image_size=8).input_shape_ == (12, 12, 2)
    with pytest.raises(ValueError, match="Resize them, with image_size"):
        tuned(flat, larger, image_size="auto")


def test_a_table_must_have_the_body_s_columns():
    X = pd.DataFrame(samples(3), columns=["a", "b", "c"])
    estimator = DNNClassifier(pretrained=FrozenEstimator(small(DNNClassifier).fit(X, LABELS)))
    with pytest.raises(ValueError, match="feature names"):
        estimator.fit(X[["b", "a", "c"]], y)


def assert_short_error(kind, message, *given, **params):
    with pytest.raises(kind, match=message) as caught:
        tuned(*given, **params)
    assert len(str(caught.value)) < 400 and "\n" not in str(caught.value)


def test_what_is_no_body():
    table, images = small(DNNClassifier).fit(samples(3), y), small(CNNClassifier).fit(PHOTOS, y)
    for pretrained in (images, FrozenEstimator(table), FrozenEstimator(Ridge())):
        assert_short_error(ValueError, "must be a FrozenEstimator.* fitted CNN", pretrained)
    assert_short_error(NotFittedError, "not fitted", FrozenEstimator(CNNClassifier()))
    with pytest.raises(ValueError, match="which a DNN cannot use"):
        DNNClassifier(pretrained=NAME).fit(samples(3), y)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"filters": (8, 16)}, r"filters=\(8, 16\) conflicts with pretrained"),
        ({"activation": "tanh"}, "activation='tanh' conflicts"),
        ({"scaling": None}, "scaling=None conflicts"),
        ({"freeze": 15}, "freeze=15, but the body has 14"),
        ({"X": PHOTOS[..., :2]}, "takes images of 3 channel"),
        ({"X": PHOTOS[:, 0], "conv_dims": 1}, "takes images of 3 channel"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_setting_that_conflicts_with_the_body(params, message, folder):
    assert_short_error(ValueError, message, folder, **params)


def test_freezing_needs_trained_weights():
    assert_short_error(ValueError, "random first weights", None, freeze=1)
