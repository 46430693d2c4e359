"""`ImageFeatures`, offline, on tiny models that the tests write."""

import io
import pickle
import pickletools
import shutil
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skdnn import DNNClassifier
from skdnn._backbones import dinov2 as family
from skdnn.images import ImageFeatures, ImageLoader, _features
from tests.engine.harness import using
from tests.images import dinov2, resnet
from tests.images.dinov2 import NAME, WIDTH, write_dinov2
from tests.images.resnet import write_resnet

Image = pytest.importorskip("PIL.Image")
pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("downloads")]

# The second class is redder.
y = np.arange(20) % 2
PHOTOS = np.random.default_rng(0).integers(128, size=(20, 11, 14, 3), dtype=np.uint8)
PHOTOS[y == 1, ..., 0] += 127


@pytest.fixture
def folder(tmp_path):
    return write_dinov2(tmp_path)


@pytest.fixture(params=[write_dinov2, write_resnet])
def fitted(request, tmp_path):
    return ImageFeatures(request.param(tmp_path), 16).fit(PHOTOS)


@pytest.fixture
def paths(tmp_path):
    for number, photo in enumerate(PHOTOS):
        Image.fromarray(photo).save(tmp_path / f"{number}.png")
    return [str(tmp_path / f"{number}.png") for number in range(len(PHOTOS))]


@pytest.mark.parametrize(
    ("size", "seen"), [(20, (20, 20)), (1, (4, 4)), (13, (12, 12)), ((8, 31), (8, 32))]
)
def test_dinov2_gives_the_features_of_its_files(size, seen, folder, instruction_set):
    transformer = ImageFeatures(folder, size)
    found = transformer.fit_transform(PHOTOS)
    assert (transformer.size_, found.dtype) == (seen, np.float32)
    expected = dinov2.features(dinov2.random_arrays(), ImageLoader(seen).transform(PHOTOS))
    assert_allclose(found, expected, atol=2e-5)


def test_a_classifier_s_file_and_one_without_biases(tmp_path):
    arrays = {k: x for k, x in dinov2.random_arrays().items() if not ("n.att" in k and "bias" in k)}
    stored = {f"dinov2.{k}": x for k, x in arrays.items()} | {"classifier.bias": np.zeros(2)}
    found = ImageFeatures(write_dinov2(tmp_path, stored, qkv_bias=False), 8).fit_transform(PHOTOS)
    assert_allclose(found, dinov2.features(arrays, ImageLoader(8).transform(PHOTOS)), atol=2e-5)


@pytest.mark.parametrize("bottleneck", [False, True])
def test_a_resnet_gives_the_features_of_its_files(bottleneck, tmp_path):
    arrays = resnet.random_arrays(bottleneck)
    found = ImageFeatures(write_resnet(tmp_path, arrays), (33, 40)).fit_transform(PHOTOS[:3])
    expected = resnet.features(arrays, ImageLoader((33, 40)).transform(PHOTOS[:3]) / 255)
    assert_allclose(found, expected, atol=1e-5)


def test_neither_threads_nor_other_images_change_a_bit(fitted, monkeypatch):
    monkeypatch.setattr(family, "MULTIPLY_ADDS_PER_THREAD", 1)
    monkeypatch.setattr(family, "FEWEST_TOKENS_PER_THREAD", 1)
    alone = np.vstack([fitted.transform([photo]) for photo in PHOTOS])
    for n_threads in (1, 2, 3):
        assert_array_equal(fitted.set_params(n_threads=n_threads).transform(PHOTOS[1:]), alone[1:])
    assert fitted.transform([]).shape == (0, alone.shape[1])


def test_it_reads_what_the_loader_reads(folder, paths):
    transformer = ImageFeatures(folder, 16)
    expected = transformer.fit_transform(PHOTOS)
    contents = [(folder / path).read_bytes() for path in paths]
    for X in (iter(paths), pd.DataFrame({"a": paths}), contents, map(io.BytesIO, contents)):
        assert_array_equal(transformer.fit_transform(X), expected)
    twelve_bits = np.rint(PHOTOS * (4095 / 255)).astype(np.uint16)
    assert_array_equal(
        pickle.loads(pickle.dumps(transformer.fit(twelve_bits))).transform(twelve_bits), expected
    )


