"""Models saved by earlier releases go on loading, predicting and training."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skdnn._io.saving import FORMAT_VERSION
from skdnn._training.schedules import NEED_HORIZON
from skdnn.inspection import layer_report
from tests.export.networks import CASES, LABELS, outputs, samples
from tests.export.records import can_stream, plain, read_model, samples_of

FOLDER = Path(__file__).parent
PATHS = sorted([*FOLDER.glob("version_*/*.pickle"), *FOLDER.glob("version_*/*.skops")])

pytestmark = pytest.mark.filterwarnings("error")
each_fixture = pytest.mark.parametrize("path", PATHS, ids=lambda x: f"{x.parent.name}-{x.stem}")
# A few iterations are too few for L-BFGS, and a few dozen epochs for early stopping.
may_not_converge = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def load(path):
    saved = {}
    for suffix in (".npz", ".details.npz"):
        with np.load(path.with_suffix(suffix)) as arrays:
            saved |= arrays
    saved |= json.loads(saved.pop("description").item())
    # Format 2 showed a default CNN as `layers`. Its other parameters now say the same.
    if saved["parameters"].get("layers") is None:
        saved["attributes"]["resolved_params_"].pop("layers", None)
    return read_model(path), saved | {"X": samples_of(saved)}


def assert_includes(actual, expected):
    """Later releases may add entries."""
    actual = plain(actual)
    assert {name: actual[name] for name in expected if name in actual} == expected


def test_every_version_has_fixtures():
    versions = {f"version_{number}" for number in range(1, FORMAT_VERSION + 1)}
    assert {path.parent.name for path in PATHS} == versions


@each_fixture
def test_predicts_as_when_it_was_saved(path):
    estimator, saved = load(path)
    actual = outputs(estimator, saved["X"])
    assert (actual.shape, actual.dtype) == (saved["outputs"].shape, saved["outputs"].dtype)
    assert_allclose(actual, saved["outputs"], rtol=1e-5, atol=1e-5)
    if hasattr(estimator, "classes_"):
        assert_array_equal(estimator.predict(saved["X"]), saved["predictions"], strict=True)


@each_fixture
def test_transforms_as_when_it_was_saved(path):
    estimator, saved = load(path)
    assert_allclose(estimator.transform(saved["X"]), saved["features"], rtol=1e-5, atol=1e-5)


@each_fixture
def test_keeps_its_parameters_and_attributes(path):
    estimator, saved = load(path)
    expected = saved["attributes"]
    assert_includes(estimator.get_params(), saved["parameters"])
    assert_includes(estimator.resolved_params_, expected.pop("resolved_params_"))
    assert_includes({name: getattr(estimator, name) for name in expected}, expected)
    if "feature_importances" in saved:
        assert_allclose(estimator.feature_importances_, saved["feature_importances"], rtol=1e-6)


@each_fixture
def test_keeps_the_names_of_its_layers(path):
    estimator, saved = load(path)
    report = layer_report(estimator, saved["X"], saved["y"])
    assert [layer.name for layer in report.layers] == saved["layer_names"]


@each_fixture
def test_can_be_saved_again(path):
    estimator, saved = load(path)
    again = pickle.loads(pickle.dumps(estimator))
    assert_array_equal(outputs(again, saved["X"]), outputs(estimator, saved["X"]))


@each_fixture
def test_carries_on_with_partial_fit(path):
    estimator, saved = load(path)
    X, y, earlier_losses = saved["X"], saved["y"], list(estimator.loss_curve_)
    assert hasattr(estimator, "partial_fit") == (estimator.solver != "lbfgs")
    if not can_stream(estimator):
        return
    before = outputs(estimator, X)
    estimator.partial_fit(X, y, sample_weight=saved.get("sample_weight"))
    assert estimator.loss_curve_[:-1] == earlier_losses
    assert not np.array_equal(outputs(estimator, X), before)
    # Format 1's release went on at the peak of such a schedule, where a stream now starts gently.
    was_at_rest = path.parent.name == "version_1" and estimator.learning_rate in NEED_HORIZON
    if "outputs_an_epoch_later" in saved and not was_at_rest:
        assert_allclose(outputs(estimator, X), saved["outputs_an_epoch_later"], atol=1e-4)


@may_not_converge
@each_fixture
def test_carries_on_with_a_warm_start(path):
    estimator, saved = load(path)
    X, y, earlier_losses = saved["X"], saved["y"], list(estimator.loss_curve_)
    estimator.set_params(warm_start=True, max_iter=2).fit(X, y, saved.get("sample_weight"))
    if "outputs_after_a_warm_start" in saved:
        assert_allclose(outputs(estimator, X), saved["outputs_after_a_warm_start"], atol=1e-4)
    estimator.set_params(max_iter=max(30, 3 * len(earlier_losses)), early_stopping=False)
    estimator.set_params(validation_fraction="auto").fit(X, y, saved.get("sample_weight"))
    assert estimator.loss_curve_[: len(earlier_losses)] == earlier_losses
    assert np.mean(estimator.loss_curve_[-5:]) < np.mean(
        earlier_losses[-1 - len(earlier_losses) // 5 :]
    )
    assert_includes(estimator.resolved_params_, choices_of(saved))


@pytest.mark.parametrize("version", ["version_1", "version_2"])
@pytest.mark.parametrize("name", ["default_small_table", "default_long_table", "default_signal"])
def test_a_plain_network_does_not_begin_to_hold_rows_out(version, name):
    """In these formats a size gave one plain network, although every other "auto" was left."""
    estimator, saved = load(FOLDER / version / f"{name}.pickle")
    X, y = (np.concatenate([saved[x]] * 5) for x in "Xy")  # enough for any rule to want folds
    assert estimator.early_stopping == "auto"
    for _ in range(2):
        n_seen = estimator.t_
        estimator.set_params(warm_start=True, max_iter=1).fit(X, y)
        assert (estimator.t_ - n_seen, estimator.validation_scores_) == (len(X), None)
        assert estimator.resolved_params_["n_networks"] == 1
        estimator = pickle.loads(pickle.dumps(estimator))


def choices_of(saved):
    """What each "auto" stood for, whatever the rules are now, less what each call chooses anew."""
    resolved = saved["attributes"]["resolved_params_"]
    kept = resolved.keys() - {"max_iter", "early_stopping", "calibrate"}
    return {name: resolved[name] for name in kept}


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("version_*/unfitted.pkl")), ids=lambda x: x.parent.name
)
def test_unfitted_estimator_keeps_its_parameters_and_fits(path):
    estimator, X = read_model(path), samples(5)
    assert_includes(estimator.get_params(), json.loads(path.with_suffix(".json").read_text()))
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    assert_array_equal(
        outputs(estimator.fit(X, LABELS), X), outputs(clone(estimator).fit(X, LABELS), X)
    )


@pytest.mark.parametrize("name", CASES)
def test_format_changes_only_with_its_version(name):
    def names(estimator):
        state = estimator.__getstate__()
        parts = {key: set(x) for key, x in state["_fitted"].items() if isinstance(x, dict)}
        return set(state), set(state["_fitted"]), parts

    old, saved = load(FOLDER / f"version_{FORMAT_VERSION}" / f"{name}.pickle")
    new = type(old)(**old.get_params()).fit(saved["X"], saved["y"])
    assert names(new) == names(old)
