"""Saving an encoder."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_array_equal

from skdnn._inputs.columns import Encoder
from tests.data.common import frame, learn, mixed_columns

X = pd.DataFrame(mixed_columns())
ENCODER = learn(X, targets=X["note"].str.contains("late", na=False).to_numpy(int))
CITY, LOCAL, NOTE = (["columns", j] for j in X.columns.get_indexer(["city", "local", "note"]))


@pytest.mark.parametrize(
    "restore",
    [
        lambda encoder: Encoder.from_state(skops.io.loads(skops.io.dumps(encoder.to_state()))),
        lambda encoder: pickle.loads(pickle.dumps(encoder)),
    ],
    ids=["skops", "pickle"],
)
def test_round_trip(restore):
    restored = restore(ENCODER)
    assert restored.names(X.columns) == ENCODER.names(X.columns)
    assert_array_equal(restored.encode(X), ENCODER.encode(X))


def test_any_text_is_saved_exactly_and_compactly():
    levels = ["x" * 10**5, "a\0", "a", "東京", "\udc80", *(f"v{k}" for k in range(1000))]
    state = learn(frame(levels * 5, object)).to_state()
    assert len(pickle.dumps(state)) < 200_000
    assert sorted(Encoder.from_state(state).parts[0].encoding.levels) == sorted(levels)


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        (["aims"], lambda _: None),
        (["aims", "scale"], lambda _: np.ones(2)),
        (["agreements"], lambda x: x * np.nan),
        (["columns", 0, 0], lambda _: {}),
        (["columns", 0, 0, "kind"], lambda _: "other"),
        (["columns", 0, 0, "mark"], lambda _: ";"),
        ([*LOCAL, 0, "parts"], lambda _: ["minute"]),
        ([*LOCAL, 0, "zone"], lambda _: "Nowhere/Land"),
        ([*CITY, 0, "shares"], lambda _: np.zeros(99)),
        ([*CITY, 0, "levels", "utf8"], lambda text: text[:-1]),
        ([*CITY, 0, "levels", "bounds"], lambda bounds: np.delete(bounds, 3)),
        ([*CITY, 0, "statistics"], lambda table: table * np.nan),
        ([*CITY, 0, "statistics"], lambda table: table.tolist()),
        ([*NOTE, 1, "slopes"], lambda slopes: slopes[1:]),
    ],
)
def test_damage_is_noticed(path, damage):
    state = parent = copy.deepcopy(ENCODER.to_state())
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = damage(parent[path[-1]])
    with pytest.raises((ValueError, KeyError, TypeError)):
        Encoder.from_state(state)
