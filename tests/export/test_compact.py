"""A file holds only the solver state that it needs."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor, compact
from tests.export.networks import LABELS, TRAINING, VALUES, mixed_frame, samples, small
from tests.images.resnet import write_resnet

WIDE = {"hidden_layer_sizes": (300, 300), "max_iter": 1}


def size(estimator):
    return len(pickle.dumps(estimator))


@pytest.mark.parametrize("X", [samples(9), mixed_frame()], ids=["array", "frame"])
def test_predicts_the_same_from_little_more_than_its_weights(X):
    original = small(DNNClassifier, embedding="piecewise", n_networks=2, **WIDE).fit(X, LABELS)
    before, saved = pickle.dumps(original), pickle.dumps(compact(original))
    assert len(saved) < 1.1 * 4 * original.n_parameters_ + 100_000 < len(before) / 2
    assert_array_equal(pickle.loads(saved).predict_proba(X), original.predict_proba(X))
    assert pickle.dumps(original) == before


def test_a_wide_frame_adds_little_to_the_weights():
    random = np.random.RandomState(0)
    X = pd.DataFrame(random.normal(size=(200, 300))).add_prefix("x").assign(town=["a", "b"] * 100)
    model = DNNRegressor(max_iter=1, early_stopping=False, n_networks=1, random_state=0)
    model.fit(X, X["x0"])
    assert size(compact(model)) < 1.1 * 4 * model.n_parameters_ + 100_000


def test_further_training_starts_the_solver_afresh():
    """Adam's first step moves each weight by exactly the step size."""
    X = samples(3)
    model = compact(small(DNNRegressor, hidden_layer_sizes=(), batch_size=len(X)).fit(X, VALUES))
    before = model.coefs_[0].copy()
    assert_allclose(abs(model.partial_fit(X, VALUES).coefs_[0] - before), 0.01, rtol=1e-3)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: GridSearchCV(make_pipeline(StandardScaler(), x), {}, cv=2),
        lambda x: CalibratedClassifierCV(x, cv=2),
    ],
    ids=["search", "calibration"],
)
def test_networks_inside_other_estimators(wrap):
    X, original = samples(4), wrap(small(DNNClassifier, **WIDE))
    with pytest.raises(NotFittedError):
        compact(original)
    twin = compact(original.fit(X, LABELS))
    assert size(twin) < 0.4 * size(original)
    assert_array_equal(twin.predict_proba(X), original.predict_proba(X))


def test_frozen_layers_save_no_moments(tmp_path):
    X = np.random.RandomState(0).uniform(size=(len(LABELS), 9, 8, 3))
    model = CNNClassifier(pretrained=write_resnet(tmp_path), freeze="all", **TRAINING)
    saved = model.fit(X, LABELS).__getstate__()["_fitted"]["moments"]
    kept = [x for arrays in saved for own in arrays.values() for x in own if x is not None]
    assert sum(x.size for x in kept) == 2 * (model.coefs_[-1].size + model.intercepts_[-1].size)
    loaded = pickle.loads(pickle.dumps(model)).partial_fit(X, LABELS)
    assert_array_equal(loaded.predict_proba(X), model.partial_fit(X, LABELS).predict_proba(X))
