"""Saving and loading: nothing is lost, and a damaged state is refused."""

import copy
import functools
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from skdnn._network import layers
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skdnn import DNNClassifier, DNNRegressor
from skdnn._engine import machine
from skdnn._io.saving import FORMAT_VERSION, VERSION_KEY
from tests.export.networks import CASES, LABELS, VALUES, outputs, samples, small

DAMAGED = "truncated or inconsistent"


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
each_case = pytest.mark.parametrize("name", CASES)


def trained(name):
    estimator, X, y = CASES[name]
    return clone(estimator).fit(X, y), X, y


def state_of(name):
    return trained(name)[0].__getstate__()


def load(name, state):
    object.__new__(type(CASES[name][0])).__setstate__(state)


def leaves(value):
    if type(value) not in (dict, list, tuple):
        return [value]
    return [x for item in (value.values() if type(value) is dict else value) for x in leaves(item)]


def test_cases_have_every_kind_of_layer():
    found = {type(layer) for name in CASES for layer in trained(name)[0]._current().model.layers}
    kinds = {*layers.Layer.__subclasses__(), *layers.Affine.__subclasses__()}
    assert found == kinds - {layers.Affine}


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
def test_unfitted_estimator(reload, tmp_path):
    loaded = reload(DNNClassifier((3, 2), "tanh"), tmp_path / "model")
    assert loaded.get_params() == DNNClassifier((3, 2), "tanh").get_params()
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
    for arrays in (saved["arrays"], *saved["moments"]):
        assert [x.shape for x in arrays["coefs"]] == [x.shape for x in estimator.coefs_]
        assert all(x.flags.owndata and x.flags.c_contiguous for x in leaves(arrays))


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


def test_newer_version_is_refused():
    with pytest.raises(ValueError, match=f"version {FORMAT_VERSION + 1} by a newer skdnn"):
        load("table_regressor", {VERSION_KEY: FORMAT_VERSION + 1, "anything": "at all"})


def paths_in(value, path=()):
    """The path to each entry of nested dicts and lists."""
    keys = value if type(value) is dict else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield (*path, key)
        yield from paths_in(value[key], (*path, key))


def follow(state, path):
    return functools.reduce(lambda value, key: value[key], path, state)


def accepts(name, state, path, change):
    """Whether the state loads with the entry at `path` changed or, given None, deleted."""
    *route, key = path
    parent = follow(state, route)
    intact = copy.copy(parent)
    if change is None:
        del parent[key]
    else:
        parent[key] = change(parent[key])
    try:
        load(name, state)
    except ValueError as error:
        assert DAMAGED in str(error)
        return False
    finally:
        parent.clear()
        (parent.update if type(parent) is dict else parent.extend)(intact)
    return True


@each_case
def test_missing_entry_is_refused(name):
    state = state_of(name)
    reports = {"n_iter_", "loss_", "best_validation_score_", "resolved_params_"}  # never read back
    paths = [(key,) for key in state if key not in reports]
    paths += paths_in(state["_fitted"], ("_fitted",))
    assert [path for path in paths if accepts(name, state, path, None)] == []
    load(name, state)


@pytest.mark.parametrize(
    "change", [lambda x: x[:-1], lambda x: x[None]], ids=["short", "extra axis"]
)
@each_case
def test_array_of_the_wrong_shape_is_refused(name, change):
    state = state_of(name)
    paths = [x for x in paths_in(state) if isinstance(follow(state, x), np.ndarray)]
    assert len(paths) > 15
    paths = [path for path in paths if follow(state, path).size]
    assert [path for path in paths if accepts(name, state, path, change)] == []


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("table_classifier", VERSION_KEY, 0),
        ("table_classifier", VERSION_KEY, "1"),
        ("table_classifier", "n_features_in_", 4),
        ("table_classifier", "feature_names_in_", np.array(["a"], dtype=object)),
        ("table_classifier", "out_activation_", "exp"),
        ("table_classifier", "_fitted", None),
        ("table_classifier", "_fitted blueprint activation", "relu"),
        ("table_classifier", "_fitted blueprint batch_norm", "auto"),
        ("table_classifier", "_fitted blueprint embedded_columns", (0, 0, 3, 4)),
        ("table_classifier", "_fitted blueprint embedded_columns", (0, 1, 3, 99)),
        ("table_classifier", "_fitted blueprint n_outputs", 300_000_000),
        ("table_classifier", "_fitted layout stored_shape", (2**31 - 1,)),
        ("table_classifier", "_fitted scaling indicated", np.array([0, 5])),
        ("table_classifier", "_fitted scaling medians", None),
        ("table_classifier", "_fitted scaling scale", np.zeros(5)),
        ("table_classifier", "_fitted arrays batch_norm_variances", [-np.ones(17), np.ones(5)]),
        ("table_classifier", "_fitted arrays embedding_gains", [np.full(4, np.nan)]),
        ("table_classifier", "_fitted solver steps", -1),
        ("table_multilabel", "out_activation_", "softmax"),
        ("table_multilabel", "_fitted blueprint activation", "tanh"),
        ("table_multilabel", "_fitted arrays slopes", [np.ones(17), np.ones(5)]),
        ("table_regressor", "out_activation_", "exp"),
        ("table_regressor", "target_scale_", np.array([1, np.inf])),
        ("table_regressor", "_fitted settings loss", "log_loss"),
        ("image_classifier", "_fitted layout channels_first", False),
        ("image_classifier", "_fitted layout given_shape", (2, 9, 9)),
        ("image_classifier", "_fitted blueprint pooling", "average"),
        ("signal_regressor", "_fitted blueprint strides", 0),
    ],
)
def test_inconsistent_state_is_refused(name, path, value):
    state = state_of(name)
    *route, key = path.split()
    follow(state, route)[key] = value
    with pytest.raises(ValueError, match=DAMAGED):
        load(name, state)
