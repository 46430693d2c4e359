"""The only ways in which one parameter changes another. The manual shows the same table.

Each row sees what the rows above it have settled, and cannot undo that.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf, sqrt
from typing import Any

import numpy as np

from skdnn._defaults.facts import Facts, Params
from skdnn._graph.graph import is_idle
from skdnn._graph.nodes import Activation, BatchNorm, Dropout, Maxout
from skdnn._inputs.directions import constrains_any
from skdnn._rules import configure
from skdnn._targets.base import Goal

FEWEST_BATCH_ROWS = 8
MOST_DECAY = 0.25  # of the weights, in one step
PEAK_STEPS = {"adam": 6e-3, "muon": 6e-3, "sgd": 0.05, "rmsprop": 3e-3, "adagrad": 0.1, "lbfgs": 1}


@dataclass(frozen=True)
class Constraint:
    condition: str  # as messages name it
    holds: Callable[[Params, Facts], Any]
    settles: Mapping[str, Any]  # a value for each "auto", or a function like `holds` that gives it
    # Parameters that may not be on beside it, each with the reason.
    refuses: Mapping[str, str] = field(default_factory=dict)

    def refuse_conflicts(self, p: Params, data: Facts) -> None:
        for name, reason in self.refuses.items() if self.holds(p, data) else ():
            if _IS_ON[name](p, data) if name in _IS_ON else p[name]:
                other = f"{name}={p[name]!r}" if isinstance(p[name], str) else name
                raise ValueError(f"{self.condition} cannot be used with {other}, which {reason}.")


def _functions(p: Params, data: Facts) -> set[str]:
    """The activations that bend."""
    if data.graph:
        bends = [x for x in data.graph.nodes if isinstance(x, Activation | Maxout)]
        return {getattr(x, "function", "maxout") for x in bends if not is_idle(x)}
    if not (data.sample.sides or data.is_pretrained) and p["hidden_layer_sizes"] == ():
        return set()
    functions = p["activation"]
    return set(functions if isinstance(functions, tuple) else [functions]) - {"identity"}


def _can_fall(p: Params, data: Facts) -> bool:
    falling = {"gelu", "silu", *["leaky_relu"] * (p["negative_slope"] < 0)}
    return bool(falling & _functions(p, data))


def _has_l1(p: Params, data: Facts) -> bool:
    has_share = p["penalty"] == "l1" or (p["penalty"] == "elasticnet" and p["l1_ratio"] > 0)
    return has_share and ("alpha" not in data.given or p["alpha"] > 0)


def _has_dropout(p: Params, data: Facts) -> bool:
    return bool(
        np.any([x.rate for x in data.graph.of_kind(Dropout)] if data.graph else p["dropout"])
    )


def _normalises_itself(p: Params, data: Facts) -> bool:
    return bool(data.graph and data.graph.of_kind(BatchNorm))


def _normalises(p: Params, data: Facts) -> bool:
    return _normalises_itself(p, data) if data.graph else p["batch_norm"]


def _asks_for_validation(p: Params, data: Facts) -> bool:
    is_asked = bool(data.asked & {"scoring", "validation_fraction"})
    return is_asked or data.has_validation_set or p["cv"] is not None


def _has_unfair_batches(p: Params, data: Facts) -> bool:
    """Batch normalisation does harm unless each batch is a sample of all the rows."""
    if "batch_norm" in data.given or not p["batch_norm"]:
        return False
    rows = min(data.n_rows, p["batch_size"])
    is_whole = rows == data.n_rows and not data.is_stream
    return not is_whole and not (p["shuffle"] and rows * data.evenness() > FEWEST_BATCH_ROWS - 1)


def _is_only_a_cap(p: Params, data: Facts) -> bool:
    stops = p["early_stopping"] or p["tol"] is not None
    return stops and p["max_iter"] > max(3, min(200, 16_000 / sqrt(data.n_rows)))


def _step_size(p: Params, data: Facts) -> float:
    """The rules' own step is Muon's, at the peak of a schedule."""
    solver, step = p["solver"], PEAK_STEPS[p["solver"]]
    if data.is_pretrained:
        step /= 1 if p["freeze"] == "all" else 3
    elif solver == "muon":
        step = p["learning_rate_init"] if _normalises(p, data) or not data.sample.sides else 0.005
    elif solver == "adam" and not data.sample.sides:
        step *= 2
    return step / 4 if p["learning_rate"] == "constant" else float(step)


def _off(*names: str) -> dict[str, Any]:
    return {name: OFF[name] for name in names}


# The value that switches each ingredient off.
OFF: dict[str, Any] = {
    "n_networks": 1,
    "first_stride": 1,
    "output_init_scale": 1.0,
    "unpooled_stages": (),
    "random_shift": 0,
    **dict.fromkeys(("scaling", "embedding", "tol")),
    **dict.fromkeys(("dropout", "random_rotation", "random_zoom"), 0.0),
    **dict.fromkeys(("label_smoothing", "weight_decay"), 0.0),
    **dict.fromkeys(("input_gains", "linear_trend", "pool_first", "multiscale"), False),
    **dict.fromkeys(("random_flip", "average_flips", "batch_norm", "average_weights"), False),
    **dict.fromkeys(("early_stopping", "calibrate"), False),
}
_NOISE = ("dropout", "random_shift", "random_flip", "random_rotation", "random_zoom")
_IS_RANDOM = "makes the objective random, and its line search needs the same value twice"
_IS_ON: dict[str, Callable[[Params, Facts], bool]] = {
    "dropout": _has_dropout,
    "activation='rrelu'": lambda p, data: "rrelu" in _functions(p, data),
    "penalty": _has_l1,
    "activation": _can_fall,
    "embedding='periodic'": lambda p, data: p["embedding"] == "periodic",
    "pretrained": lambda p, data: data.is_pretrained,
    "several labels or over two classes": lambda p, data: (
        data.is_classification and data.n_outputs > 1
    ),
}

CONSTRAINTS = (
    Constraint(
        "Sparse X",
        lambda p, data: data.is_sparse,
        {"scaling": "max_abs"} | _off("embedding", "input_gains", "linear_trend"),
        {
            "embedding": "would make sparse X dense. Pass a dense array, or embedding=None",
            "linear_trend": "needs dense X. Pass an array, or turn it off",
        },
    ),
    Constraint(
        "partial_fit",
        lambda p, data: data.is_stream,
        {"solver": "adam", "learning_rate": "constant"} | _off("n_networks", "linear_trend"),
    ),
    Constraint(
        "layers",
        lambda p, data: data.graph,
        {"batch_norm": _normalises_itself}
        | _off("n_networks", "embedding", "input_gains", "linear_trend", "dropout"),
    ),
    Constraint(
        "A linear model",
        lambda p, data: not (data.is_pretrained or _functions(p, data)),
        {"scaling": "standard"}
        | _off("n_networks", "embedding", "input_gains", "linear_trend", *_NOISE),
    ),
    Constraint(
        "An L1 penalty",
        _has_l1,
        {"solver": "adam", "alpha": lambda p, data: 1e-4 if data.sample.sides else 3e-3}
        | _off("average_weights", "embedding", "linear_trend"),
    ),
    Constraint(
        "solver='muon'",
        lambda p, data: p["solver"] == "muon",
        {},
        {"penalty": "needs a step size for each weight. Use solver='adam'"},
    ),
    Constraint(
        "solver='lbfgs'",
        lambda p, data: p["solver"] == "lbfgs",
        {"max_iter": 200, "tol": 1e-4, "n_iter_no_change": inf, "learning_rate": "linear"}
        | _off("n_networks", "batch_norm", "weight_decay", "average_weights", *_NOISE),
        {
            "penalty": "adds an L1 term, which is not smooth",
            "weight_decay": "is part of no objective; use alpha",
            "average_weights": "smooths noisy steps, of which it takes none",
            **dict.fromkeys((*_NOISE, "activation='rrelu'"), _IS_RANDOM),
        },
    ),
    Constraint(
        "A loss that predicts logarithms",
        lambda p, data: configure(Goal, p).has_log_link,
        _off("linear_trend"),
        {"linear_trend": "could make predictions negative that must stay positive"},
    ),
    Constraint(
        "monotonic_cst",
        lambda p, data: constrains_any(p["monotonic_cst"]),
        {},
        {
            "several labels or over two classes": "have no one probability to constrain",
            "layers": "may join units that rise to units that fall. Use hidden_layer_sizes",
            "pretrained": "has weights that were learnt without it",
            "activation": "can fall as its input rises. Use one that cannot, such as 'relu'",
            "embedding='periodic'": "is made of waves. Use 'piecewise'",
        },
    ),
    Constraint(
        "hidden_layer_sizes",
        lambda p, data: "hidden_layer_sizes" in data.given and p["hidden_layer_sizes"],
        {"head": "fc"},
    ),
    Constraint("random_flip", lambda p, data: p["random_flip"], {"average_flips": True}),
    Constraint("Unfair batches", _has_unfair_batches, _off("batch_norm")),
    Constraint(
        "validation_fraction=0",
        lambda p, data: not (p["validation_fraction"] or data.has_validation_set),
        _off("early_stopping"),
    ),
    Constraint("A request for validation", _asks_for_validation, {"early_stopping": True}),
    Constraint("partial_fit", lambda p, data: data.is_stream, _off("early_stopping")),
    Constraint("A generous max_iter", _is_only_a_cap, {"learning_rate": "constant"}),
    Constraint(
        "A schedule with no end",
        lambda p, data: p["learning_rate"] not in ("linear", "cosine", "one_cycle"),
        {"tol": 1e-4, "n_iter_no_change": 10},
    ),
    Constraint("tol", lambda p, data: p["tol"] is not None, {"n_iter_no_change": 10}),
    Constraint("The solver", lambda p, data: True, {"learning_rate_init": _step_size}),
    Constraint(
        "A step that would let decay erase the weights",
        lambda p, data: p["learning_rate_init"] * p["weight_decay"] > MOST_DECAY,
        {"weight_decay": lambda p, data: MOST_DECAY / p["learning_rate_init"]},
    ),
)


def unused_parameters(p: Params, data: Facts) -> set[str]:
    """Those that had no effect. Passed back, some would ask for what they belong to."""
    names = set() if p["early_stopping"] else {"validation_fraction", "scoring", "calibrate"}
    if p["cv"] is not None:
        names.add("validation_fraction")
    if p["layers"] is not None:
        names |= {*replaced_by_layers(data.is_pretrained), "dropout"}
    return names | {"hidden_layer_sizes"} if p["head"] == "gap" else names


def replaced_by_layers(is_pretrained: bool) -> set[str]:
    """The layers of a pretrained body say nothing about its new head."""
    return set(REPLACED_BY_LAYERS).difference(NEW_HEAD if is_pretrained else ())


NEW_HEAD = ("head", "hidden_layer_sizes")
REPLACED_BY_LAYERS = (
    *("hidden_layer_sizes", "residual", "batch_norm", "filters", "kernel_size", "strides"),
    *("dilation", "padding", "convs_per_stage", "mlpconv_layers", "pool_size", "pool_stride"),
    *("head", "first_stride", "pool_first", "unpooled_stages", "multiscale"),
)
