"""The saved form of an estimator: plain values and unpadded arrays, under a format version.

It is the same for every instruction set. Loading checks all of it, since the engine trusts sizes.

A new kind of node needs no new version. Once a version has been released, any other change to what
is saved does: raise `FORMAT_VERSION`, and add a migration, since every version must go on loading.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from skdnn._data.arrays import copy_checked
from skdnn._defaults import Choice
from skdnn._engine.memory import zeros
from skdnn._graph.graph import Graph
from skdnn._inputs.bounds import Bounds
from skdnn._inputs.choice import reader_from_state, reader_to_state
from skdnn._inputs.profile import N_LEVELS
from skdnn._inputs.scaling import Scaling
from skdnn._io import plain
from skdnn._io.migrations import migrate
from skdnn._plan.model import Arrays, Model
from skdnn._rules import BOOLEAN, check_fields, configure, integer, one_of, real, sequence
from skdnn._targets.base import Goal
from skdnn._training.history import History
from skdnn._training.state import Fitted, SolverState

FORMAT_VERSION = 3
VERSION_KEY = "_skdnn_format"

# These may be live objects, and nothing reads their fitted values.
_UNSAVED_PARAMS = dict.fromkeys(("random_state", "class_weight", "pretrained", "cv"))


def pack(attributes: Mapping[str, Any], fitted: Fitted | None) -> dict[str, Any]:
    """`attributes` are an estimator's parameters, and whatever else `fitted` does not hold."""
    state = _with_plain_layers(attributes) | {VERSION_KEY: FORMAT_VERSION}
    if fitted is None:
        return state
    model, solver = fitted.model, fitted.solver
    _check_values(model)  # better now than when the file is all that is left
    params = {name: x for name, x in fitted.params.items() if name not in _UNSAVED_PARAMS}
    state["_fitted"] = {
        "params": _with_plain_layers(params),
        "unused": fitted.choice.unused,
        "forgone": fitted.choice.forgone,
        "reader": reader_to_state(fitted.reader),
        "targets": fitted.targets.attributes,
        "scaling": asdict(model.scaling),
        "graph": plain.graph_to_plain(model.graph),
        "arrays": {role: [x.copy() for x in views] for role, views in model.views().items()},
        "solver": {name: value for name, value in vars(solver).items() if name != "moments"},
        "moments": [_pack_moments(model, row) for row in solver.moments],
        "history": fitted.history.attributes,
        "profile": fitted.profile,
        "bounds": fitted.bounds and asdict(fitted.bounds),
        "is_pretrained": fitted.is_pretrained,
    }
    return state


def unpack(state: Mapping[str, Any], kind: Any) -> tuple[dict[str, Any], Fitted | None]:
    """What `pack` was given, for an estimator of this class. No array is left in a file."""
    attributes = _out_of_files(state)
    version = attributes.pop(VERSION_KEY, None)
    with loading(version):
        attributes = migrate(attributes, version, kind)
        attributes["layers"] = plain.layers_from_plain(attributes["layers"])
        if "_fitted" not in attributes:
            _require("feature_names_in_" not in attributes, "'_fitted' is missing")
            return attributes, None
        fitted = _restore(attributes.pop("_fitted"), kind)
        _check_attributes(attributes, fitted)
    return attributes, fitted


@contextmanager
def loading(version: Any) -> Iterator[None]:
    """Refuses a version that it cannot read, and reports whatever the block finds wrong."""
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved in format version {version} by a newer skdnn; this one reads up "
            f"to version {FORMAT_VERSION}. Upgrade skdnn to load it."
        )
    try:
        _require(version in range(1, FORMAT_VERSION + 1), "its format version is missing")
        yield
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"The saved model is truncated or inconsistent: {reason}") from error


def _with_plain_layers(params: Mapping[str, Any]) -> dict[str, Any]:
    return {**params, "layers": plain.layers_to_plain(params["layers"])}


def _pack_moments(model: Model, row: np.ndarray) -> dict[str, list[np.ndarray | None]]:
    """None stands for zeros, as of a frozen layer. The square of a finite gradient can overflow."""
    return {
        role: [np.nan_to_num(view.copy(), copy=False) if view.any() else None for view in views]
        for role, views in model.views(row).items()
    }


def _restore_moments(model: Model, saved: Any) -> np.ndarray:
    """Zeros that are never written take no memory."""
    moments = zeros(2, len(model.buffer))
    for row, arrays in zip(moments, saved, strict=True):
        for role, views in model.views(row).items():
            for view, values in zip(views, arrays[role], strict=True):
                if values is not None:
                    copy_checked(view, values, f"A moment of {role}_")
    return moments


