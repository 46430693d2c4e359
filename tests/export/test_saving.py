"""Saving and loading: nothing is lost."""

import copy
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skdnn import DNNClassifier, DNNRegressor
from skdnn._engine import machine
from skdnn._graph.nodes import KINDS
from skdnn._io.saving import FORMAT_VERSION, VERSION_KEY
from tests.export.networks import ALL_CASES, LABELS, VALUES, mixed_frame, outputs, samples, small


def by_pickle(estimator, path=None):
    return pickle.loads(pickle.dumps(estimator))


def by_deepcopy(estimator, path):
    return copy.deepcopy(estimator)


def by_joblib(estimator, path, mmap_mode=None):
    joblib.dump(estimator, path)
    return joblib.load(path, mmap_mode=mmap_mode)


def by_memory_map(estimator, path):
    return by_joblib(estimator, path, mmap_mode="r")


def by_skops(estimator, path):
    skops.io.dump(estimator, path)
    return skops.io.load(path, trusted=[f"skdnn.{type(estimator).__name__}"])


each_way = pytest.mark.parametrize(
    "reload", [by_pickle, by_deepcopy, by_joblib, by_memory_map, by_skops]
)
each_case = pytest.mark.parametrize("name", ALL_CASES)


def trained(name):
    estimator, X, y = ALL_CASES[name]
    return clone(estimator).fit(X, y), X, y


def leaves(value):
    if type(value) not in (dict, list, tuple):
        return [value]
    return [x for item in (value.values() if type(value) is dict else value) for x in leaves(item)]


def test_cases_have_every_kind_of_layer():
    states = (trained(name)[0].__getstate__()["_fitted"] for name in ALL_CASES)
    assert {node["kind"] for state in states for node in state["graph"]["nodes"]} == set(KINDS)


@each_way
@each_case
def test_copy_predicts_and_trains_like_the_original(name, reload, tmp_path):
    original, X, y = trained(name)
    loaded = reload(original, tmp_path / "model")
    assert vars(loaded).keys() == vars(original).keys()
    assert loaded.get_params() == original.get_params()
    assert_array_equal(loaded.predict(X), original.predict(X), strict=True)

    before = outputs(original, X)
    assert_array_equal(outputs(loaded, X), before)
    loaded.partial_fit(X, y)
    assert_array_equal(outputs(original, X), before)
    assert_array_equal(outputs(loaded, X), outputs(original.partial_fit(X, y), X))
    assert loaded.loss_curve_ == original.loss_curve_


@each_way
@pytest.mark.parametrize("name", ["table_classifier", "branching_images"])
def test_unfitted_estimator(name, reload, tmp_path):
    original = ALL_CASES[name][0]
    loaded = reload(original, tmp_path / "model")
    assert (loaded.get_params(), repr(loaded)) == (original.get_params(), repr(original))
    with pytest.raises(NotFittedError):
        loaded.predict(samples(2))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each_way
