"""Free text: which columns are taken for it, and the linear model that scores it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skdnn._inputs.columns import ridge
from tests.data.common import frame, learn, lesson, read, reviews

TEXTS, LABELS = reviews(400)


@pytest.mark.parametrize(
    ("write", "is_text"),
    [
        ("Ford Focus 1.{} TDCi".format, True),
        ("这部电影很好看{}".format, True),
        ("drama|crime|tag{}".format, True),
        ("customer {}".format, False),
        ("ann.lee{}@example.org".format, False),
        ("a3f1-77be-{}".format, False),
    ],
)
def test_values_of_several_words_are_text(write, is_text):
    assert ("text" in learn(frame(list(map(write, range(60))))).kinds()[0]) == is_text


@pytest.mark.parametrize("listing", [["c"], [0], [True]])
def test_a_listed_column_is_text_and_a_category(listing):
    X = frame(["ab", "cd", "ef"] * 10)
    assert learn(X, text_features=listing).kinds() == [("category", "text")]
    assert learn(X, None, text_features=listing).kinds() == [("text",)]


def test_none_or_a_listed_category_is_not_text():
    X = frame(TEXTS)
    assert learn(X, text_features=None).kinds() == learn(X, ["c"]).kinds() == [()]


def test_case_gaps_and_unknown_words():
    encoder = learn(frame(TEXTS), targets=LABELS)
    scores = encoder.encode(frame(["so superb", " So  SUPERB", "so dreadful", None, "?", "ЖЖ"]))
    assert scores[0] == scores[1] > 0 > scores[2] and not scores[3:].any()


def test_a_row_is_scored_without_the_targets_of_its_fold():
    changed, own = LABELS.copy(), np.arange(0, 400, 4)
    changed[own[:20]] = LABELS[own[:20]][::-1]
    before, after = (read(frame(TEXTS), targets=y)[1] for y in (LABELS, changed))
    assert_allclose(after[own], before[own], atol=1e-5)
    assert abs(after - before).max() > 0.05


def test_text_that_says_nothing_is_forgotten():
    reader, matrix = read(frame(TEXTS), targets=np.random.default_rng(5).permutation(LABELS))
    assert not matrix.any() and not len(reader.encoder.parts[1].encoding.terms)


def test_a_later_call_cross_fits_only_the_rows_that_come_again():
    reader, first = read(frame(TEXTS), targets=LABELS)
    assert_array_equal(reader.learn_more(frame(TEXTS), lesson(LABELS))[1], first)
    texts, labels = reviews(400, seed=1)
    later = reader.learn_more(frame(texts), lesson(labels))[1]
    assert_array_equal(later, reader.check(frame(texts)))


def test_the_ridges_solve_their_equations(monkeypatch):
    monkeypatch.setattr(ridge, "TOLERANCE", 1e-5)
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(30, 50)) * (rng.random((30, 50)) < 0.2)).astype(np.float32)
    y, weights, variances = rng.normal(size=(30, 2)), rng.random((30, 2)), rng.random((50, 2))
    weights[:5] = 0
    duals = ridge.solve_ridges(sparse.csr_matrix(X), y, weights, variances.astype(np.float32))
    for penalty, dual in zip(ridge.PENALTIES, duals, strict=True):
        for k in range(2):
            weighted = X.T * weights[:, k]
            matrix = weighted @ X + np.diag(penalty / variances[:, k])
            expected = np.linalg.solve(matrix, weighted @ y[:, k])
            assert_allclose(variances[:, k] * (X.T @ dual[:, k]), expected, atol=1e-3)
