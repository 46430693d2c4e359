"""Checks an estimator's parameters, singly and together, before any work starts."""

import warnings
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from skdnn._engine import machine
from skdnn._estimators.rules import (
    AUTO,
    BOOLEAN,
    LARGEST_SIZE,
    NONE,
    SIZE,
    SIZE_AS_TUPLE,
    Rule,
    instance,
    integer,
    one_of,
    real,
    sequence,
)
from skdnn._network.activations import ACTIVATIONS
from skdnn._network.limits import MAX_LAYERS, MAX_THREADS

_EXTENT = SIZE | sequence(SIZE, 1, 2)
_SCORER = Rule(
    "a scorer's name or a callable",
    lambda value: callable(value) or (isinstance(value, str) and value in get_scorer_names()),
)

RULES = {
    "hidden_layer_sizes": AUTO | SIZE_AS_TUPLE | sequence(SIZE, 0, MAX_LAYERS),
    "activation": one_of(*ACTIVATIONS, "logistic"),
    "negative_slope": real("(-inf, inf)"),
    "rrelu_bounds": sequence(real("[0, 1)"), 2, 2),
    "maxout_pieces": integer(2, LARGEST_SIZE),
    "penalty": one_of("l2", "l1", "elasticnet", None),
    "alpha": real("[0, inf)"),
    "l1_ratio": real("[0, 1]"),
    "weight_decay": real("[0, inf)"),
    "dropout": AUTO | real("[0, 1)"),
    "batch_norm": AUTO | BOOLEAN,
    "label_smoothing": real("[0, 1)"),
    "class_weight": one_of("balanced", None) | instance("a dict", dict),
    "scaling": one_of("auto", "standard", "robust", "max_abs", None),
    "solver": one_of("adam", "sgd", "rmsprop", "adagrad", "lbfgs"),
    "learning_rate": one_of("auto", "constant", "invscaling", "adaptive", "cosine", "one_cycle"),
    "learning_rate_init": AUTO | real("(0, inf)"),
    "momentum": real("[0, 1]"),
    "nesterovs_momentum": BOOLEAN,
    "power_t": real("[0, inf)"),
    "beta_1": real("[0, 1)"),
    "beta_2": real("[0, 1)"),
    "epsilon": real("[1e-30, inf)"),
    "max_fun": integer(1),
    "shuffle": BOOLEAN,
    "batch_size": AUTO | integer(1),
    "max_iter": AUTO | integer(1),
    "tol": one_of("auto", None) | real("[0, inf)"),
    "n_iter_no_change": AUTO | integer(1) | real("[inf, inf]"),
    "early_stopping": AUTO | BOOLEAN,
    "validation_fraction": AUTO | real("(0, 1)"),
    "scoring": one_of("auto", "loss", None) | _SCORER,
    "warm_start": BOOLEAN,
    "random_state": (
        NONE
        | integer(0, 2**64 - 1)
        | instance("a RandomState or a Generator", np.random.RandomState, np.random.Generator)
    ),
    "verbose": BOOLEAN | integer(0),
    "n_threads": NONE | integer(1, MAX_THREADS),
    "precision": one_of("float32", "bfloat16"),
    "embedding": one_of("auto", "periodic", None),
    "missing_values": one_of("error", "impute"),
    "filters": AUTO | SIZE_AS_TUPLE | sequence(SIZE, 1, MAX_LAYERS),
    "kernel_size": AUTO | _EXTENT,
    "strides": _EXTENT,
    "dilation": _EXTENT,
    "padding": one_of("same", "valid"),
    "convs_per_stage": SIZE,
    "mlpconv_layers": integer(0),
    "pooling": one_of("max", "average", "sum", "l2", None),
    "pool_size": _EXTENT,
    "pool_stride": NONE | _EXTENT,
    "head": one_of("auto", "fc", "gap"),
    "input_shape": NONE | SIZE_AS_TUPLE | sequence(SIZE, 1, 3),
    "conv_dims": AUTO | integer(1, 2),
    "data_format": one_of("auto", "channels_last", "channels_first"),
    "random_shift": AUTO | integer(0, LARGEST_SIZE),
    "random_flip": BOOLEAN,
}


class Settings(SimpleNamespace):
    """An estimator's parameters in their plain forms, as attributes."""

    @property
    def l1(self) -> float:
        return self.alpha * {"l1": 1.0, "elasticnet": self.l1_ratio}.get(self.penalty, 0.0)

    @property
    def l2(self) -> float:
        return self.alpha * {"l2": 1.0, "elasticnet": 1 - self.l1_ratio}.get(self.penalty, 0.0)

    @property
    def is_convolutional(self) -> bool:
        return hasattr(self, "filters")

    @property
    def imputes(self) -> bool:
        return getattr(self, "missing_values", None) == "impute"


def check_parameters(params: Mapping[str, Any], losses: tuple[str, ...]) -> Settings:
    rules = RULES | {"loss": one_of(*losses)}
    settings = Settings(**{name: rules[name].check(name, params[name]) for name in params})
    if settings.activation == "logistic":
        settings.activation = "sigmoid"
    if settings.rrelu_bounds[0] >= settings.rrelu_bounds[1]:
        raise ValueError(f"rrelu_bounds must be (lower, upper); got {settings.rrelu_bounds}.")
    return settings


def check_combination(settings: Settings) -> None:
    """For settings with no "auto" left."""
    if settings.solver == "lbfgs":
        _check_smooth_objective(settings)
    elif settings.learning_rate_init * settings.weight_decay >= 1:
        raise ValueError(
            f"weight_decay={settings.weight_decay} times learning_rate_init="
            f"{settings.learning_rate_init} must be below 1, or each step would erase the weights."
        )
    if settings.precision == "bfloat16" and not machine.active.has_bfloat16:
        settings.precision = "float32"
        _warn_once(
            f"precision='bfloat16' needs AVX-512 with BF16, which the instruction set in use "
            f"({machine.active.name}) lacks on this processor. Training uses float32."
        )


def _check_smooth_objective(settings: Settings) -> None:
    noisy = "makes the objective random, and its line search needs the same value twice"
    conflicts = {
        f"penalty={settings.penalty!r}": (settings.l1, "adds an L1 term, which is not smooth"),
        "weight_decay": (settings.weight_decay, "is part of no objective; use alpha"),
        "dropout": (settings.dropout, noisy),
        "activation='rrelu'": (settings.activation == "rrelu", noisy),
        "random_shift": (getattr(settings, "random_shift", 0), noisy),
        "random_flip": (getattr(settings, "random_flip", False), noisy),
    }
    for name, (asked, reason) in conflicts.items():
        if asked:
            raise ValueError(f"solver='lbfgs' cannot be used with {name}, which {reason}.")


_warned: set[str] = set()


def _warn_once(message: str) -> None:
    # Python's own record of shown warnings is reset by every `catch_warnings`, so by each search.
    if message not in _warned:
        _warned.add(message)
        warnings.warn(message, UserWarning, stacklevel=2)