def _out_of_files(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.array(x) if isinstance(x, np.memmap) else x for name, x in values.items()}


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _restore(saved: Mapping[str, Any], kind: Any) -> Fitted:
    params = _UNSAVED_PARAMS | saved["params"]
    params = check_fields(kind, params | {"layers": plain.layers_from_plain(params["layers"])})
    _require("auto" not in params.values(), "its parameters are not all resolved")
    names = sequence(one_of(*params, "calibrate"), 0)
    choice = Choice(params, *(names.check(x, saved[x]) for x in ("unused", "forgone")))
    graph = plain.graph_from_plain(saved["graph"])
    reader = reader_from_state(saved["reader"], kind._reading(params))
    reader = reader.for_network(graph.takes_any_length)
    *sides, channels = reader.sample_shape
    scaling = _restore_scaling(saved["scaling"], channels)
    _require(
        graph.input.lengths == (*sides, channels + len(scaling.indicated))
        and bool(sides) == reader.reading.takes_maps
        and (scaling.medians is not None) == reader.reading.imputes,
        "the shape of its input does not match its layers",
    )
    _check_shapes(graph, params["n_networks"], saved["arrays"])
    model = Model(graph, scaling, params["n_networks"])
    model.fill(saved["arrays"])
    _check_values(model)
    moments = _restore_moments(model, saved["moments"])
    solver = SolverState(**check_fields(SolverState, saved["solver"]), moments=moments)
    goal, shown = configure(Goal, params), _out_of_files(saved["targets"])
    targets = kind._task.from_attributes(shown, goal, model.n_outputs)
    _require(
        np.shape(shown.get("trend_slopes_", 0))[1:] == (channels,) * params.get("linear_trend", 0),
        "its trend does not match its input",
    )
    history = History.from_attributes(saved["history"]).copy()
    check_fields(History, vars(history))
    losses = solver.first_loss, solver.settled_loss, solver.recent_loss
    _require(losses[1:] == (None, None) or None not in losses, "its solver lacks a recorded loss")
    if (profile := saved["profile"]) is not None:
        copy_checked(profile := np.empty((N_LEVELS, channels)), saved["profile"], "its profile")
    is_pretrained = bool(saved["is_pretrained"])
    bounds = None if saved["bounds"] is None else Bounds.from_state(saved["bounds"], channels)
    return Fitted(choice, reader, targets, model, solver, history, profile, is_pretrained, bounds)


def _check_shapes(graph: Graph, n_networks: int, arrays: Arrays) -> None:
    """Shapes come before memory, so that a wrong size cannot ask for gigabytes."""
    shapes: dict[str, list[tuple[int, ...]]] = {}
    for node in graph.nodes:
        for array in node.arrays:
            shapes.setdefault(array.role, []).append(array.shape)
    for role in shapes | arrays:
        found = [np.shape(array) for array in arrays[role]]
        _require(found == shapes.get(role, []) * n_networks, f"{role}_ does not match its layers")


def _restore_scaling(saved: Mapping[str, Any], channels: int) -> Scaling:
    _require(np.shape(saved["center"]) == (channels,), "center_ does not match its input")
    imputes = saved["medians"] is not None
    arrays = {name: np.empty(channels) for name in ["center", "scale"] + ["medians"] * imputes}
    for name, array in arrays.items():
        copy_checked(array, saved[name], f"{name}_")
    columns = sequence(integer(0, channels - 1), 0, channels * imputes)
    indicated = np.array(columns.check("indicated", saved["indicated"]), dtype=np.intp)
    soft_clip = BOOLEAN.check("soft_clip", saved["soft_clip"])
    unit = (real("[1, 1]") | real("[255, 255]")).check("integer_unit", saved["integer_unit"])
    return Scaling(**arrays, soft_clip=soft_clip, indicated=indicated, integer_unit=unit)


def _check_values(model: Model) -> None:
    model.check_finite()
    for variances in model.views().get("batch_norm_variances", ()):
        _require(variances.min() >= 0, "batch_norm_variances_ contains a negative number.")


def _check_attributes(attributes: Mapping[str, Any], fitted: Fitted) -> None:
    for name in fitted.params:
        _require(name in attributes, f"{name!r} is missing")
    if "feature_names_in_" in attributes:
        n_names = len(attributes["feature_names_in_"])
        _require(n_names == fitted.n_features, "feature_names_in_ does not match its input")
