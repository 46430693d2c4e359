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
QUIRKS = (
    *("none", "sorted", "duplicated", "late-varying", "repeated columns", "rare class"),
    *("groups", "customers", "drift", "jittered", "oversampled", "wild values"),
)
GEOMETRIES = ("position", "orientation", "scale")


@dataclass(frozen=True)
class Problem:
    description: str
    is_classification: bool
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray  # new rows, of new groups and later times
    y_test: np.ndarray
    groups: np.ndarray | None = None


def generate(seed: int) -> Problem:
    """One in ten is of signals, and one in twenty has labels that an augmentation could erase."""
    rng = np.random.default_rng(seed)
    if seed % 20 == 14:
        return _geometric(rng)
    n_rows, quirk = round(200 * 4 ** rng.random()), rng.choice(QUIRKS)
    X, features = (_signals if seed % 10 == 9 else _table)(n_rows + TEST_ROWS, quirk, rng)
    has_rare_class = quirk in ("rare class", "oversampled")
    is_classification, strength = has_rare_class or rng.random() < 0.4, 3 * rng.random() ** 2
    n_outputs = rng.choice([2, 2, 3, 6]) if is_classification else 1
    scores = _standardise(features @ rng.normal(size=(features.shape[1], n_outputs)))
    if quirk == "drift":
        X, scores = _drift(X, scores, rng)
    if is_classification:
        logits = 2 * strength * scores
        logits[:, 0] -= (3 + strength) * has_rare_class
        y = (softmax(logits, axis=1).cumsum(axis=1) < rng.random((len(X), 1))).sum(axis=1)
        y[:n_outputs] = range(n_outputs)
    else:
        y = scores[:, 0] + rng.normal(size=len(X)) / (0.2 + 3 * strength)
        y = (y + rng.choice([0, 1e4])) * 10 ** rng.uniform(-8, 8)
    rows, test_rows = _choose_rows(quirk, y[:n_rows], rng), np.arange(n_rows, len(X))
    if quirk == "oversampled":  # the model is asked for even odds, so it is scored on them
        test_rows = n_rows + _choose_rows(quirk, y[n_rows:], rng)
    X_train, X_test, detail = _disturb(quirk, X, rows, test_rows, rng)
    description = f"{X_train.shape}, {n_outputs} outputs, {quirk}{detail}, strength {strength:.2f}"
    groups = rows if quirk in ("groups", "customers", "jittered") else None
    return Problem(description, is_classification, X_train, y[rows], X_test, y[test_rows], groups)


def _choose_rows(quirk, y, rng):
    """Each stands for a group, as often as it is chosen."""
    rows = np.arange(len(y))
    if quirk == "sorted":
        return np.argsort(y, kind="stable")
    if quirk in ("duplicated", "jittered"):
        return np.concatenate([rows, rng.choice(rows, round(len(y) * rng.uniform(0.3, 2)))])
    if quirk == "oversampled":
        members = [rows[y == label] for label in np.unique(y)]
        return np.concatenate([np.resize(x, max(map(len, members))) for x in members])
    if quirk in ("groups", "customers"):
        size = 2 * 15 ** rng.random()
        rows = rows[: max(40, round(2 * len(y) / size))]
        sizes = rng.geometric(1 / size, len(rows)) if rng.random() < 0.5 else round(size)
        return rng.permutation(np.repeat(rows, sizes))
    return rows


def _disturb(quirk, X, rows, test_rows, rng):
    """The training and test samples, and a word on what was done to them."""
    spread = X.std(axis=0)
    if quirk in ("groups", "jittered"):
        looseness = 10 ** rng.uniform(-3, -0.3)
        noisy = (x + looseness * spread * rng.normal(size=x.shape) for x in (X[rows], X[test_rows]))
        return *noisy, f" of looseness {looseness:.3f}"
    if quirk == "customers":  # some columns describe the customer, and the others each visit
        visits = [rng.normal(size=(len(x), *X.shape[1:-1], 3)) for x in (rows, test_rows)]
        return np.c_[X[rows], visits[0]], np.c_[X[test_rows], visits[1]], ""
    X_train = X[rows]
    if quirk == "wild values":
        value = abs(X).max() * 10 ** rng.uniform(2, 6) * rng.choice([-1, 1])
        X_train.flat[rng.integers(X_train.size, size=rng.integers(1, 4))] = value
    return X_train, X[test_rows], ""


def _drift(X, scores, rng):
    """The target's level wanders, and a table has a column for the time."""
    level = np.cumsum(rng.normal(size=scores.shape), axis=0) * rng.random() / np.sqrt(len(X))
    return np.c_[X, np.arange(len(X))] if X.ndim == 2 else X, scores + level


def _geometric(rng):
    """A bump whose place, direction or width is the label."""
    geometry, is_image = rng.choice(GEOMETRIES), rng.random() < 0.4
    n_rows, n_classes = round(60 * 3 ** rng.random()), 2 if geometry == "orientation" else 3
    side, y = 16 if is_image else rng.choice([50, 100]), np.arange(n_rows + 300) % n_classes
    step, label = rng.uniform(0.03, 0.08), y[:, None]
    x = np.linspace(-0.5, 0.5, side) + (1 + is_image) * step * label * (geometry == "position")
    x = x * (2 * label - 1 if geometry == "orientation" else 1)
    x = x / (1 + 3 * step * label * (geometry == "scale"))
    X = np.exp(-((x / 0.08) ** 2)) + 0.5 * np.exp(-(((x - 0.25) / 0.05) ** 2))
    X = (X[:, None] * np.hanning(side)[:, None] if is_image else X)[..., None]
    X += rng.uniform(0.02, 0.15) * rng.normal(size=X.shape)
    description = f"{X[:n_rows].shape}, {n_classes} outputs, {geometry}, step {step:.2f}"
    return Problem(description, True, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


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
