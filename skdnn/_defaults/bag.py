"""The rules for a table whose network the user has not described: a bag of small networks."""

from math import ceil, log2, sqrt

from skdnn._defaults import dense, shared
from skdnn._defaults.facts import Facts, Params, Rules, clip, has_l1, is_penalised

MOST_EMBEDDED_COLUMNS = 300
FEWEST_EMBEDDED_LABELS = 150
SMALL_TABLE_ROWS, LARGE_TABLE_ROWS = 1500, 20_000
FEWEST_ROWS_FOR_FOLDS = 24
LEAST_TREND, STRONG_TREND, SURE_TREND = 0.05, 0.9, 0.97  # R²
TREND_ROWS_PER_COLUMN = 8


def _is_like_text(data: Facts) -> bool:
    """Nearly all the weights are then in the first layer, and a few epochs overfit them."""
    return data.is_sparse and data.n_columns > MOST_EMBEDDED_COLUMNS


def _hidden_layer_sizes(p: Params, data: Facts) -> tuple[int, ...]:
    if _is_like_text(data):
        return (32 * clip(data.n_outputs / 8, 1, 4),)
    if data.n_outputs > 8:
        return (128, 192)
    if data.n_rows < SMALL_TABLE_ROWS:
        return (64, 64)
    return (96, 192) if data.n_rows < LARGE_TABLE_ROWS else (128, 128)


def _dropout(p: Params, data: Facts) -> float:
    """Where there are many classes, too little fitting is the greater risk."""
    if not data.is_classification:
        return 0.0
    most = 0.5 if data.n_outputs <= 8 else 0.25
    return most if _is_like_text(data) else round(min(most, max(0.1, 7 / sqrt(data.n_rows))), 2)


def _weight_decay(p: Params, data: Facts) -> float:
    if has_l1(p):
        return 0.0
    grows = data.is_classification and not (_is_like_text(data) or data.is_stream)
    return round(min(2.0, max(0.15, 300 / data.n_rows)), 2) if grows else 0.15


def _max_iter(p: Params, data: Facts) -> int:
    effort = 7 + 2 * log2(data.n_outputs) if _is_like_text(data) else 40
    return clip(effort * sqrt(4000 / data.n_rows), 3, 60)


def _solver(p: Params, data: Facts) -> str:
    return "adam" if is_penalised(p) or data.is_sparse or data.is_stream else "muon"


def _embedding(p: Params, data: Facts) -> str | None:
    suits = not (data.is_sparse or has_l1(p)) and data.n_columns <= MOST_EMBEDDED_COLUMNS
    has_few_labels = data.is_classification and data.n_rows < FEWEST_EMBEDDED_LABELS
    return "piecewise" if suits and not has_few_labels else None


def _linear_trend(p: Params, data: Facts) -> bool:
    if (
        data.is_sparse
        or data.is_stream
        or is_penalised(p)
        or p["loss"] in ("poisson", "gamma", "tweedie")
    ):
        return False
    fit = data.trend_fit()
    is_straight = fit.score > LEAST_TREND and 1 - fit.score <= 1.02 * (1 - fit.bent_score)
    # On few rows the ridge fits some noise, which the network's folds can then no longer see.
    has_rows = data.n_rows >= TREND_ROWS_PER_COLUMN * data.n_columns
    return fit.score >= SURE_TREND or (has_rows and (fit.score >= STRONG_TREND or is_straight))


def _early_stopping(p: Params, data: Facts) -> bool:
    has_rows = data.n_rows >= max(FEWEST_ROWS_FOR_FOLDS, 2 * data.n_outputs)
    return shared.asks_for_validation(p, data) or (
        has_rows and not data.is_stream and p["validation_fraction"] != 0
    )


def _step_size(p: Params, data: Facts) -> float:
    step = {"muon": 0.018, "adam": 0.012}.get(p["solver"], shared.PEAK_STEP_SIZES[p["solver"]])
    return step / 4 if p["learning_rate"] == "constant" else step


def _patience(p: Params, data: Facts) -> int:
    if p["learning_rate"] not in ("cosine", "one_cycle"):
        return 10
    return ceil(p["max_iter"] / 4) if data.is_classification else p["max_iter"]


RULES: Rules = {
    "freeze": shared.PLAIN["freeze"],
    "label_smoothing": shared.PLAIN["label_smoothing"],
    "alpha": lambda p, data: dense.RULES["alpha"](p, data) if has_l1(p) else 0.0,
    "solver": _solver,
    "n_networks": lambda p, data: 1 if data.is_stream else 8,
    "hidden_layer_sizes": _hidden_layer_sizes,
    "scaling": dense.RULES["scaling"],
    "embedding": _embedding,
    "input_gains": lambda p, data: not (data.is_sparse or is_penalised(p) or p["solver"] == "sgd"),
    "linear_trend": _linear_trend,
    "output_init_scale": lambda p, data: 0.1,
    "batch_norm": lambda p, data: False,
    "dropout": _dropout,
    "weight_decay": _weight_decay,
    "average_weights": lambda p, data: not has_l1(p),
    "batch_size": lambda p, data: clip(
        data.n_rows / (20 if data.is_classification else 40), 32, 512
    ),
    "learning_rate": shared.RULES["learning_rate"],
    "max_iter": _max_iter,
    "learning_rate_init": _step_size,
    "tol": shared.RULES["tol"],
    "early_stopping": _early_stopping,
    "n_iter_no_change": _patience,
    "validation_fraction": lambda p, data: 0.125 if p["early_stopping"] else 0.1,
    "scoring": lambda p, data: "loss",
    "calibrate": shared.calibrates,
}
