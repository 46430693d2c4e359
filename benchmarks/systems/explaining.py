"""Jobs that time `contributions` for the default networks, and check it by brute force."""

from collections.abc import Callable, Sequence
from itertools import product
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skdnn import DNNClassifier, DNNRegressor
from skdnn.inspection import contributions

TRAINING_ROWS = 3_000
WORDS = np.array(["late", "broken", "fine", "quick", *(f"word{number}" for number in range(60))])


def simulate(n_rows: int, n_columns: int, is_mixed: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and a signal in which up to three columns interact."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_columns, n_rows))
    signal = (
        x[0] * x[1]
        + np.sin(2 * x[2])
        + np.prod(np.tanh(2 * x[1:4]), axis=0)
        + x[3:].sum(axis=0) / 3
    )
    frame = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    if is_mixed:
        words = rng.choice(WORDS, (n_rows, 5))
        signal += (words == "broken").any(axis=1)
        frame["x0"] = frame["x0"].mask(rng.random(n_rows) < 0.1)
        frame["x3"] = [f"town {number:.0f}" for number in 4 * x[3]]
        frame["x4"] = pd.Timestamp("2024-01-01") + pd.to_timedelta((200 * x[4]).round(), "D")
        frame["x5"] = list(map(" ".join, words))
    return frame, signal


def explain(kind: str, n_background: int) -> Callable[[], dict]:
    X, y = simulate(TRAINING_ROWS + n_background, 20, kind != "numbers")
    model: Any = DNNRegressor(random_state=0)
    if kind == "pipeline":
        columns = make_column_transformer(
            (StandardScaler(), X.select_dtypes(float).columns),
            (OneHotEncoder(handle_unknown="ignore"), ["x3"]),
            (TfidfVectorizer(), "x5"),
            sparse_threshold=0,
        )
        model = make_pipeline(columns, model)
    model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])

    def run() -> dict:
        return {"base": contributions(model, X[:100], X[TRAINING_ROWS:], random_state=0).base_value}

    return run


def errors(loss: str, sizes: Sequence[int]) -> list[tuple[int, float, float, float]]:
    X, y = simulate(TRAINING_ROWS + max(sizes), 6, is_mixed=True)
    if loss == "log_loss":
        model, y = DNNClassifier(random_state=0), y > 0
    else:
        model = DNNRegressor(loss=loss, random_state=0)
        y = np.random.default_rng(0).poisson(np.exp(y / 2)) if loss == "poisson" else y
    model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    output, rows, found = getattr(model, "decision_function", model.predict), X[:10], []
    for size in sizes:
        background = X[TRAINING_ROWS : TRAINING_ROWS + size]
        result = contributions(model, rows, background, random_state=0)
        exact = np.array([_exact(output, row, background) for _, row in rows.iterrows()])
        misses, norms = (np.linalg.norm(x, axis=1) for x in (result.values - exact, exact))
        gap = abs(result.base_value + result.values.sum(axis=1) - output(rows)).max()
        found.append(
            (size, np.linalg.norm(misses) / np.linalg.norm(norms), max(misses / norms), gap)
        )
    return found


def _exact(output: Callable, row: pd.Series, background: pd.DataFrame) -> np.ndarray:
    n, values = len(row), np.zeros(len(row))
    for members in map(np.array, product([False, True], repeat=n)):
        worth, size = output(background.assign(**row[members])).mean(), members.sum()
        values[members] += worth / (n * comb(n - 1, max(size - 1, 0)))
        values[~members] -= worth / (n * comb(n - 1, min(size, n - 1)))
    return values
