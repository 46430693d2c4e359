"""Notices when a parameter that shaped the fitted network has been changed."""

from collections.abc import Mapping
from typing import Any

from skdnn._estimators.parameters import RULES, Settings

STRUCTURAL = (
    "hidden_layer_sizes",
    "activation",
    "negative_slope",
    "rrelu_bounds",
    "maxout_pieces",
    "batch_norm",
    "scaling",
    "embedding",
    "missing_values",
    "filters",
    "kernel_size",
    "strides",
    "dilation",
    "padding",
    "convs_per_stage",
    "mlpconv_layers",
    "pooling",
    "pool_size",
    "pool_stride",
    "head",
    "input_shape",
    "conv_dims",
    "data_format",
)


def check_structure(params: Mapping[str, Any], fitted: Settings) -> None:
    """Raise if `params` ask for another network than the settings that it was fitted with."""
    applies = {
        "negative_slope": fitted.activation == "leaky_relu",
        "rrelu_bounds": fitted.activation == "rrelu",
        "maxout_pieces": fitted.activation == "maxout",
        "hidden_layer_sizes": getattr(fitted, "head", "fc") == "fc",
        "pool_size": getattr(fitted, "pooling", None) is not None,
        "pool_stride": getattr(fitted, "pooling", None) is not None,
    }
    for name in STRUCTURAL:
        if name in params and applies.get(name, True):
            value = RULES[name].check(name, params[name])
            if {"logistic": "sigmoid"}.get(value, value) not in ("auto", getattr(fitted, name)):
                raise _changed(name, params[name], getattr(fitted, name))
    # Poisson's outputs are logarithms, and its targets are not standardised.
    if (params["loss"] == "poisson") != (fitted.loss == "poisson"):
        raise _changed("loss", params["loss"], fitted.loss)


def _changed(name: str, now: Any, then: Any) -> ValueError:
    return ValueError(
        f"{name} is now {now!r}, but the network was fitted with {name}={then!r}. Set it back, or "
        f"call fit with warm_start=False to start afresh."
    )
