import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from skdnn import DNNClassifier
from skdnn._data.relatives import find_groups


def groups_of(X, y=None, keys=()):
    return find_groups(
        X, np.arange(X.shape[0]), np.zeros(X.shape[0], int) if y is None else y, keys
    )


def related(n_columns, noise, n_groups=200, size=5):
    rng, truth = np.random.default_rng(0), np.arange(n_groups * size) % n_groups
    X = rng.normal(size=(n_groups, n_columns))[truth]
    return X + noise * rng.normal(size=X.shape), rng.integers(2, size=n_groups)[truth], truth


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_matrix])
@pytest.mark.parametrize("size", [2, 40])
def test_copies_of_a_row_are_one_group(container, size):
    X, _, truth = related(3, 0, 100, size)
    assert (groups_of(container(X)) == truth).all()


@pytest.mark.parametrize(("n_columns", "noise"), [(4, 0.01), (10, 0.1), (200, 0.3)])
@pytest.mark.parametrize(("n_groups", "size"), [(600, 2), (200, 5), (30, 40)])
def test_so_are_near_copies_in_any_units(n_columns, noise, n_groups, size):
    X, y, truth = related(n_columns, noise, n_groups, size)
    assert adjusted_rand_score(truth, groups_of(X * np.logspace(-5, 5, n_columns) + 7, y)) > 0.9


def test_and_rows_of_one_identifier():
    X, y, truth = related(4, 9)
    assert (groups_of(X, y, [truth]) == truth).all()
    assert (groups_of(np.c_[X, truth], y[:, None] * 2.5) == truth).all()


def test_a_column_with_a_smooth_effect_or_none_is_no_identifier():
    X, _, levels = related(4, 9)
    noise = np.random.default_rng(1).normal(size=(len(X), 1))
    for y in (noise, levels[:, None] + noise * 9):
        assert groups_of(np.c_[X, levels], y).max() == len(X) - 1


def test_rows_of_few_values_are_not_taken_for_copies():
    X = np.random.default_rng(0).integers(2, size=(2000, 7))
    assert groups_of(X, X.sum(axis=1) % 2).max() == len(X) - 1


def test_one_common_row_is_spread_over_the_folds():
    X = np.vstack([np.zeros((200, 3)), related(3, 0, 50, 2)[0]])
    groups = groups_of(X)
    assert len(set(groups[:200])) == 200 and len(set(groups[200:])) == 50


@pytest.mark.parametrize(("n_blobs", "n_classes"), [(8, 2), (30, 30)])
def test_clusters_that_are_the_classes_are_learnt(n_blobs, n_classes):
    X, y = make_blobs(900, 8, centers=n_blobs, cluster_std=0.2, random_state=0)
    model = DNNClassifier(n_networks=2, random_state=0).fit(X[:600], y[:600] % n_classes)
    assert model.score(X[600:], y[600:] % n_classes) == 1
