"""The rules that hold for any network."""

from math import sqrt

from skdnn._defaults.facts import Facts, Params, Rules, clip, is_penalised

PEAK_STEP_SIZES = {
    "adam": 6e-3,
    "muon": 6e-3,
    "sgd": 0.05,
    "rmsprop": 3e-3,
    "adagrad": 0.1,
    "lbfgs": 1.0,
}
FEWEST_BATCH_ROWS = 8


def allows_noise(p: Params, data: Facts) -> bool:
    return p["solver"] != "lbfgs" and not data.is_linear


def count_epochs(p: Params, data: Facts, effort: int, most: int) -> int:
    """The work grows with the square root of the rows."""
    return 200 if p["solver"] == "lbfgs" else clip(effort / sqrt(data.n_rows), 3, most)


def _step_size(p: Params, data: Facts) -> float:
    step = PEAK_STEP_SIZES[p["solver"]]
    if p["solver"] != "sgd":
        # A linear model's weights have far to go, and normalised layers' weights stay small.
        normalises = p["batch_norm"] if data.normalises is None else data.normalises
        step *= 3 if data.is_linear else 0.5 if normalises else 1
    return step / 4 if p["learning_rate"] == "constant" else step


def _schedule(p: Params, data: Facts) -> str:
    """Beside a stopping rule a generous `max_iter` is only a cap, and no length to plan for."""
    stops = asks_for_validation(p, data) if p["early_stopping"] == "auto" else p["early_stopping"]
    stops = stops or p["tol"] not in ("auto", None)
    is_cap = p["max_iter"] != "auto" and p["max_iter"] > min(200, 16_000 / sqrt(data.n_rows))
    return "constant" if data.is_stream or (stops and is_cap) else "one_cycle"


def has_fair_batches(p: Params, data: Facts) -> bool:
    """Batch normalisation does harm unless each batch is a sample of all the rows."""
    rows = min(data.n_rows, 32 if p["batch_size"] == "auto" else p["batch_size"])
    is_whole = rows == data.n_rows and not data.is_stream
    return is_whole or (p["shuffle"] and rows * data.evenness() > FEWEST_BATCH_ROWS - 1)


def _tolerance(p: Params, data: Facts) -> float | None:
    runs_to_its_end = p["learning_rate"] in ("cosine", "one_cycle") and p["solver"] != "lbfgs"
    return None if runs_to_its_end else 1e-4


def asks_for_validation(p: Params, data: Facts) -> bool:
    return (
        data.has_validation_set
        or p["scoring"] != "auto"
        or p["validation_fraction"] not in ("auto", 0)
    )


def calibrates(p: Params, data: Facts) -> bool:
    has_folds = p["early_stopping"] and not data.has_validation_set and not data.is_stream
    return has_folds and not is_penalised(p)


# What a described network goes without.
PLAIN: Rules = {
    "learning_rate": _schedule,
    "freeze": lambda p, data: 0,
    "image_size": lambda p, data: None,
    "random_flip": lambda p, data: False,
    "average_flips": lambda p, data: False,
    "random_rotation": lambda p, data: 0.0,
    "random_zoom": lambda p, data: 0.0,
    "solver": lambda p, data: "adam",
    "n_networks": lambda p, data: 1,
    "label_smoothing": lambda p, data: 0.0,
    "weight_decay": lambda p, data: 0.0,
    "output_init_scale": lambda p, data: 1.0,
    "average_weights": lambda p, data: False,
    "input_gains": lambda p, data: False,
    "linear_trend": lambda p, data: False,
}
RULES: Rules = {
    "learning_rate": _schedule,
    "learning_rate_init": _step_size,
    "tol": _tolerance,
    "n_iter_no_change": lambda p, data: 10,
    "early_stopping": asks_for_validation,
    "validation_fraction": lambda p, data: 0.1,
    "scoring": lambda p, data: "loss",
    "calibrate": lambda p, data: False,
}

# `layers` holds these itself.
BESIDE_LAYERS: Rules = {
    "hidden_layer_sizes": lambda p, data: (),
    "batch_norm": lambda p, data: data.normalises,
    "dropout": lambda p, data: 0.0,
}
