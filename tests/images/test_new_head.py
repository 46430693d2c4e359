"""Under `pretrained`, `head` and `hidden_layer_sizes` describe what is put on the body."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

from skdnn import CNNClassifier, DNNClassifier
from skdnn.layers import Activation, Conv, Dense, GlobalPool
from tests.export.networks import LABELS, samples
from tests.images.resnet import write_resnet

pytestmark = pytest.mark.filterwarnings("error")

SHORT = {"max_iter": 2, "batch_size": 8, "random_state": 0}
ONE = SHORT | {"n_networks": 1, "early_stopping": False, "calibrate": False}
IMAGES = np.random.default_rng(0).random((len(LABELS), 8, 8, 3))
SOURCES = {
    "gap": (CNNClassifier(filters=(4, 5), **ONE), IMAGES),
    "fc": (CNNClassifier(filters=(4, 5), hidden_layer_sizes=7, **ONE), IMAGES),
    "signals": (CNNClassifier(filters=(4, 4, 5), conv_dims=1, **ONE), samples(16, 2)),
    "layers": (
        CNNClassifier(layers=[Conv(5, 3), Activation(), GlobalPool(), Dense(7)], **ONE),
        IMAGES,
    ),
    "table": (DNNClassifier((9, 7), "maxout", **ONE), samples(5)),
}
HEADS = [{}, {"hidden_layer_sizes": (6, 3)}, {"head": "fc"}, {"head": "gap"}]
CASES = [
    (x, head) for x in (*SOURCES, "timm") for head in HEADS if x != "table" or "head" not in head
]


@pytest.fixture(scope="module")
def lend(tmp_path_factory):
    """Gives an unfitted estimator on the named body, and its X."""
    bodies = {k: FrozenEstimator(clone(x).fit(X, LABELS)) for k, (x, X) in SOURCES.items()}

    def lend(name, **params):
        if name == "timm":
            folder = write_resnet(tmp_path_factory.mktemp("resnet"))
            return CNNClassifier(pretrained=folder, image_size=40, **SHORT | params), IMAGES
        source, X = SOURCES[name]
        return type(source)(pretrained=bodies[name], **SHORT | params), X

    return lend


@pytest.mark.parametrize(
    ("name", "params", "widths"),
    [
        ("timm", {}, [6]),
        ("timm", {"head": "fc"}, [2 * 2 * 6]),
        ("timm", {"hidden_layer_sizes": (9, 4)}, [2 * 2 * 6, 9, 4]),
        ("timm", {"head": "gap", "hidden_layer_sizes": 9}, [6]),
        ("gap", {"head": "fc"}, [4 * 4 * 5]),
        ("fc", {}, [4 * 4 * 5, 7]),
        ("fc", {"hidden_layer_sizes": 3}, [4 * 4 * 5, 7, 3]),
        ("fc", {"head": "gap"}, [5]),
        ("layers", {}, [5, 7]),
        ("layers", {"hidden_layer_sizes": 3}, [8 * 8 * 5, 3]),
    ],
    ids=str,
)
def test_the_inputs_of_the_dense_layers(name, params, widths, lend):
    estimator, X = lend(name, **params)
    assert [len(x) for x in estimator.fit(X, LABELS).coefs_ if x.ndim == 2] == widths


def test_either_head_reads_the_body_s_last_maps(lend):
    pooled, flat = (
        lend("timm", head=x, freeze="all")[0].fit(IMAGES, LABELS) for x in ("gap", "fc")
    )
    maps = flat.transform(IMAGES).reshape(len(IMAGES), 4, 6)
    assert_allclose(maps.mean(axis=1), pooled.transform(IMAGES), atol=1e-6)


@pytest.mark.parametrize("name", ["gap", "fc", "table"])
def test_freezing_all_of_the_body_leaves_the_head_to_learn(name, lend):
    estimator, X = lend(name, hidden_layer_sizes=(6, 3), freeze="all", dropout=0.1)
    before = [x.copy() for x in estimator.fit(X, LABELS).coefs_]
    body = estimator.pretrained.coefs_[:-1]
    estimator = pickle.loads(pickle.dumps(estimator)).partial_fit(X, LABELS)
    is_same = list(map(np.array_equal, estimator.coefs_, body + before[len(body) :]))
    assert is_same == [True] * len(body) + [False] * 3
    with pytest.raises(ValueError, match=f"the body has {len(body)} dense"):
        estimator.set_params(freeze=len(body) + 1).fit(X, LABELS)


@pytest.mark.parametrize(("name", "params"), CASES, ids=str)
def test_any_resolved_value_can_be_passed_back(name, params, lend):
    estimator, X = lend(name, max_iter=1, **params)
    expected, resolved = estimator.fit(X, LABELS).predict_proba(X), estimator.resolved_params_
    is_thorough = params == HEADS[1]  # the other parameters act alike under every head
    names = resolved.keys() if is_thorough else resolved.keys() & {"head", "hidden_layer_sizes"}
    for changes in (resolved, *({x: resolved[x]} for x in names)):
        again = clone(estimator).set_params(**changes).fit(X, LABELS)
        assert_array_equal(again.predict_proba(X), expected, err_msg=str(changes))


@pytest.mark.parametrize("name", ["timm", "layers", "table"])
def test_a_search_over_the_head_and_a_change_under_a_fitted_one(name, lend):
    estimator, X = lend(name)
    grid = {"hidden_layer_sizes": [(), (4,), (5, 3)]}
    search = GridSearchCV(estimator, grid, scoring="neg_log_loss", cv=2, error_score="raise")
    assert len(set(search.fit(X, LABELS).cv_results_["mean_test_score"])) == 3
    estimator.set_params(hidden_layer_sizes=4).fit(X, LABELS).set_params(hidden_layer_sizes=5)
    with pytest.raises(ValueError, match="hidden_layer_sizes is now 5"):
        estimator.predict(X)


def test_in_an_older_file_the_sizes_were_the_body_s():
    stored = Path(__file__).parents[1] / "export/version_2/table_regressor.pickle"

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            kind = super().find_class(module, name)
            return (
                type(name, (kind,), {"__setstate__": as_pretrained}) if module == "skdnn" else kind
            )

    def as_pretrained(self, state):
        assert len(state["hidden_layer_sizes"])
        state["_fitted"]["is_pretrained"] = True
        super(type(self), self).__setstate__(state)

    with stored.open("rb") as file:
        model = Unpickler(file).load()
    assert (model.hidden_layer_sizes, model.resolved_params_["hidden_layer_sizes"]) == ("auto", ())
