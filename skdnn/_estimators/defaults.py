"""The rules that give each "auto" its value. The manual has them in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, log2, sqrt
from typing import Any

from skdnn._estimators.parameters import Settings
from skdnn._estimators.schedules import NEED_HORIZON

PEAK_STEP_SIZES = {"adam": 6e-3, "sgd": 0.05, "rmsprop": 3e-3, "adagrad": 0.1, "lbfgs": 1.0}
FEW_COLUMNS = 40
MOST_EMBEDDED_COLUMNS = 128
FEW_ROWS = 500
ROWS_PER_COLUMN = 20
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


def _is_classifier(s: Settings) -> bool:
    return hasattr(s, "class_weight")


def _is_small(data: Facts) -> bool:
    return data.n_rows < max(FEW_ROWS, ROWS_PER_COLUMN * data.sample_shape[0])


def _wants_depth(data: Facts) -> bool:
    """Rows that fill a space of few columns can be fitted closely."""
    return data.sample_shape[0] <= FEW_COLUMNS and not _is_small(data)


def _needs_brake(data: Facts) -> bool:
    """Few rows for the columns invite overfitting. Batch normalisation would undo the penalty."""
    return not _wants_depth(data) and not data.is_sparse and data.n_rows < MANY_ROWS


def _table_scaling(s: Settings, data: Facts) -> str:
    return "max_abs" if data.is_sparse else "standard" if _is_linear(s) else "robust"


def _table_embedding(s: Settings, data: Facts) -> str | None:
    if data.is_sparse or _is_small(data) or data.sample_shape[0] > MOST_EMBEDDED_COLUMNS:
        return None
    return None if _is_linear(s) or s.l1 else "periodic"  # its gains would escape L1


def _table_dropout(s: Settings, data: Facts) -> float:
    if not _allows_noise(s):
        return 0.0
    return 0.1 if not _is_classifier(s) else 0.3 if _needs_brake(data) else 0.2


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
    suits = _allows_noise(s) and _is_classifier(s) and not _is_signal(data)
    return min(data.sample_shape[:2]) // 16 if suits else 0


def _step_size(s: Settings, data: Facts) -> float:
    step = PEAK_STEP_SIZES[s.solver]
    if s.solver != "sgd":
        # A linear model's weights have far to go, and normalised layers' weights stay small.
        step *= 3 if _is_linear(s) else 0.5 if s.batch_norm else 1
    return step / 4 if s.learning_rate == "constant" else step


def _tolerance(s: Settings, data: Facts) -> float | None:
    return None if s.learning_rate in NEED_HORIZON and s.solver != "lbfgs" else 1e-4


def _early_stopping(s: Settings, data: Facts) -> bool:
    return data.has_validation_set or s.scoring != "auto" or s.validation_fraction != "auto"


# Each rule may read the parameters that come before it.
_TABLE_RULES: Rules = {
    "hidden_layer_sizes": lambda s, data: (256, 256, 128) if _wants_depth(data) else (256, 128),
    "scaling": _table_scaling,
    "embedding": _table_embedding,
    "batch_norm": lambda s, data: _allows_noise(s) and not (_needs_brake(data) or s.l1),
    "dropout": _table_dropout,
    "batch_size": lambda s, data: 16 * _clip(data.n_rows / 1024, 2, 16),
    "max_iter": lambda s, data: _epochs(
        s, data, 4000, 60 if _is_small(data) and not _is_linear(s) else 200
    ),
}
_IMAGE_RULES: Rules = {
    "filters": _filters,
    "kernel_size": lambda s, data: 9 if _is_long_signal(data) else 3,
    "head": lambda s, data: (
        "gap" if _is_long_signal(data) and s.hidden_layer_sizes == "auto" else "fc"
    ),
    "hidden_layer_sizes": lambda s, data: (256,) if s.head == "fc" else (),
    "scaling": lambda s, data: "standard",
    "batch_norm": lambda s, data: _allows_noise(s),
    "dropout": lambda s, data: 0.3 if _allows_noise(s) and s.head == "fc" else 0.0,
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
