"""Jobs that time the whole of an estimator's `fit`, input checks included."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from benchmarks.data import load, make_hard_table
from benchmarks.systems.estimators import build
from benchmarks.workloads import Workload


def train(workload: Workload, system: str, params: dict | None = None) -> Callable[[], dict]:
    X, y = load(workload)
    return lambda: _fit(build(system, workload).set_params(**params or {}), X, y)


def resume(workload: Workload, epochs_before: int) -> Callable[[], dict]:
    """The workload's epochs as they run after `epochs_before` others, optimiser state and all."""
    X, y = load(workload)
    model = build("skdnn", workload).set_params(max_iter=epochs_before, warm_start=True).fit(X, y)
    model.set_params(max_iter=workload.epochs)
    return lambda: _fit(deepcopy(model), X, y)


def train_defaults(rows: int, columns: int) -> Callable[[], dict]:
    from skdnn import DNNClassifier

    X, y = make_hard_table(rows, columns)
    return lambda: _fit(DNNClassifier(random_state=0), X, y)


def arithmetic_limit(n_threads: int) -> float:
    """Float32 FLOP/s. The best of several, since a low reading would flatter every share of it."""
    from skdnn._engine.machine import multiply_add_rate

    # A short-lived team can find all its threads on one core.
    return max(
        max(multiply_add_rate(n_threads), n_threads * multiply_add_rate(1)) for _ in range(5)
    )


def has_bfloat16() -> bool:
    from skdnn._engine import machine

    return machine.active.has_bfloat16


def _fit(model: Any, X: Any, y: np.ndarray) -> dict:
    model.fit(X, y)
    return {"loss": float(model.loss_), "epochs": int(model.n_iter_)}
