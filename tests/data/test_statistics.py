"""Target statistics: their values, and that no row sees its own target."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skdnn._inputs.columns.encodings import hash_rows
from skdnn._inputs.columns.tables import open_table
from tests.data.common import frame, learn

N_ROWS = 300
rng = np.random.default_rng(0)
X = pd.DataFrame({"c": rng.integers(80, size=N_ROWS).astype(str), "x": rng.normal(size=N_ROWS)})
WEIGHTS = rng.uniform(0.1, 3, N_ROWS)
TARGETS = {
    "two classes": rng.integers(2, size=N_ROWS),
    "three classes": rng.integers(3, size=N_ROWS),
    "many classes": rng.integers(30, size=N_ROWS),
    "outputs": rng.normal(1e6, [1, 50], (N_ROWS, 2)),
    "many outputs": rng.normal(size=(N_ROWS, 40)),
}


def statistics(encoder, matrix):
    return matrix[:, ~encoder.is_one_hot & ~encoder.is_number]


def oracle(level, y, seen):
    if (level == X.c).sum() == 1:
        return np.zeros(y.shape[1])
    weights = WEIGHTS / WEIGHTS.mean() * seen
    mean = np.average(y, axis=0, weights=weights)
    spread = np.sqrt(np.average((y - mean) ** 2, axis=0, weights=weights))
    own = weights * (level == X.c).to_numpy()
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
    encoder = learn(X, targets=TARGETS[task], weights=WEIGHTS)
    y = as_columns(TARGETS[task])
    folds = encoder.folds.assign(hash_rows(encoder.encodings, open_table(X)))
    assert np.bincount(folds, minlength=10).min() > 15
    everything = [oracle(level, y, True) for level in X.c]
    held_out = [oracle(level, y, folds != fold) for level, fold in zip(X.c, folds, strict=True)]
    assert_allclose(statistics(encoder, encoder.encode(X)), everything, atol=1e-6)
    assert_allclose(statistics(encoder, encoder.encode_training(X)), held_out, atol=1e-6)


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("table", [X, X[["c"]]], ids=["distinct rows", "twins"])
def test_a_row_does_not_depend_on_its_own_target(task, table):
    targets = TARGETS[task]
    encoder = learn(table, targets=targets, weights=WEIGHTS)
    before = encoder.encode_training(table)
    for row in range(5):
        changed = targets.copy()
        changed[row] = (targets[row] + 1) % (targets.max() + 1) if targets.ndim == 1 else 1e12
        after = learn(table, targets=changed, weights=WEIGHTS).encode_training(table)
        assert_array_equal(after[row], before[row])
        assert not np.array_equal(after, before)


def test_rows_that_come_again_are_encoded_as_before():
    encoder = learn(X, targets=TARGETS["outputs"])
    batch = np.random.default_rng(0).permutation(N_ROWS)[:50]
    again = X.iloc[batch].astype({"c": int, "x": np.float32})
    expected = statistics(encoder, encoder.encode_training(X))[batch]
    assert_array_equal(statistics(encoder, encoder.encode_training(again)), expected)


def test_the_order_of_rows_does_not_matter():
    order = np.random.default_rng(0).permutation(N_ROWS)
    y = TARGETS["three classes"]
    shuffled = learn(X.iloc[order], targets=y[order])
    assert_allclose(shuffled.encode_training(X), learn(X, targets=y).encode_training(X), atol=1e-7)


@pytest.mark.parametrize("scale", [1e-300, 1e307])
def test_only_the_ratios_of_weights_matter(scale):
    expected = learn(X, weights=WEIGHTS).encode_training(X)
    assert_allclose(learn(X, weights=WEIGHTS * scale).encode_training(X), expected, atol=1e-7)


def test_a_lone_column_keeps_its_signal():
    levels = np.arange(3000) % 100
    y = np.sin(levels)[:, None]
    table = frame(levels, "category")
    encoder = learn(table, targets=y)
    assert encoder.folds.splits_twins
    assert np.corrcoef(encoder.encode_training(table)[:, -1], y[:, 0])[0, 1] > 0.99


def test_twins_of_no_weight_take_no_turn():
    table, y = X[["c"]], TARGETS["outputs"]
    kept = np.arange(N_ROWS) % 5 > 0
    matrix = learn(table, targets=y, weights=kept).encode_training(table, kept)
    without = learn(table[kept], targets=y[kept]).encode_training(table[kept])
    assert_array_equal(matrix[kept], without)


def test_constant_targets_give_zeros():
    encoder = learn(X, targets=np.full((N_ROWS, 1), 0.1), weights=WEIGHTS)
    assert not statistics(encoder, encoder.encode_training(X)).any()


def test_ten_thousand_classes_are_told_apart_in_sixteen_columns():
    classes = np.arange(20_000) // 2
    table = frame(classes, "category")
    encoder = learn(table, targets=classes)
    matrix = encoder.encode(table)
    assert matrix.shape == (20_000, 16)
    assert len(np.unique(matrix, axis=0)) > 9000


def test_identifiers_leave_nothing_behind():
    table = frame([f"id{i}" for i in [*range(5000), 0, 1, 2]] + [None] * 1000)
    (category,) = learn(table).encodings
    assert category.levels == ("",)
    assert category.statistics is None
