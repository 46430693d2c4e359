"""The rules that hold for any network."""

from math import sqrt

from skdnn._defaults.facts import Facts, Params, Rules, clip

PEAK_STEP_SIZES = {
    "adam": 6e-3,
    "muon": 6e-3,
    "sgd": 0.05,
    "rmsprop": 3e-3,
    "adagrad": 0.1,
    "lbfgs": 1.0,
}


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


def _tolerance(p: Params, data: Facts) -> float | None:
    runs_to_its_end = p["learning_rate"] in ("cosine", "one_cycle") and p["solver"] != "lbfgs"
    return None if runs_to_its_end else 1e-4


def asks_for_validation(p: Params, data: Facts) -> bool:
    return data.has_validation_set or p["scoring"] != "auto" or p["validation_fraction"] != "auto"


# What a described network goes without.
PLAIN: Rules = {
    "solver": lambda p, data: "adam",
    "n_networks": lambda p, data: 1,
    "weight_decay": lambda p, data: 0.0,
    "output_init_scale": lambda p, data: 1.0,
    "average_weights": lambda p, data: False,
    "input_gains": lambda p, data: False,
    "linear_trend": lambda p, data: False,
}
RULES: Rules = {
    "learning_rate": lambda p, data: "constant" if data.is_stream else "one_cycle",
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
