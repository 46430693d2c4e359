"""Seeded problems with the quirks of real data."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

TEST_ROWS = 1000
COLUMNS = {
    "normal": lambda z, rng: z,
    "skewed": lambda z, rng: np.exp(rng.uniform(0.5, 1.5) * z),
    "mostly zero": lambda z, rng: np.abs(z) * (rng.random(len(z)) < rng.uniform(0.03, 0.2)),
    "counts": lambda z, rng: np.floor(np.exp(z / 2)),
    "two-valued": lambda z, rng: 1.0 * (z > rng.normal()),
    "constant": lambda z, rng: np.ones(len(z)),
}
QUIRKS = ("none", "sorted", "duplicated", "late-varying", "repeated columns", "rare class")


@dataclass(frozen=True)
class Problem:
    description: str
    is_classification: bool
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def generate(seed: int) -> Problem:
    """One in ten is of signals."""
    rng = np.random.default_rng(seed)
    n_rows, quirk = round(200 * 4 ** rng.random()), rng.choice(QUIRKS)
    X, features = (_signals if seed % 10 == 9 else _table)(n_rows + TEST_ROWS, quirk, rng)
    is_classification, strength = quirk == "rare class" or rng.random() < 0.4, 3 * rng.random() ** 2
    n_outputs = rng.choice([2, 2, 3, 6]) if is_classification else 1
    scores = _standardise(features @ rng.normal(size=(features.shape[1], n_outputs)))
    if is_classification:
        logits = 2 * strength * scores
        logits[:, 0] -= (3 + strength) * (quirk == "rare class")
        y = (softmax(logits, axis=1).cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
        y[:n_outputs] = range(n_outputs)
    else:
        y = scores[:, 0] + rng.normal(size=len(X)) / (0.2 + 3 * strength)
        y = (y + rng.choice([0, 1e4])) * 10 ** rng.uniform(-8, 8)
    rows = np.arange(n_rows)
    if quirk == "sorted":
        rows = np.argsort(y[:n_rows], kind="stable")
    if quirk == "duplicated":
        rows = np.concatenate([rows, rng.choice(rows, n_rows // 2)])
    description = f"{X[rows].shape}, {n_outputs} outputs, {quirk}, strength {strength:.2f}"
    return Problem(description, is_classification, X[rows], y[rows], X[n_rows:], y[n_rows:])


def _table(n_rows, quirk, rng):
    """The columns, and the features that the target is linear in."""
    kinds = ["normal", *rng.choice(list(COLUMNS), round(30 ** rng.random()) - 1)]
    X = np.column_stack([COLUMNS[kind](rng.normal(size=n_rows), rng) for kind in kinds])
    if quirk == "late-varying":
        X[: (n_rows - TEST_ROWS) * 3 // 4, -1] = 0
    features = _standardise(X)[:, (rng.random(len(kinds)) < 0.6) | (np.arange(len(kinds)) == 0)]
    if rng.random() < 0.4:
        features = np.column_stack([np.tanh(features), np.tanh(features[:, 0] * features[:, -1])])
    if quirk == "repeated columns":
        X = np.hstack([X, X[:, :3]])
    shifts = rng.choice([0, 0, 1e3], X.shape[1])
    return (X + shifts) * 10 ** rng.uniform(-6, 6, X.shape[1]), features


def _signals(n_rows, quirk, rng):
    """Sums of a few bumps and waves, whose heights are the features."""
    length, n_channels = rng.choice([16, 32, 64]), rng.choice([1, 1, 3])
    times, place = np.linspace(0, 1, length)[:, None], rng.random((3, 1, n_channels))
    shapes = np.exp(-(((times - place) / 0.1) ** 2)) * np.cos(
        rng.uniform(0, 20, place.shape) * times
    )
    heights = rng.normal(size=(n_rows, 3))
    heights = np.exp(heights) if rng.random() < 0.3 else heights
    X = np.tensordot(heights, shapes, 1) + 0.1 * rng.normal(size=(n_rows, length, n_channels))
    if quirk == "late-varying":
        X[:, : length // 4] = 0
    return (X + rng.choice([0, 100])) * 10 ** rng.uniform(-4, 4), _standardise(heights)


def _standardise(X):
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