def test_memory_does_not_grow_with_the_number_of_files(folder, paths):
    transformer = ImageFeatures(folder, 32, n_threads=1).fit(paths)

    def peak_beyond_the_result(X):
        tracemalloc.start()
        result = transformer.transform(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - result.nbytes

    transformer.transform(paths)
    # The pixels of the extra 180 would take 550 kB.
    assert peak_beyond_the_result(paths * 10) < peak_beyond_the_result(paths) + 150_000


@pytest.mark.parametrize(
    ("verbose", "is_terminal", "is_long", "shows"),
    [
        ("auto", True, True, True),
        ("auto", True, False, False),
        ("auto", False, True, False),
        (True, False, False, True),
        (False, True, True, False),
    ],
)
def test_the_progress_bar(verbose, is_terminal, is_long, shows, folder, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    monkeypatch.setattr(screen, "isatty", lambda: is_terminal)
    monkeypatch.setattr(_features, "SECONDS_BEFORE_BAR", 0 if is_long else 1e6)
    ImageFeatures(folder, 8, verbose=verbose).fit_transform(PHOTOS)
    assert "20/20" in screen.getvalue() if shows else not screen.getvalue()


def test_a_saved_pipeline_needs_no_files_and_no_connection(folder, downloads, monkeypatch):
    model = make_pipeline(ImageFeatures(size=16), DNNClassifier(max_iter=10, random_state=0))
    assert model.fit(PHOTOS, y).score(PHOTOS, y) == 1
    saved = pickle.dumps(model)
    shutil.rmtree(folder)
    monkeypatch.setitem(sys.modules, "safetensors", None)
    assert_array_equal(pickle.loads(saved).predict_proba(PHOTOS), model.predict_proba(PHOTOS))
    assert downloads == [(NAME, "config.json"), (NAME, "model.safetensors")]


def test_what_is_saved_is_plain_and_suits_any_instruction_set(fitted):
    expected, saved = fitted.transform(PHOTOS), pickle.dumps(fitted)
    words = {x for _, x, _ in pickletools.genops(saved) if isinstance(x, str)}
    assert {x for x in words if x.startswith(("skdnn", "pathlib"))} == {"skdnn.images"}
    with using("baseline"):
        loaded = pickle.loads(saved)
        assert_allclose(loaded.transform(PHOTOS), expected, atol=2e-5)
    for name, array in loaded.__getstate__()["_fitted"]["arrays"].items():
        assert_array_equal(array, fitted.__getstate__()["_fitted"]["arrays"][name])


def first_array(state):
    return next(iter(state["_fitted"]["arrays"].items()))


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state.pop("_fitted"),
        lambda state: state.pop("size_"),
        lambda state: state.pop("verbose"),
        lambda state: state.pop("_skdnn_format"),
        lambda state: state.update(size_=(0, 16)),
        lambda state: state.update(size_=10**9),
        lambda state: state.update(ranges_={"integer": (5, 5)}),
        lambda state: state.update(ranges_=None),
        lambda state: state["_fitted"].update(config={}),
        lambda state: state["_fitted"]["config"].update(num_attention_heads=5, std=(0, 0, 0)),
        lambda state: state["_fitted"]["arrays"].popitem(),
        lambda state: state["_fitted"]["arrays"].update({first_array(state)[0]: np.zeros(3)}),
        lambda state: first_array(state)[1].fill(np.nan),
    ],
)
def test_a_damaged_state_is_refused(damage, fitted):
    damage(state := fitted.__getstate__())
    with pytest.raises(ValueError, match="truncated or inconsistent"):
        ImageFeatures().__setstate__(state)


def test_a_search_with_a_cache_computes_each_fold_s_features_once(folder, downloads, paths):
    steps = ImageFeatures(size=16), LogisticRegression()
    pipeline = make_pipeline(*steps, memory=str(folder / "cache"))
    search = GridSearchCV(pipeline, {"logisticregression__C": [1, 2, 3]}, cv=2).fit(paths, y)
    assert search.best_score_ == search.score(paths, y) == 1
    assert downloads.count((NAME, "model.safetensors")) == 3  # two folds and the refit


@pytest.mark.parametrize("column", ["photo", ["photo"]], ids=str)
def test_a_column_of_photos_beside_others(column, folder, paths):
    frame = pd.DataFrame({"photo": paths, "price": np.arange(20.0)}, index=np.arange(20) * 7)
    columns = make_column_transformer((ImageFeatures(folder, 16), column), remainder="passthrough")
    result = clone(columns.set_output(transform="pandas")).fit_transform(frame)
    assert result.index.equals(frame.index)
    assert list(result) == [
        *(f"imagefeatures__imagefeatures{number}" for number in range(2 * WIDTH)),
        "remainder__price",
    ]
    assert list(columns.fit(frame).get_feature_names_out()) == list(result)
    assert_array_equal(result.iloc[:, :-1], ImageFeatures(folder, 16).fit_transform(PHOTOS))
    pd.testing.assert_frame_equal(columns.transform(frame), result)


def test_a_failed_fit_changes_nothing(fitted):
    expected = fitted.transform(PHOTOS)
    with pytest.raises(ValueError, match="no folder"):
        fitted.set_params(model="nothing", size=8).fit(PHOTOS)
    assert_array_equal(fitted.transform(PHOTOS), expected)
    with pytest.raises(NotFittedError):
        pickle.loads(pickle.dumps(clone(fitted))).transform(PHOTOS)


@pytest.mark.parametrize(
    "params",
    [{"model": None}, {"size": 0}, {"size": 10**5}, {"n_threads": 0}, {"verbose": "yes"}],
    ids=str,
)
def test_a_bad_parameter_is_named(params, downloads):
    with pytest.raises(ValueError, match=f"The '{next(iter(params))}' parameter"):
        ImageFeatures(**params).fit(PHOTOS)
    assert downloads == []


def test_features_that_overflow_are_an_error(tmp_path):
    arrays = dinov2.random_arrays()
    arrays["encoder.layer.0.mlp.fc2.weight"] *= 1e37
    with pytest.raises(ValueError, match="features overflow"):
        ImageFeatures(write_dinov2(tmp_path, arrays), 8).fit_transform(PHOTOS)
