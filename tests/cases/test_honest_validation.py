"""Data on which a model could be sure of itself, and wrong."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skdnn import CNNClassifier, DNNClassifier, DNNRegressor, to_onnx


def customers(count, seed, n_columns=10, noise=0.1):
    """Six near-equal rows and one label for each."""
    rng = np.random.default_rng(seed)
    traits, groups = rng.normal(size=(count, n_columns)), rng.permutation(np.arange(6 * count) // 6)
    labels = rng.random(count) < expit(traits[:, 0] + traits[:, 1] / 2 - 0.7)
    return (
        traits[groups] + noise * rng.normal(size=(len(groups), n_columns)),
        labels[groups],
        groups,
    )


def loss_on_new_customers(model, change=lambda X: X, **options):
    X, y, _ = customers(1000, 1, **options)
    return log_loss(y, model.predict_proba(change(X)))


@pytest.mark.parametrize("noise", [0.1, 0.5])
def test_groups_give_an_honest_model(noise):
    X, y, groups = customers(250, 0, noise=noise)
    model = DNNClassifier(random_state=0).fit(X, y, groups=groups)
    assert loss_on_new_customers(model, noise=noise) < 0.62
    assert -model.best_validation_score_ > 0.45


@pytest.mark.parametrize(
    ("n_columns", "noise", "change"),
    [
        (10, 0.1, np.asarray),
        (5, 0.1, np.asarray),
        (80, 0.3, np.asarray),
        (10, 0.1, sparse.csr_matrix),
    ],
)
def test_near_copies_are_found_without_groups(n_columns, noise, change):
    X, y, _ = customers(250, 0, n_columns, noise)
    model = DNNClassifier(random_state=0).fit(change(X), y)
    assert loss_on_new_customers(model, change, n_columns=n_columns, noise=noise) < 0.7


def test_so_are_rows_that_share_only_the_columns_about_the_customer():
    def with_visits(X):
        return np.c_[X, np.random.default_rng(0).normal(size=(len(X), 6))]

    X, y, _ = customers(250, 0, 3, 0)
    model = DNNClassifier(random_state=0).fit(with_visits(X), y)
    assert loss_on_new_customers(model, with_visits, n_columns=3, noise=0) < 0.65


class Recorder:
    """A scorer that notes the first column of the rows that it is shown."""

    def __init__(self):
        self.seen = []

    def __call__(self, model, X, y):
        self.seen.append(X[:, 0].astype(int))
        return 0.0

    def __deepcopy__(self, memo):
        return self


def numbered(n_rows=96):
    return np.c_[np.arange(n_rows), np.random.default_rng(0).normal(size=n_rows)], np.arange(
        n_rows
    ) % 2


@pytest.mark.parametrize("groups", [None, np.arange(96) // 3, [f"g{i // 3}" for i in range(96)]])
def test_the_folds_are_a_partition_that_keeps_groups_whole(groups):
    scorer, (X, y) = Recorder(), numbered()
    DNNRegressor(max_iter=1, scoring=scorer, random_state=0).fit(X, y, groups=groups)
    assert_array_equal(np.sort(np.concatenate(scorer.seen)), np.arange(96))
    assert groups is None or all((np.bincount(rows // 3) % 3 == 0).all() for rows in scorer.seen)


@pytest.mark.parametrize("as_list", [False, True])
def test_the_networks_take_the_splits_of_cv_in_turn(as_list):
    scorer, (X, y), cv = Recorder(), numbered(), TimeSeriesSplit(3)
    splits = list(cv.split(X))
    DNNClassifier(max_iter=1, scoring=scorer, cv=splits if as_list else cv).fit(X, y)
    for number, rows in enumerate(scorer.seen):
        assert_array_equal(rows, splits[number % 3][1])
    assert len(scorer.seen) == 8


def test_a_network_never_trains_beyond_its_split():
    X, y = numbered()
    model = DNNRegressor(cv=[(range(40), range(40, 60))], n_networks=1, max_iter=2, random_state=0)
    model.set_params(linear_trend=False)
    before = model.fit(X, y).predict(X)
    assert_array_equal(model.fit(X, np.where(X[:, 0] < 60, y, 9)).predict(X), before)


@pytest.mark.parametrize("cv", [None, GroupKFold(4), 4])
def test_groups_reach_the_network_through_a_pipeline_and_a_search(cv):
    scorer, (X, y) = Recorder(), numbered()
    network = DNNClassifier(max_iter=1, scoring=scorer, cv=cv)
    pipeline = make_pipeline(StandardScaler(with_mean=False, with_std=False), network)
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, {"dnnclassifier__alpha": [0.0]}, cv=GroupKFold(2))
        search.fit(X, y, groups=np.arange(96) // 3)
    assert len(scorer.seen) == 3 * 8
    assert all((np.bincount(rows // 3) % 3 == 0).all() for rows in scorer.seen)


@pytest.mark.parametrize(
    ("params", "groups", "message"),
    [
        ({}, [1, 2], r"groups must have shape \(96,\)"),
        ({}, np.r_[np.nan, np.arange(95)], "groups contains NaN"),
        ({}, np.zeros(96), r"96 sample\(s\) in 1 group"),
        ({"cv": [([0, 1], [96])]}, None, "cv must give pairs"),
        ({"cv": [([0, 1], [1, 2])]}, None, "among both"),
        ({"cv": []}, None, "needs rows to train on"),
        ({"cv": "time"}, None, "'cv' parameter must be"),
    ],
)
def test_bad_groups_and_splits_are_named(params, groups, message):
    with pytest.raises(ValueError, match=message):
        DNNClassifier(**params).fit(*numbered(), groups=groups)


def rare(n_rows, seed, offset):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 8))
    return X, rng.random(n_rows) < expit(1.2 * X[:, 0] + 0.8 * X[:, 1] + offset)


@pytest.mark.parametrize("jitter", [0, 0.05])
def test_an_oversampled_class_does_as_well_as_a_weighted_one(jitter):
    (X, y), (X_new, y_new) = rare(800, 0, -4.5), rare(20_000, 1, -4.5)
    rows = np.r_[np.flatnonzero(~y), np.resize(np.flatnonzero(y), (~y).sum())]
    noise = jitter * y[rows, None] * np.random.default_rng(0).normal(size=X[rows].shape)
    copied = DNNClassifier(random_state=0).fit(X[rows] + noise, y[rows])
    weighted = DNNClassifier(class_weight="balanced", random_state=0).fit(X, y)
    scores = [balanced_accuracy_score(y_new, x.predict(X_new)) for x in (copied, weighted)]
    assert scores[0] > max(0.68, scores[1] - 0.04)


@pytest.mark.parametrize(
    ("kind", "n_classes", "seed"),
    [(DNNClassifier, 2, 0), (DNNClassifier, 2, 2), (DNNClassifier, 3, 3), (CNNClassifier, 2, 4)],
)
def test_probabilities_keep_the_base_rate_of_a_rare_class(kind, n_classes, seed):
    (X, y), (X_new, _) = rare(4000, seed, -6.5), rare(20_000, 1, -6.5)
    labels = np.where(y, 2, (X[:, 2] > 0) * (n_classes - 2))
    model = kind(random_state=0, **{"max_iter": 6} if kind is CNNClassifier else {}).fit(X, labels)
    assert 0.8 < model.predict_proba(X_new)[:, -1].mean() / y.mean() < 1.2


def signs(n_rows, seed):
    """Four symmetric signs, and a left and a right arrow."""
    rng, (down, across) = np.random.default_rng(seed), np.abs(np.mgrid[-9.5:10, -9.5:10])
    arrow = ((down < 1) & (across < 7)) | ((down < np.arange(20) - 2) & (np.arange(20) < 8))
    shapes = [down < 2, across < 2, abs(np.hypot(down, across) - 6) < 1, abs(down - across) < 1]
    y = np.arange(n_rows) % 6
    return np.array([*shapes, arrow, arrow[:, ::-1]])[y] + 0.2 * rng.normal(
        size=(n_rows, 20, 20)
    ), y


def test_flips_do_not_merge_a_left_and_a_right_arrow():
    model = CNNClassifier(max_iter=10, random_state=0).fit(*signs(120, 0))
    assert not model.resolved_params_["random_flip"] and model.score(*signs(120, 1)) == 1


def test_symmetric_signs_are_still_flipped_and_shifted():
    X, y = signs(180, 0)
    resolved = CNNClassifier(max_iter=1).fit(X[y < 4], y[y < 4]).resolved_params_
    assert resolved["random_flip"] and resolved["random_shift"]


def spectra(n_rows, seed):
    y, noise = np.arange(n_rows) % 2, np.random.default_rng(seed).normal(size=(n_rows, 100))
    return np.exp(-(((np.arange(100) - 50 - 3 * y[:, None]) / 3) ** 2)) + 0.05 * noise, y


def test_shifts_do_not_merge_two_peaks():
    model = CNNClassifier(conv_dims=1, random_state=0).fit(*spectra(60, 0))
    assert model.score(*spectra(200, 1)) > 0.98


def test_zooms_do_not_merge_two_widths():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    bumps = np.exp(-((np.linspace(-6, 6, 50) / (1 + 0.15 * y[:, None])) ** 2))
    model = CNNClassifier(max_iter=1).fit(bumps + 0.02 * rng.normal(size=bumps.shape), y)
    assert model.resolved_params_["random_shift"] and not model.resolved_params_["random_zoom"]


def with_wild_value(X, value):
    X = X.copy()
    X.flat[3 * X[0].size] = value
    return X


def test_one_wild_value_does_not_spoil_a_cnn():
    X, y = spectra(60, 0)
    model = CNNClassifier(conv_dims=1, max_iter=40, random_state=0)
    assert model.fit(with_wild_value(X, -999), y).score(*spectra(200, 1)) > 0.95


@pytest.mark.parametrize(
    ("params", "container"),
    [
        ({}, sparse.csr_matrix),
        ({"hidden_layer_sizes": ()}, np.asarray),
        ({"scaling": "standard"}, np.asarray),
        ({}, np.asarray),
    ],
)
@pytest.mark.parametrize("share", [1, 0.2])
def test_nor_a_table(params, container, share):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 4)) * (rng.random((900, 4)) < share)
    y, wild = X[:, 0] + 0.05 * rng.normal(size=900), container(with_wild_value(X[:600], 99_999))
    model = DNNRegressor(**params, random_state=0).fit(wild, y[:600])
    assert model.score(container(X[600:]), y[600:]) > 0.85


def test_a_far_value_with_a_far_target_is_believed():
    X = with_wild_value(np.random.default_rng(0).normal(size=(200, 1)), 500)
    model = DNNRegressor(random_state=0).fit(X, 2 * X[:, 0])
    assert_allclose(model.predict([[300.0]]), 600, rtol=0.05)


@pytest.mark.parametrize("kind", [DNNClassifier, CNNClassifier])
def test_the_bounds_are_saved_and_exported(kind):
    runtime = pytest.importorskip("onnxruntime")
    X, y = spectra(60, 0)
    X = with_wild_value(X[:, 45:58], -999).astype(np.float32)
    model = pickle.loads(pickle.dumps(kind(max_iter=2, scaling="standard").fit(X, y)))
    assert_array_equal(model.predict_proba(with_wild_value(X, -50)), model.predict_proba(X))
    session = runtime.InferenceSession(to_onnx(model).SerializeToString())
    assert_allclose(session.run(None, {"X": X})[1], model.predict_proba(X), atol=1e-4)
