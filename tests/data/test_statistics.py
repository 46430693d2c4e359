"""Target statistics: their values, and that no row sees its own target."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.data.common import frame, learn, lesson, read

N_ROWS = 300
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {"c": [f"k{x}" for x in rng.integers(50, size=N_ROWS)], "x": rng.normal(size=N_ROWS)}
)
WEIGHTS = rng.uniform(0.1, 3, N_ROWS)
TARGETS = {
    "two classes": rng.integers(2, size=N_ROWS),
    "three classes": rng.integers(3, size=N_ROWS),
    "many classes": rng.integers(30, size=N_ROWS),
    "outputs": rng.normal(1e6, [1, 50], (N_ROWS, 2)),
    "many outputs": rng.normal(size=(N_ROWS, 40)),
}


def statistics(reader, matrix):
    return matrix[:, ~reader.is_one_hot & (reader.owners == 0)]


def shown(table=X, **options):
    return statistics(*read(table, **options))


def oracle(level, y, seen):
    if (level == X.c).sum() < 5:
        return np.zeros(y.shape[1])
    weights = WEIGHTS / WEIGHTS.mean()
    spread = np.sqrt(np.cov(y.T, aweights=weights, ddof=0).reshape(y.shape[1], -1).diagonal())
    mean = np.average(y, axis=0, weights=weights * seen)
    own = weights * seen * (level == X.c).to_numpy()
    return own @ (y - mean) / (own.sum() + 10) / spread


@pytest.mark.parametrize(
    ("task", "as_columns"),
    [
        ("two classes", lambda y: y[:, None]),
        ("three classes", lambda y: np.eye(3)[y]),
        ("outputs", lambda y: y),
    ],
)
def test_statistics_match_their_formula(task, as_columns):
    reader, training = read(X, targets=TARGETS[task], weights=WEIGHTS)
    y, folds = as_columns(TARGETS[task]), np.arange(N_ROWS) % 4
    everything = [oracle(level, y, True) for level in X.c]
    held_out = [oracle(level, y, folds != fold) for level, fold in zip(X.c, folds, strict=True)]
    assert_allclose(statistics(reader, reader.check(X)), everything, atol=1e-6)
    assert_allclose(statistics(reader, training), held_out, atol=1e-6)


@pytest.mark.parametrize("task", TARGETS)
def test_a_row_does_not_depend_on_the_targets_of_its_fold(task):
    targets, own = TARGETS[task], np.arange(0, N_ROWS, 4)
    changed = targets.copy()
    changed[own] = targets[own[::-1]]
    before, after = shown(targets=targets), shown(targets=changed)
    assert_allclose(after[own], before[own], atol=1e-6)
    assert abs(after - before).max() > 0.1


def test_a_missing_target_is_left_out():
    y, is_gap = TARGETS["outputs"].copy(), np.arange(N_ROWS) % 7 == 0
    y[is_gap, 0] = np.nan
    found = shown(targets=y)
    assert_allclose(found[:, 1], shown(targets=TARGETS["outputs"])[:, 1], atol=1e-6)
    assert np.isfinite(found).all() and 0.05 < found[:, 0].std() < 0.3


@pytest.mark.parametrize("n_rows", [N_ROWS, 150])
def test_rows_that_come_again_are_cross_fitted_afresh(n_rows):
    y, rows = TARGETS["three classes"], np.random.default_rng(0).permutation(N_ROWS)[:n_rows]
    reader, _ = read(X, targets=y)
    again = statistics(*reader.learn_more(X.iloc[rows], lesson(y[rows], is_stream=True)))
    stored = statistics(reader, reader.check(X))[rows]
    fresh, leaked = (np.corrcoef(x[:, 0], y[rows] == 0)[0, 1] for x in (again, stored))
    assert abs(fresh) < 0.15 < 0.25 < leaked


def test_new_rows_are_shown_the_stored_statistics():
    reader, _ = read(X, targets=TARGETS["three classes"])
    later = lesson(np.random.default_rng(1).integers(3, size=N_ROWS), is_stream=True)
    assert_array_equal(reader.learn_more(X, later)[1], reader.check(X))


@pytest.mark.parametrize("scale", [1e-300, 1e307])
def test_only_the_ratios_of_weights_matter(scale):
    assert_allclose(shown(weights=WEIGHTS * scale), shown(weights=WEIGHTS), atol=1e-7)


def test_an_identifier_is_shown_to_half_of_its_rows():
    ids = np.arange(1200) // 6
    y = np.sin(ids * 9.0)[:, None]
    reader, matrix = read(frame(ids, "category"), targets=y, groups=ids)
    assert reader.encoder.names(["c"]) == ["c:known", "c:target"]
    is_known = matrix[:, 0] == 1
    assert set(np.bincount(ids, is_known)) == {3} and not matrix[~is_known].any()
    assert np.corrcoef(matrix[is_known, 1], y[is_known, 0])[0, 1] > 0.95


def test_levels_within_the_user_s_groups_are_not_used():
    ids = np.arange(1200) // 6
    X = pd.DataFrame({"id": ids, "shop": np.arange(1200) % 30}, dtype="category")
    assert learn(X, groups=ids, are_given=True).kinds() == [(), ("category",)]


def test_constant_targets_give_zeros():
    assert not shown(targets=np.full((N_ROWS, 1), 0.1), weights=WEIGHTS).any()


def test_two_thousand_classes_are_told_apart_in_sixteen_columns():
    classes = np.arange(10_000) // 5
    table = frame(classes, "category")
    reader, _ = read(table, targets=classes)
    matrix = statistics(reader, reader.check(table))
    assert matrix.shape == (10_000, 16)
    assert len(np.unique(matrix, axis=0)) > 1900


def test_rare_values_leave_nothing_behind():
    table = frame([f"id{i}" for i in [*range(5000), *[0, 1, 2] * 3]] + [None] * 1000)
    ((_, category),) = learn(table).parts
    assert category.levels == ("",)
