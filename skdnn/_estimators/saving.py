"""The saved form of an estimator: plain values and unpadded arrays, under a format version.

It is the same for every instruction set. Loading checks all of it, since the engine trusts sizes.
"""

from dataclasses import asdict, fields
from math import prod
from typing import Any

import numpy as np

from skdnn._engine.memory import zeros
from skdnn._estimators.parameters import RULES, Settings, check_parameters
from skdnn._estimators.rules import BOOLEAN, SIZE, integer, real, sequence
from skdnn._estimators.shapes import Layout
from skdnn._estimators.state import Fitted, SolverState
from skdnn._network.blueprint import Blueprint
from skdnn._network.model import Arrays, Model, copy_checked
from skdnn._network.scaling import Scaling

FORMAT_VERSION = 1
VERSION_KEY = "_skdnn_format"

# These may be live objects, and nothing reads their fitted values.
_UNSAVED_SETTINGS = ("scoring", "random_state", "class_weight")
_SHAPE = sequence(SIZE, 1, 3)
_COLUMNS = sequence(integer(0), 0)
_RULES = RULES | {
    "sample_shape": _SHAPE,
    "n_outputs": SIZE,
    "embedded_columns": _COLUMNS,
    "embedding_frequencies": SIZE,
    "embedding_features": SIZE,
    "filters": sequence(SIZE, 0),
    "given_shape": sequence(SIZE, 1),
    "stored_shape": _SHAPE,
    "channels_first": BOOLEAN,
    "seed": integer(0, 2**64 - 1),
    "mean_weight": real("(0, inf)"),
    "steps": integer(0, 2**62),
    "epochs": integer(0, 2**62),
    "rate_factor": real("(0, 1]"),
}


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    if "_fitted" not in attributes:
        return attributes | {VERSION_KEY: FORMAT_VERSION}
    fitted: Fitted = attributes["_fitted"].synchronised(attributes)
    model, solver = fitted.model, fitted.solver
    shown = fitted.lists | fitted.arrays
    state = {name: value for name, value in attributes.items() if name not in shown}
    state[VERSION_KEY] = FORMAT_VERSION
    state["_fitted"] = {
        "settings": {k: v for k, v in vars(fitted.settings).items() if k not in _UNSAVED_SETTINGS},
        "layout": asdict(fitted.layout),
        "blueprint": asdict(model.blueprint),
        "scaling": asdict(model.scaling),
        "arrays": _unpadded(model, model.buffer),
        "solver": {name: value for name, value in vars(solver).items() if name != "moments"},
        "moments": [_unpadded(model, row) for row in solver.moments],
    }
    return state


def unpack(state: dict[str, Any], losses: tuple[str, ...]) -> dict[str, Any]:
    attributes = dict(state)
    version = attributes.pop(VERSION_KEY, None)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved in format version {version} by a newer skdnn; this one reads up "
            f"to version {FORMAT_VERSION}. Upgrade skdnn to load it."
        )
    try:
        _require(version == FORMAT_VERSION, "its format version is missing")
        if "_fitted" in attributes or "n_features_in_" in attributes:
            fitted = _restore(attributes["_fitted"], losses)
            _check_attributes(attributes, fitted)
            fitted.publish(attributes)
    except (AttributeError, KeyError, IndexError, TypeError, ValueError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"The saved model is truncated or inconsistent: {reason}") from error
    return attributes


def _unpadded(model: Model, buffer: np.ndarray) -> Arrays:
    return {role: [view.copy() for view in views] for role, views in model.views(buffer).items()}


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _checked(kind: Any, saved: dict[str, Any], **others: Any) -> Any:
    names = [field.name for field in fields(kind) if field.name not in others]
    return kind(**{name: _RULES[name].check(name, saved[name]) for name in names}, **others)


def _restore(saved: dict[str, Any], losses: tuple[str, ...]) -> Fitted:
    settings: Settings = check_parameters(saved["settings"], losses)
    layout, blueprint = _checked(Layout, saved["layout"]), _checked(Blueprint, saved["blueprint"])
    scaling = _restore_scaling(saved["scaling"], layout.sample_shape[-1])
    *sides, channels = layout.sample_shape
    _require(
        prod(layout.given_shape) == prod(layout.stored_shape)
        and blueprint.sample_shape == (*sides, channels + len(scaling.indicated))
        and bool(sides) == bool(blueprint.filters) == settings.is_convolutional
        and (scaling.medians is not None) == settings.imputes,
        "the shape of its input does not match its layers",
    )
    model = Model(blueprint, scaling)
    model.fill(saved["arrays"])
    moments = zeros(2, len(model.buffer))
    for row, arrays in zip(moments, saved["moments"], strict=True):
        model.fill(arrays, row)
    return Fitted(model, layout, settings, _checked(SolverState, saved["solver"], moments=moments))


def _restore_scaling(saved: dict[str, Any], channels: int) -> Scaling:
    imputes = saved["medians"] is not None
    arrays = {name: np.empty(channels) for name in ["center", "scale"] + ["medians"] * imputes}
    for name, array in arrays.items():
        copy_checked(array, saved[name], f"{name}_")
    columns = sequence(integer(0, channels - 1), 0, channels * imputes)
    indicated = np.array(columns.check("indicated", saved["indicated"]), dtype=np.intp)
    soft_clip = BOOLEAN.check("soft_clip", saved["soft_clip"])
    return Scaling(**arrays, soft_clip=soft_clip, indicated=indicated)


def _check_attributes(attributes: dict[str, Any], fitted: Fitted) -> None:
    n_outputs = fitted.model.blueprint.n_outputs
    expected = fitted.describe() | {"n_features_in_": fitted.layout.given_shape[0]}
    for name, value in expected.items():
        _require(np.array_equal(attributes[name], value), f"{name} does not match its layers")
    if attributes["out_activation_"] in ("softmax", "logistic"):
        shapes = {"classes_": (max(2, n_outputs),)}
    else:
        shapes = dict.fromkeys(("target_center_", "target_scale_"), (n_outputs,))
    for name, shape in shapes.items():
        _require(np.shape(attributes[name]) == shape, f"{name} does not match its outputs")
