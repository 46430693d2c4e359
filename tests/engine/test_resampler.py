"""Resizing, the random moves, and averaging with the mirror image."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skdnn._plan.prediction import predict
from tests.engine import harness, noise, oracle
from tests.engine.harness import check, random_examples, random_model, random_rows
from tests.engine.oracle import Move

MOVES = {"random_shift": 2, "random_flip": True, "random_zoom": 0.4}


def test_the_oracle_s_moves_are_the_familiar_ones():
    x = np.random.default_rng(0).normal(size=(5, 5, 2))

    def moved(**move):
        return oracle.resample(x, (5, 5), Move(**move))

    assert_allclose(moved(mirrored=True), x[:, ::-1])
    assert_allclose(moved(down=1, right=-2), x[[0, 0, 1, 2, 3]][:, [2, 3, 4, 4, 4]])
    assert_allclose(moved(degrees=90), np.rot90(x, -1))
    assert_allclose(moved(zoom=2)[::2, ::2], x[1:4, 1:4])


@pytest.mark.parametrize(
    ("row", "resized"), [([0, 4], [0, 1, 3, 4]), ([0, 7, 14, 21], [5, 16]), ([5], [5, 5, 5])]
)
def test_resizing_aligns_the_edges_and_not_the_centres(row, resized):
    model = random_model((len(row), 1), filters=(2,), image_size=len(resized))
    X = np.array(row, np.uint8)[None, :, None]
    assert_allclose(predict(model, X, np.float32, 1, target="augmentation_0"), [resized], 1e-6)


@pytest.mark.parametrize("size", [(5, 7), (36, 3), (50, 11)], ids=str)
def test_shrinking_smooths_as_pillow_does(size):
    Image = pytest.importorskip("PIL.Image")
    model = random_model((37, 23, 1), filters=(2,), image_size=size)
    X = random_rows(model, 1)
    expected = Image.fromarray(X[0, ..., 0]).resize(size[::-1], Image.Resampling.BILINEAR)
    found = predict(model, X, np.float32, 1, target="augmentation_0")
    assert_allclose(found.reshape(size), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((5, 7, 3), {"image_size": (12, 9)}),
        ((13, 11, 1), {"image_size": 4}),
        ((40, 5, 3), {"image_size": (3, 8)}),
        ((21, 30, 2), {"image_size": (1, 4), "random_rotation": 90, **MOVES}),
        ((1, 1, 17), {"image_size": 3}),
        ((6, 7, 2), {"random_rotation": 180}),
        ((6, 7, 2), {"random_zoom": 0.9}),
        ((6, 9, 3), {"image_size": (8, 5), "random_rotation": 30, **MOVES}),
        ((31, 2), {"random_zoom": 0.3}),
        ((31, 5), {"image_size": 12, **MOVES}),
    ],
    ids=str,
)
def test_matches_the_oracle(shape, options, instruction_set):
    check(random_model(shape, filters=(3,), pooling=None, **options), 11)


def test_the_moves_cover_their_ranges():
    model = random_model((6, 6, 1), filters=(2,), random_rotation=30, **MOVES)
    (moves,) = noise.reproduce(model, 500, harness.SEED, harness.STEP).values()
    moves = np.array(moves)
    assert_allclose(moves.min(axis=0), [-2, -2, 0, -30, 0.6], rtol=0.05)
    assert_allclose(moves.max(axis=0), [2, 2, 1, 30, 1.4], rtol=0.05)
    assert_allclose(np.corrcoef(moves.T), np.eye(5), atol=0.15)


@pytest.mark.parametrize("n_networks", [1, 2])
@pytest.mark.parametrize(
    ("shape", "size"), [((5, 8, 2), None), ((5, 8, 2), (6, 11)), ((9, 3), None)], ids=str
)
def test_prediction_averages_with_the_mirror_image(shape, size, n_networks, instruction_set):
    options = {"filters": (3,), "image_size": size, "n_networks": n_networks, **MOVES}
    model = random_model(shape, average_flips=True, **options)
    X = random_rows(model, 7)
    views = [
        oracle.forward(network, oracle.arrays_of(network), rows)[0]
        for rows in (X, X[..., ::-1, :])
        for network in model.networks()
    ]
    expected = np.mean([values["output"][:, 0, 0] for values in views], axis=0)
    assert_allclose(predict(model, X, np.float32, 1), expected, atol=1e-5)
    features = np.hstack([values["flatten_0"][:, 0, 0] for values in views[:n_networks]])
    assert_allclose(predict(model, X, np.float32, 1, target="flatten_0"), features, atol=1e-5)


def test_training_sees_one_view():
    model = random_model((5, 8, 2), filters=(3,), average_flips=True)
    harness.check_gradients(model, random_examples(model, 7))
