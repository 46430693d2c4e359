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
ENCODER = learn(X)
CITY, LOCAL = X.columns.get_indexer(["city", "local"])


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
    assert_array_equal(restored.encode_training(X), ENCODER.encode_training(X))


def test_any_text_is_saved_exactly_and_compactly():
    levels = ["x" * 10**5, "a\0", "a", "東京", "\udc80", *(f"v{k}" for k in range(1000))]
    state = learn(frame(levels * 2, object)).to_state()
    assert len(pickle.dumps(state)) < 200_000
    assert sorted(Encoder.from_state(state).encodings[0].levels) == sorted(levels)


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        (["folds"], lambda _: None),
        (["folds", "seed"], lambda _: -1),
        (["encodings"], lambda _: []),
        (["encodings", 0], lambda _: {}),
        (["encodings", 0, "type"], lambda _: "other"),
        (["encodings", 0, "kind"], lambda _: "text"),
        (["encodings", LOCAL, "parts"], lambda _: ["minute"]),
        (["encodings", LOCAL, "zone"], lambda _: "Nowhere/Land"),
        (["encodings", CITY, "n_one_hot"], lambda _: 99),
        (["encodings", CITY, "levels", "utf8"], lambda text: text[:-1]),
        (["encodings", CITY, "levels", "bounds"], lambda bounds: np.delete(bounds, 3)),
        (["encodings", CITY, "statistics", "table"], lambda table: table * np.nan),
        (["encodings", CITY, "statistics", "table"], lambda table: table.tolist()),
        (["encodings", CITY, "statistics", "pairs"], lambda pairs: pairs[::-1]),
        (["encodings", CITY, "statistics", "held_out"], lambda values: values[1:]),
    ],
)
def test_damage_is_noticed(path, damage):
    state = parent = copy.deepcopy(ENCODER.to_state())
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = damage(parent[path[-1]])
    with pytest.raises((ValueError, KeyError, TypeError)):
        Encoder.from_state(state)
