"""Fits and scores one system on one set, inside the system's worker."""

import time
import warnings
from statistics import fmean
from typing import Any

import numpy as np
from sklearn import datasets as toy_sets
from sklearn.model_selection import StratifiedKFold

from benchmarks.accuracy.datasets import Dataset, split
from benchmarks.accuracy.models import build
from benchmarks.accuracy.settings import Settings

# One floor for every system, whatever the precision of its probabilities.
SMALLEST_PROBABILITY = 1e-15


def held_out(system: str, dataset: Dataset, settings: Settings) -> dict[str, Any]:
    runs = []
    for seed in range(settings.seeds):
        model = build(system, dataset.task, dataset.regression, seed, dict(settings.params))
        runs.append(_score(model, dataset.regression, *split(dataset, settings.validate, seed)))
    return _average(runs)


def cross_validated(system: str, toy: str, params: dict[str, Any], seeds: int) -> dict[str, Any]:
    X, y = getattr(toy_sets, f"load_{toy}")(return_X_y=True)
    runs = []
    for seed in range(seeds):
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
            model = build(system, "classification", False, seed, params)
            runs.append(_score(model, False, X[train], y[train], X[test], y[test]))
    return _average(runs)


def _score(
    model: Any,
    regression: bool,
    X: np.ndarray,
    y: np.ndarray,
    X_test: np.ndarray,
    y_test: np.ndarray,
) -> dict[str, Any]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.perf_counter()
        model.fit(X, y)
        run: dict[str, Any] = {"seconds": time.perf_counter() - start, "rows": len(X)}
    run["warnings"] = sorted({warning.category.__name__ for warning in caught})
    predicted = model.predict(X_test)
    if regression:
        return run | {"error": float(np.sqrt(np.mean((predicted - y_test) ** 2)) / y_test.std())}
    # A class that training never saw has probability zero.
    is_true = y_test[:, None] == model.classes_
    of_truth = np.sum(model.predict_proba(X_test) * is_true, axis=1, dtype=np.float64)
    log_loss = -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY)).mean()
    return run | {"error": float(np.mean(predicted != y_test)), "log_loss": float(log_loss)}


def _average(runs: list[dict[str, Any]]) -> dict[str, Any]:
    keys = [key for key in ("error", "log_loss", "seconds") if key in runs[0]]
    means: dict[str, Any] = {key: fmean(run[key] for run in runs) for key in keys}
    warned = sorted({name for run in runs for name in run["warnings"]})
    return means | {"warnings": ", ".join(warned) or None, "runs": runs}
