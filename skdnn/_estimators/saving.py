"""The saved form of an estimator: plain values and unpadded arrays, under a format version.

It is the same for every instruction set. Loading checks all of it, since the engine trusts sizes.

The format takes its names from the estimators' parameters and the fields of `Blueprint`, `Layout`,
`Scaling` and `SolverState`. To add or rename one, raise `FORMAT_VERSION` and have `unpack` bring
older states up to date: every version must go on loading.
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
from skdnn._estimators.structure import check_structure
from skdnn._network.architecture import build_layers
from skdnn._network.blueprint import Blueprint
from skdnn._network.model import Arrays, Model, copy_checked
from skdnn._network.scaling import Scaling

FORMAT_VERSION = 1
VERSION_KEY = "_skdnn_format"

# These may be live objects, and nothing reads their fitted values.
_UNSAVED_SETTINGS = ("scoring", "random_state", "class_weight")
# What further training adds to.
_HISTORY = ("t_", "best_loss_", "loss_curve_", "validation_scores_")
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
    """The saved state for an estimator's `__dict__`."""
    if "_fitted" not in attributes:
        return attributes | {VERSION_KEY: FORMAT_VERSION}
    fitted: Fitted = attributes["_fitted"].synchronised(attributes)
    _check_values(fitted)  # better now than when the file is all that is left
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
        # The square of a finite gradient can overflow.
        "moments": [_unpadded(model, np.nan_to_num(row)) for row in solver.moments],
    }
    return state


def unpack(state: dict[str, Any], losses: tuple[str, ...]) -> dict[str, Any]:
    """An estimator's `__dict__` for a saved state, with none of its arrays left in a file."""
    attributes = dict(state)
    attributes |= {k: np.array(v) for k, v in state.items() if isinstance(v, np.memmap)}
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
            _check_values(fitted)
            _check_attributes(attributes, fitted)
            _check_outputs(attributes, fitted)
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
    _check_blueprint(blueprint, settings, saved["arrays"])
    *sides, channels = layout.sample_shape
    scaling = _restore_scaling(saved["scaling"], channels)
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


def _check_blueprint(blueprint: Blueprint, settings: Settings, arrays: Arrays) -> None:
    described = vars(settings) | {k: v for k, v in vars(blueprint).items() if hasattr(settings, k)}
    _require("auto" not in vars(blueprint).values(), "its layers are not all resolved")
    try:
        check_structure(described, settings)
    except ValueError as error:
        raise ValueError("its layers do not match its settings") from error
    columns = blueprint.embedded_columns
    _require(len(set(columns)) == len(columns), "a column is embedded twice")

    # Shapes come before memory, so that a wrong size cannot ask for gigabytes.
    shapes: dict[str, list[tuple[int, ...]]] = {}
    for layer in build_layers(blueprint):
        for array in layer.arrays:
            shapes.setdefault(array.role, []).append(array.shape)
    for role in shapes | arrays:
        found = [np.shape(array) for array in arrays[role]]
        _require(found == shapes.get(role), f"{role}_ does not match its layers")


def _restore_scaling(saved: dict[str, Any], channels: int) -> Scaling:
    _require(np.shape(saved["center"]) == (channels,), "center_ does not match its input")
    imputes = saved["medians"] is not None
    arrays = {name: np.empty(channels) for name in ["center", "scale"] + ["medians"] * imputes}
    for name, array in arrays.items():
        copy_checked(array, saved[name], f"{name}_")
    columns = sequence(integer(0, channels - 1), 0, channels * imputes)
    indicated = np.array(columns.check("indicated", saved["indicated"]), dtype=np.intp)
    soft_clip = BOOLEAN.check("soft_clip", saved["soft_clip"])
    return Scaling(**arrays, soft_clip=soft_clip, indicated=indicated)


def _is_classifier(fitted: Fitted) -> bool:
    return hasattr(fitted.settings, "label_smoothing")


def _check_values(fitted: Fitted) -> None:
    fitted.check_finite()
    for variances in fitted.lists.get("batch_norm_variances_", ()):
        _require(variances.min() >= 0, "batch_norm_variances_ contains a negative number.")


def _check_attributes(attributes: dict[str, Any], fitted: Fitted) -> None:
    settings = vars(fitted.settings)
    unsaved = {x for x in _UNSAVED_SETTINGS if x != "class_weight" or _is_classifier(fitted)}
    for name in (*settings, *unsaved, *_HISTORY):
        _require(name in attributes, f"{name!r} is missing")
    for name in RULES.keys() & attributes.keys() - unsaved:
        _require(name in settings, f"the fitted value of {name!r} is missing")
    n_features = fitted.layout.given_shape[0]
    for name, value in (fitted.describe() | {"n_features_in_": n_features}).items():
        _require(np.array_equal(attributes[name], value), f"{name} does not match its layers")
    if "feature_names_in_" in attributes:
        names = attributes["feature_names_in_"]
        _require(len(names) == n_features, "feature_names_in_ does not match its input")


def _check_outputs(attributes: dict[str, Any], fitted: Fitted) -> None:
    n_outputs = fitted.model.blueprint.n_outputs
    if _is_classifier(fitted):
        activations = ["logistic", "softmax"] if n_outputs > 2 else ["logistic"]
        shape = np.shape(attributes["classes_"])
        _require(shape == (max(2, n_outputs),), "classes_ does not match its outputs")
    else:
        activations = ["exp" if fitted.settings.loss == "poisson" else "identity"]
        for name in ("target_center_", "target_scale_"):
            copy_checked(np.empty(n_outputs), attributes[name], name)
    _require(attributes["out_activation_"] in activations, "out_activation_ does not suit its loss")
