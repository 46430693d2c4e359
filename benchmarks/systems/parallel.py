"""Jobs that run several fits through joblib. The warm-up run starts its pool of processes."""

from collections.abc import Callable

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.utils.parallel import Parallel, delayed

from benchmarks.accuracy import models
from benchmarks.data import load, make_hard_table
from benchmarks.systems.estimators import build
from benchmarks.workloads import Workload

# The batch is MLPClassifier's default; a smaller one would weigh its overhead more.
DIGITS = Workload("digits", 1_797, (64,), classes=10, batch=200, epochs=50)
GRID = {
    "hidden_layer_sizes": [(64,), (128,), (128, 64)],
    "activation": ["relu", "tanh"],
    "learning_rate_init": [1e-3, 3e-3],
}


def grid_search(system: str) -> Callable[[], dict]:
    X, y = load_digits(return_X_y=True)
    X = (X / 16).astype(np.float32)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(
        build(system, DIGITS), GRID, cv=folds, n_jobs=2, refit=False, error_score="raise"
    )
    return lambda: {"accuracy": float(search.fit(X, y).best_score_)}


def activation_search(system: str) -> Callable[[], dict]:
    """Each system at its defaults, but for the activation."""
    X, y = make_hard_table(5_000, 50)
    model = models.build(system, "classification", False, 0, {})
    name = "mlpclassifier__activation" if system == "mlp" else "activation"
    grid = {name: ["identity", "logistic", "tanh", "relu"]}
    search = GridSearchCV(model, grid, cv=3, n_jobs=2, error_score="raise")
    return lambda: {"accuracy": float(search.fit(X, y).best_score_)}


def two_fits(workload: Workload, backend: str) -> Callable[[], dict]:
    def run() -> dict:
        losses = Parallel(n_jobs=2, backend=backend)(delayed(_fit)(workload) for _ in range(2))
        return {"loss": losses[0]}

    return run


def _fit(workload: Workload) -> float:
    # Each process keeps its own data, so the time is that of sharing cores and not of copying.
    return float(build("skdnn", workload).fit(*load(workload)).loss_)
