"""The rules that give each "auto" its value. The manual has them in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, log2, sqrt
from typing import Any

from skdnn._estimators.parameters import Settings
from skdnn._estimators.schedules import NEED_HORIZON

PEAK_STEP_SIZES = {"adam": 4e-3, "sgd": 0.05, "rmsprop": 3e-3, "adagrad": 0.1, "lbfgs": 1.0}
FEW_COLUMNS = 32
MOST_EMBEDDED_COLUMNS = 128
MANY_ROWS = 20_000
LONG_SIGNAL = 64


@dataclass(frozen=True)
class Facts:
    """What the rules may know about the data."""

    n_rows: int
    sample_shape: tuple[int, ...]  # channels last
    is_sparse: bool
    has_validation_set: bool
    is_stream: bool


Rules = dict[str, Callable[[Settings, Facts], Any]]


def _clip(value: float, low: int, high: int) -> int:
    return max(low, min(high, ceil(value)))


def _is_linear(s: Settings) -> bool:
    return s.activation == "identity" or (not s.is_convolutional and s.hidden_layer_sizes == ())


def _allows_noise(s: Settings) -> bool:
    return s.solver != "lbfgs" and not _is_linear(s)


def _epochs(s: Settings, data: Facts, effort: int, most: int) -> int:
    """The work grows with the square root of the rows."""
    return 200 if s.solver == "lbfgs" else _clip(effort / sqrt(data.n_rows), 3, most)


def _has_few_columns(data: Facts) -> bool:
    return data.sample_shape[0] <= FEW_COLUMNS


def _needs_brake(data: Facts) -> bool:
    """Many columns and few rows invite overfitting. Batch normalisation would undo the penalty."""
    return not _has_few_columns(data) and not data.is_sparse and data.n_rows < MANY_ROWS


def _table_scaling(s: Settings, data: Facts) -> str:
    return "max_abs" if data.is_sparse else "standard" if _is_linear(s) else "robust"


def _table_embedding(s: Settings, data: Facts) -> str | None:
    unsuited = data.is_sparse or _is_linear(s) or data.sample_shape[0] > MOST_EMBEDDED_COLUMNS
    return None if unsuited or s.l1 else "periodic"  # its gains would escape L1


def _table_dropout(s: Settings, data: Facts) -> float:
    return 0.0 if not _allows_noise(s) else 0.3 if _needs_brake(data) else 0.15


def _is_signal(data: Facts) -> bool:
    return len(data.sample_shape) == 2


def _filters(s: Settings, data: Facts) -> tuple[int, ...]:
    if _is_signal(data):
        return (32, 64, 64) if _is_long_signal(data) else (32, 64)
    n_stages = _clip(int(log2(min(data.sample_shape[:2]))) - 2, 2, 5)
    return (32, 64, 128, 128, 128)[:n_stages]


def _is_long_signal(data: Facts) -> bool:
    return _is_signal(data) and data.sample_shape[0] >= LONG_SIGNAL


def _random_shift(s: Settings, data: Facts) -> int:
    # A regression target may well be a position.
    suits = _allows_noise(s) and hasattr(s, "class_weight") and not _is_signal(data)
    return min(data.sample_shape[:2]) // 16 if suits else 0


def _step_size(s: Settings, data: Facts) -> float:
    """A schedule that never comes down must start lower. A linear model has further to go."""
    comes_down = s.learning_rate != "constant"
    speed_up = 4 if _is_linear(s) and s.solver != "sgd" else 1
    return PEAK_STEP_SIZES[s.solver] * speed_up / (1 if comes_down else 4)


def _tolerance(s: Settings, data: Facts) -> float | None:
    return None if s.learning_rate in NEED_HORIZON and s.solver != "lbfgs" else 1e-4


def _early_stopping(s: Settings, data: Facts) -> bool:
    return data.has_validation_set or s.scoring != "auto" or s.validation_fraction != "auto"


# Each rule may read the parameters that come before it.
_TABLE_RULES: Rules = {
    "hidden_layer_sizes": lambda s, data: (256, 256, 128) if _has_few_columns(data) else (256, 128),
    "scaling": _table_scaling,
    "embedding": _table_embedding,
    "batch_norm": lambda s, data: _allows_noise(s) and not (_needs_brake(data) or s.l1),
    "dropout": _table_dropout,
    "batch_size": lambda s, data: 16 * _clip(data.n_rows / 1024, 2, 16),
    "max_iter": lambda s, data: _epochs(s, data, 4000, 200),
}
_IMAGE_RULES: Rules = {
    "filters": _filters,
    "kernel_size": lambda s, data: 9 if _is_long_signal(data) else 3,
    "head": lambda s, data: (
        "gap" if _is_long_signal(data) and s.hidden_layer_sizes == "auto" else "fc"
    ),
    "hidden_layer_sizes": lambda s, data: (128,) if s.head == "fc" else (),
    "scaling": lambda s, data: "standard",
    "batch_norm": lambda s, data: _allows_noise(s),
    "dropout": lambda s, data: 0.2 if _allows_noise(s) and s.head == "fc" else 0.0,
    "random_shift": _random_shift,
    "batch_size": lambda s, data: 16 * _clip(data.n_rows / 1024, 1, 4),
    "max_iter": lambda s, data: _epochs(s, data, 3000, 150 if _is_signal(data) else 40),
}
_SHARED_RULES: Rules = {
    "learning_rate": lambda s, data: "constant" if data.is_stream else "one_cycle",
    "learning_rate_init": _step_size,
    "tol": _tolerance,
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