def test_frames_early_stopping_and_output_settings(reload, tmp_path):
    X = pd.DataFrame(samples(3), columns=["a", "b", "c"])
    y = pd.Series(["ash", "elm", "oak"] * (len(X) // 3))
    original = small(DNNClassifier, early_stopping=True, scoring="accuracy", random_state=None)
    original.set_output(transform="pandas").fit(X, y)
    loaded = reload(original, tmp_path / "model")
    assert loaded.validation_scores_ == original.validation_scores_
    assert loaded.transform(X).equals(original.transform(X))
    assert_array_equal(loaded.predict(X), original.predict(X))
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(X[["b", "a", "c"]])


@each_way
def test_encoder_keeps_odd_text_zones_and_what_each_row_may_see(reload, tmp_path):
    X = mixed_frame(48)
    X["colour"] = pd.Series(["a\0", "a", "\ud800", "😀"] * 12, dtype=object)
    X["sold"] = X["sold"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    original = small(DNNRegressor).fit(X, np.arange(48) % 11)
    loaded = reload(original, tmp_path / "model")
    X["sold"] = X["sold"].dt.tz_convert("America/Lima")
    assert_array_equal(loaded.predict(X), original.predict(X))
    ours, theirs = (x.partial_fit(X, np.arange(48) % 11).predict(X) for x in (original, loaded))
    assert_array_equal(theirs, ours)


@each_case
def test_model_outlives_a_change_to_its_mapped_file(name, tmp_path):
    original, X, _ = trained(name)
    loaded = by_memory_map(original, tmp_path / "model")
    with open(tmp_path / "model", "r+b") as file:
        file.write(bytes((tmp_path / "model").stat().st_size))
    assert_array_equal(loaded.predict(X), original.predict(X))


def test_edits_are_saved_and_a_loaded_model_can_be_edited(tmp_path):
    original, X, _ = trained("table_multilabel")
    original.coefs_[-1][:] = 0
    original.intercepts_ = [np.ones_like(bias) for bias in original.intercepts_]
    loaded = by_memory_map(original, tmp_path / "model")
    assert_array_equal(loaded.decision_function(X), 1)
    loaded.intercepts_[-1][:] = 2
    assert_array_equal(loaded.decision_function(X), 2)


def test_parameter_changed_after_fit_is_saved_as_it_stands():
    original, X, _ = trained("table_regressor")
    expected = original.predict(X)
    loaded = by_pickle(original.set_params(hidden_layer_sizes=(2,), loss="poisson"))
    with pytest.raises(ValueError, match="hidden_layer_sizes is now"):
        loaded.predict(X)
    loaded.set_params(hidden_layer_sizes=(17, 5), loss="squared_error")
    assert_array_equal(loaded.predict(X), expected)


def test_warm_start_with_parameters_that_do_not_apply_can_be_saved():
    original, X, y = trained("signal_regressor")
    original.set_params(warm_start=True, negative_slope=0.5, hidden_layer_sizes=(9,), dropout=0.2)
    assert_array_equal(by_pickle(original.fit(X, y)).predict(X), original.predict(X))


def test_overflowed_moments_do_not_stop_a_model_from_loading():
    X, y = samples(3) * 1e12, VALUES * 1e12
    original = small(DNNRegressor, scaling=None).fit(X, y)
    assert np.isinf(original._current().solver.moments).any()
    assert_array_equal(by_pickle(original).predict(X), original.predict(X))


@pytest.mark.parametrize(
    ("attribute", "value"), [("coefs_", np.nan), ("batch_norm_variances_", -1)]
)
def test_model_that_could_not_be_loaded_is_not_saved(attribute, value):
    estimator, _, _ = trained("table_classifier")
    getattr(estimator, attribute)[0][0] = value
    with pytest.raises(ValueError, match=f"{attribute} contains"):
        pickle.dumps(estimator)


@each_case
def test_state_is_plain_and_unpadded(name):
    estimator, _, _ = trained(name)
    state = estimator.__getstate__()
    assert state[VERSION_KEY] == FORMAT_VERSION
    assert {type(x) for x in leaves(state)} <= {type(None), bool, int, float, str, np.ndarray}
    saved = state["_fitted"]
    for arrays in (saved["arrays"], saved["moments"][0]):
        assert [x.shape for x in arrays["coefs"]] == [x.shape for x in estimator.coefs_]
        assert all(
            x.flags.owndata and x.flags.c_contiguous for x in leaves(arrays) if x is not None
        )


@pytest.mark.parametrize("saved_under", machine.supported_names())
@each_case
def test_model_moves_between_instruction_sets(name, saved_under, monkeypatch):
    monkeypatch.setattr(machine, "active", machine.InstructionSet(saved_under))
    original, X, y = trained(name)
    saved, expected = pickle.dumps(original), outputs(original, X)
    an_epoch_later = outputs(original.partial_fit(X, y), X)
    for other in machine.supported_names():
        monkeypatch.setattr(machine, "active", machine.InstructionSet(other))
        loaded = pickle.loads(saved)
        assert loaded._current().model.instruction_set.name == other
        assert_allclose(outputs(loaded, X), expected, rtol=0, atol=1e-5)
        if not loaded.shuffle:  # these cases draw no noise, which differs between instruction sets
            assert_allclose(outputs(loaded.partial_fit(X, y), X), an_epoch_later, atol=1e-4)


@pytest.mark.parametrize("saved_under", machine.supported_names())
def test_narrow_output_layer_moves_between_instruction_sets(saved_under, monkeypatch):
    """Three outputs are stored transposed only where a vector has eight lanes or more."""
    X = samples(4)
    monkeypatch.setattr(machine, "active", machine.InstructionSet(saved_under))
    original = small(DNNClassifier, hidden_layer_sizes=(128,)).fit(X, LABELS)
    for other in machine.supported_names():
        monkeypatch.setattr(machine, "active", machine.InstructionSet(other))
        assert_allclose(outputs(by_pickle(original), X), outputs(original, X), rtol=0, atol=1e-5)
