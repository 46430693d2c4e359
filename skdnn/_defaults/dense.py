"""The rules for one dense network."""

from skdnn._defaults.facts import Facts, Params, Rules, clip, has_l1
from skdnn._defaults.shared import allows_noise, count_epochs, has_fair_batches

FEW_COLUMNS = 40
MOST_EMBEDDED_COLUMNS = 128
FEW_ROWS = 500
ROWS_PER_COLUMN = 20
MANY_ROWS = 20_000


def _is_small(data: Facts) -> bool:
    return data.n_rows < max(FEW_ROWS, ROWS_PER_COLUMN * data.n_columns)


def _wants_depth(data: Facts) -> bool:
    """Rows that fill a space of few columns can be fitted closely."""
    return data.n_columns <= FEW_COLUMNS and not _is_small(data)


def _needs_brake(data: Facts) -> bool:
    """Few rows for the columns invite overfitting. Batch normalisation would undo the penalty."""
    return not _wants_depth(data) and not data.is_sparse and data.n_rows < MANY_ROWS


def _scaling(p: Params, data: Facts) -> str:
    return "max_abs" if data.is_sparse else "standard" if data.is_linear else "robust"


def _embedding(p: Params, data: Facts) -> str | None:
    if data.is_sparse or _is_small(data) or data.n_columns > MOST_EMBEDDED_COLUMNS:
        return None
    return None if data.is_linear or has_l1(p) else "periodic"  # its gains would escape L1


def _dropout(p: Params, data: Facts) -> float:
    if not allows_noise(p, data):
        return 0.0
    return 0.1 if not data.is_classification else 0.3 if _needs_brake(data) else 0.2


RULES: Rules = {
    "alpha": lambda p, data: 3e-3,
    "hidden_layer_sizes": lambda p, data: (256, 256, 128) if _wants_depth(data) else (256, 128),
    "scaling": _scaling,
    "embedding": _embedding,
    "batch_norm": lambda p, data: (
        allows_noise(p, data)
        and not (_needs_brake(data) or has_l1(p))
        and has_fair_batches(p, data)
    ),
    "dropout": _dropout,
    "batch_size": lambda p, data: 16 * clip(data.n_rows / 1024, 2, 16),
    "max_iter": lambda p, data: count_epochs(
        p, data, 4000, 60 if _is_small(data) and not data.is_linear else 200
    ),
}
