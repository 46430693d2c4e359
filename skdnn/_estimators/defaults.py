"""The rules that give each "auto" its value. The manual has them in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, prod
from typing import Any

from skdnn._estimators.parameters import Settings
from skdnn._estimators.schedules import NEED_HORIZON

STEP_SIZES = {"adam": 3e-3, "sgd": 0.03, "rmsprop": 1e-3, "adagrad": 0.03, "lbfgs": 1.0}


@dataclass(frozen=True)
class Facts:
    """What the rules may know about the data."""

    n_rows: int
    sample_shape: tuple[int, ...]  # channels last
    is_sparse: bool
    has_validation_set: bool


Rules = dict[str, Callable[[Settings, Facts], Any]]


def _clip(value: float, low: int, high: int) -> int:
    return max(low, min(high, ceil(value)))


def _is_linear(s: Settings) -> bool:
    return s.activation == "identity" or (not s.is_convolutional and s.hidden_layer_sizes == ())


def _allows_noise(s: Settings) -> bool:
    return s.solver != "lbfgs" and not _is_linear(s)


def _table_scaling(s: Settings, data: Facts) -> str:
    return "max_abs" if data.is_sparse else "standard" if _is_linear(s) else "robust"


def _table_embedding(s: Settings, data: Facts) -> str | None:
    suits = not (data.is_sparse or _is_linear(s)) and data.sample_shape[0] <= 100
    return "periodic" if suits else None


def _table_epochs(s: Settings, data: Facts) -> int:
    return 200 if s.solver == "lbfgs" else _clip(600_000 / data.n_rows, 5, 100)


def _is_signal(data: Facts) -> bool:
    return len(data.sample_shape) == 2


def _filters(s: Settings, data: Facts) -> tuple[int, ...]:
    return (32, 64, 64) if _is_signal(data) else (32, 64)


def _head(s: Settings, data: Facts) -> str:
    return "gap" if _is_signal(data) and s.hidden_layer_sizes == "auto" else "fc"


def _image_epochs(s: Settings, data: Facts) -> int:
    values = data.n_rows * prod(data.sample_shape[:-1])
    return 200 if s.solver == "lbfgs" else _clip(2e7 / values, 15, 100)


def _early_stopping(s: Settings, data: Facts) -> bool:
    return data.has_validation_set or s.scoring != "auto" or s.validation_fraction != "auto"


# Each rule may read the parameters that come before it.
_TABLE_RULES: Rules = {
    "hidden_layer_sizes": lambda s, data: (128, 128),
    "scaling": _table_scaling,
    "embedding": _table_embedding,
    "batch_norm": lambda s, data: False,
    "dropout": lambda s, data: 0.1 if _allows_noise(s) else 0.0,
    "batch_size": lambda s, data: _clip(data.n_rows / 32, 32, 256),
    "max_iter": _table_epochs,
}
_IMAGE_RULES: Rules = {
    "filters": _filters,
    "kernel_size": lambda s, data: 9 if _is_signal(data) else 3,
    "head": _head,
    "hidden_layer_sizes": lambda s, data: (128,) if s.head == "fc" else (),
    "scaling": lambda s, data: "standard",
    "batch_norm": lambda s, data: _allows_noise(s),
    "dropout": lambda s, data: 0.1 if _allows_noise(s) else 0.0,
    "random_shift": lambda s, data: 0,
    "batch_size": lambda s, data: _clip(data.n_rows / 32, 16, 64),
    "max_iter": _image_epochs,
}
_SHARED_RULES: Rules = {
    "learning_rate": lambda s, data: "one_cycle",
    "learning_rate_init": lambda s, data: STEP_SIZES[s.solver],
    "tol": lambda s, data: (
        None if s.learning_rate in NEED_HORIZON and s.solver != "lbfgs" else 1e-4
    ),
    "n_iter_no_change": lambda s, data: 10,
    "early_stopping": _early_stopping,
    "validation_fraction": lambda s, data: 0.1,
    "scoring": lambda s, data: "loss",
}


def resolve(settings: Settings, data: Facts, earlier: dict[str, Any]) -> dict[str, Any]:
    """Replace each "auto" by its `earlier` value, or else by its rule.

    Returns the value of every parameter that has a rule.
    """
    rules = (_IMAGE_RULES if settings.is_convolutional else _TABLE_RULES) | _SHARED_RULES
    for name, rule in rules.items():
        if getattr(settings, name) == "auto":
            setattr(settings, name, earlier[name] if name in earlier else rule(settings, data))
    return {name: getattr(settings, name) for name in rules}
