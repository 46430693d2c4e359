"""Fits and scores one system on one set, inside the system's worker."""

import time
import warnings
from statistics import fmean
from typing import Any

import numpy as np
from sklearn import datasets as toy_sets
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import StratifiedKFold

from benchmarks.accuracy import frame_models
from benchmarks.accuracy.datasets import TABLE_TASKS, Dataset, split
from benchmarks.accuracy.frames import Frame
from benchmarks.accuracy.models import build
from benchmarks.accuracy.reviews import Reviews
from benchmarks.accuracy.settings import Settings
from benchmarks.accuracy.tables import MEASURES

# One floor for every system, whatever the precision of its probabilities.
SMALLEST_PROBABILITY = 1e-15


def held_out(system: str, dataset: Dataset, settings: Settings) -> dict[str, Any]:
    runs, task = [], TABLE_TASKS[dataset.regression]
    for seed in range(settings.seeds):
        model = build(system, dataset.task, dataset.regression, seed, dict(settings.params))
        runs.append(score(model, task, *split(dataset, settings.validate, seed)))
    return _average(runs)


def warm_up(system: str, dataset: Dataset) -> None:
    """An untimed fit on two rows of each class, in which a system compiles its code."""
    X, y, _, _ = split(dataset, False, 0)
    rows = np.concatenate([np.flatnonzero(y == label)[:2] for label in np.unique(y)])
    build(system, dataset.task, dataset.regression, 0, {}).fit(X[rows], y[rows])


def cross_validated(system: str, toy: str, params: dict[str, Any], seeds: int) -> dict[str, Any]:
    X, y = getattr(toy_sets, f"load_{toy}")(return_X_y=True)
    runs = []
    for seed in range(seeds):
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
            model = build(system, "classification", False, seed, params)
            runs.append(score(model, "classification", X[train], y[train], X[test], y[test]))
    return _average(runs)


def on_one_split(
    system: str, case: Frame | Reviews, validate: bool, seeds: int, params: dict[str, Any]
) -> dict[str, Any]:
    """Only the model's seed varies, so that every run has the rows that the peers had."""
    data = case.split(validate)
    models = (frame_models.build(system, case.task, data[0], seed, params) for seed in range(seeds))
    return _average([score(model, case.task, *data) for model in models])


def score(
    model: Any, task: str, X: Any, y: np.ndarray, X_test: Any, y_test: np.ndarray
) -> dict[str, Any]:
    """Fit and score. Every task but "regression" and "intervals" is a classification."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = time.perf_counter()
        model.fit(X, y)
        run: dict[str, Any] = {"seconds": time.perf_counter() - start, "rows": len(y)}
    run["warnings"] = sorted({warning.category.__name__ for warning in caught})
    predicted = model.predict(X_test)
    if task == "intervals":
        return run | _interval(predicted, y_test)
    predicted = predicted.reshape(y_test.shape)  # CatBoost's classes can come as a column
    if task == "regression":
        return run | {"error": float(np.sqrt(np.mean((predicted - y_test) ** 2)) / y_test.std())}
    is_true = y_test[:, None] == model.classes_
    of_truth = np.sum(model.predict_proba(X_test) * is_true, axis=1, dtype=np.float64)
    # A class that training never saw is an error. In the log loss it would add the same large
    # amount for every system and hide their differences, so its rows are left out.
    log_loss = -np.log(np.maximum(of_truth[is_true.any(axis=1)], SMALLEST_PROBABILITY)).mean()
    return run | {"error": float(np.mean(predicted != y_test)), "log_loss": float(log_loss)}


def _interval(predicted: np.ndarray, y: np.ndarray) -> dict[str, float]:
    low, high = predicted.T
    pinball = fmean(
        mean_pinball_loss(y, bound, alpha=quantile)
        for bound, quantile in zip((low, high), frame_models.QUANTILES, strict=True)
    )
    return {"coverage": fmean((low <= y) & (y <= high)), "pinball": float(pinball / y.std())}


def _average(runs: list[dict[str, Any]]) -> dict[str, Any]:
    keys = [key for key in MEASURES if key in runs[0]]
    means: dict[str, Any] = {key: fmean(run[key] for run in runs) for key in keys}
    warned = sorted({name for run in runs for name in run["warnings"]})
    return means | {"warnings": ", ".join(warned) or None, "runs": runs}
