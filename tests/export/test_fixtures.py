"""Models saved by earlier releases go on loading, predicting and training."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn._estimators.saving import FORMAT_VERSION
from tests.export.networks import CASES, outputs

FOLDER = Path(__file__).parent
PATHS = sorted(FOLDER.glob("version_*/*.pickle"))

pytestmark = pytest.mark.filterwarnings("error")
each_fixture = pytest.mark.parametrize("path", PATHS, ids=lambda x: f"{x.parent.name}-{x.stem}")


def load(path):
    with np.load(path.with_suffix(".npz")) as arrays:
        return pickle.loads(path.read_bytes()), dict(arrays)


def test_every_version_has_fixtures():
    versions = {f"version_{number}" for number in range(1, FORMAT_VERSION + 1)}
    assert {path.parent.name for path in PATHS} == versions


@each_fixture
def test_predicts_as_when_it_was_saved(path):
    estimator, saved = load(path)
    assert_allclose(outputs(estimator, saved["X"]), saved["outputs"], rtol=1e-5, atol=1e-5)
    if hasattr(estimator, "classes_"):
        assert_array_equal(estimator.predict(saved["X"]), saved["predictions"], strict=True)


@each_fixture
def test_carries_on_training(path):
    estimator, saved = load(path)
    X, y, earlier_losses = saved["X"], saved["y"], list(estimator.loss_curve_)
    estimator.partial_fit(X, y)
    if "outputs_an_epoch_later" in saved:
        assert_allclose(outputs(estimator, X), saved["outputs_an_epoch_later"], atol=1e-4)
    estimator.set_params(warm_start=True, max_iter=30).fit(X, y)
    assert estimator.loss_curve_[:-31] == earlier_losses
    assert np.mean(estimator.loss_curve_[-5:]) < earlier_losses[-1]


@pytest.mark.parametrize("name", CASES)
def test_format_changes_only_with_its_version(name):
    def names(estimator):
        state = estimator.__getstate__()
        parts = {key: set(x) for key, x in state["_fitted"].items() if isinstance(x, dict)}
        return set(state), set(state["_fitted"]), parts

    old, saved = load(FOLDER / f"version_{FORMAT_VERSION}" / f"{name}.pickle")
    new = type(old)(**old.get_params()).fit(saved["X"], saved["y"])
    assert names(new) == names(old)
