"""The rules for a table: a bag of small networks."""

from math import ceil, inf, log2, sqrt

from skdnn._defaults.facts import COMMON, Facts, Rules, clip

MOST_EMBEDDED_COLUMNS = 300
FEWEST_EMBEDDED_LABELS = 150
SMALL_TABLE_ROWS = 1500
FEWEST_ROWS_FOR_FOLDS = 24
LEAST_TREND, STRONG_TREND, SURE_TREND = 0.05, 0.9, 0.97  # R²
TREND_ROWS_PER_COLUMN = 8


def _is_like_text(data: Facts) -> bool:
    """Nearly all the weights are then in the first layer, and a few epochs overfit them."""
    return data.is_sparse and data.n_columns > MOST_EMBEDDED_COLUMNS


def _hidden_layer_sizes(data: Facts) -> tuple[int, ...]:
    if _is_like_text(data):
        return (32 * clip(data.n_outputs / 8, 1, 4),)
    if data.n_outputs > 8:
        return (128, 128)
    return (64, 64) if data.n_rows < SMALL_TABLE_ROWS else (64, 128)


def _dropout(data: Facts) -> float:
    """Where there are many classes, too little fitting is the greater risk."""
    if not data.is_classification:
        return 0.0
    most = 0.5 if data.n_outputs <= 8 else 0.25
    return (
        most
        if _is_like_text(data)
        else round(min(most, max(0.05, 4 / sqrt(data.n_independent()))), 2)
    )


def _weight_decay(data: Facts) -> float:
    grows = data.is_classification and not (_is_like_text(data) or data.is_stream)
    return round(min(2.0, max(0.15, 300 / data.n_independent())), 2) if grows else 0.15


def _max_iter(data: Facts) -> int:
    if _is_like_text(data):
        return clip((7 + 2 * log2(data.n_outputs)) * sqrt(4000 / data.n_rows), 3, 60)
    return clip(22 * (4000 / data.n_rows) ** (1 / 3), 3, 60)


def _embedding(data: Facts) -> str | None:
    has_few_labels = data.is_classification and data.n_independent() < FEWEST_EMBEDDED_LABELS
    return None if has_few_labels or data.n_columns > MOST_EMBEDDED_COLUMNS else "piecewise"


def _linear_trend(data: Facts) -> bool:
    fit = data.trend_fit()
    is_straight = fit.score > LEAST_TREND and 1 - fit.score <= 1.02 * (1 - fit.bent_score)
    has_rows = data.n_independent() >= TREND_ROWS_PER_COLUMN * data.n_columns
    return fit.score >= SURE_TREND or (has_rows and (fit.score >= STRONG_TREND or is_straight))


RULES: Rules = COMMON | {
    "solver": lambda data: "adam" if data.is_sparse else "muon",
    "learning_rate": "linear",
    "learning_rate_init": lambda data: 0.025 if data.is_classification else 0.018,
    "n_networks": 8,
    "hidden_layer_sizes": _hidden_layer_sizes,
    "scaling": "robust",
    "embedding": _embedding,
    "input_gains": True,
    "linear_trend": _linear_trend,
    "batch_norm": False,
    "dropout": _dropout,
    "weight_decay": _weight_decay,
    "average_weights": True,
    "batch_size": lambda data: clip(data.n_rows / (20 if data.is_classification else 40), 32, 512),
    "max_iter": _max_iter,
    "early_stopping": lambda data: data.n_rows >= max(FEWEST_ROWS_FOR_FOLDS, 2 * data.n_outputs),
    "validation_fraction": 0.125,
    "n_iter_no_change": lambda data: ceil(_max_iter(data) / 4) if data.is_classification else inf,
}
