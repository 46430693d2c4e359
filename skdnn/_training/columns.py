"""The first weights that each column or channel of X meets, and what is done to them."""

from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from skdnn._data import statistics
from skdnn._data.rows import Data
from skdnn._engine.memory import zeros
from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import Affine, Concatenation, Flatten, Maxout
from skdnn._graph.shapes import Shape
from skdnn._inputs.reader import Reader
from skdnn._inputs.scaling import learn_scaling
from skdnn._inputs.sparse import SparseReader
from skdnn._plan.model import Model
from skdnn._training.state import Fitted


def first_weights(model: Model, buffer: np.ndarray | None = None) -> list[np.ndarray]:
    """Views, of all the networks, whose second last axis runs over the channels of X."""
    direct, first = {INPUT}, []
    for node in model.graph.nodes:
        if direct.issuperset(node.inputs) and isinstance(node, Affine):
            first.append(node.name)
        elif direct.issuperset(node.inputs) and not isinstance(node, _MOVE_CHANNELS):
            direct.add(node.name)
    parts = model.parts_of(model.buffer if buffer is None else buffer)
    n_channels = len(model.scaling.center)
    return [model.slots[x][0].view(part)[..., :n_channels, :] for part in parts for x in first]


_MOVE_CHANNELS = Concatenation, Flatten, Maxout


def silence_unvarying(model: Model, data: Data) -> None:
    """Training never corrects such a column's random weights, which would act if it ever varied."""
    with np.errstate(all="ignore"):
        is_unvarying = statistics.unvarying_channels(data.X, data.rows, model.scaling.center)
    if is_unvarying.any() and not is_unvarying.all():  # with no weights, no unit would ever wake
        for weights in first_weights(model):
            weights[..., is_unvarying, :] = 0


def scale_newly_varying(fitted: Fitted, data: Data) -> None:
    """A column that has had no influence so far takes its scale from the first rows that vary."""
    scaling, X = fitted.model.scaling, data.X
    is_silent = scaling.scale == 1
    if fitted.params["scaling"] is None or issparse(X) or not is_silent.any():
        return
    for weights in (found := first_weights(fitted.model)):
        is_silent &= ~np.moveaxis(weights, -2, 0).reshape(len(is_silent), -1).any(axis=1)
    if found and is_silent.any():
        is_silent &= ~statistics.unvarying_channels(X, data.rows, scaling.center)
        now = learn_scaling(
            X, data.rows, data.shares, fitted.params["scaling"], fitted.reading.imputes
        )
        if scaling.medians is not None and now.medians is not None:
            is_unplaced = is_silent & (scaling.center == 0)  # as after nothing but gaps
            scaling.center[is_unplaced] = now.center[is_unplaced]
            scaling.medians[is_unplaced] = now.medians[is_unplaced]
        distance = abs(now.center - scaling.center)
        scale = np.where(now.scale == 1, np.where(distance > 0, distance, 1), now.scale)
        scaling.scale[is_silent] = np.maximum(scale, distance)[is_silent]


def with_reader(fitted: Fitted, reader: Reader) -> Fitted:
    """A sparse X's reader may keep other columns than before. A new one has no influence."""
    if not isinstance(reader, SparseReader) or np.array_equal(reader.owners, fitted.reader.owners):
        return replace(fitted, reader=reader)
    old, kept, before = fitted.model, reader.owners, fitted.reader.owners
    _, targets, sources = np.intersect1d(kept, before, assume_unique=True, return_indices=True)
    arrays = {name: np.full(len(kept), float(name == "scale")) for name in old.scaling.arrays}
    for name, array in arrays.items():
        array[targets] = old.scaling.arrays[name][sources]
    indicated = np.searchsorted(kept, before[old.scaling.indicated])
    scaling = replace(old.scaling, indicated=indicated, **arrays)  # type: ignore[arg-type]
    model = Model(
        old.graph.for_input(Shape((), len(kept) + len(indicated))), scaling, old.n_networks
    )
    moments = zeros(2, len(model.buffer))
    targets = np.append(targets, len(kept) + np.arange(len(indicated)))
    sources = np.append(sources, len(before) + np.arange(len(indicated)))
    buffers = zip((model.buffer, *moments), (old.buffer, *fitted.solver.moments), strict=True)
    first = {(node.name, 0) for node in model.graph.readers[INPUT]}
    for buffer, old_buffer in buffers:
        for part, old_part in zip(model.parts_of(buffer), old.parts_of(old_buffer), strict=True):
            for name, slots in model.slots.items():
                for place, slot in enumerate(slots):
                    view, source = slot.view(part), old.slots[name][place].view(old_part)
                    if (name, place) in first:
                        view[targets] = source[sources]
                    else:
                        view[...] = source
    solver, bounds = replace(fitted.solver, moments=moments), fitted.bounds
    if bounds:
        bounds = replace(bounds, columns=np.searchsorted(kept, before[bounds.columns]))
    return replace(fitted, reader=reader, model=model, solver=solver, bounds=bounds)


def narrowed_again(fitted: Fitted) -> Fitted:
    """Without the columns that hold nothing, if it was widened to show its arrays."""
    reader = fitted.reader
    if not isinstance(reader, SparseReader) or reader.kept is None or reader.skips_columns:
        return fitted
    model, scaling = fitted.model, fitted.model.scaling
    is_used = (scaling.scale != 1) | (scaling.center != 0)
    is_used[0] = is_used[scaling.indicated] = True
    is_used[fitted.bounds.columns if fitted.bounds else []] = True
    for buffer in (model.buffer, *fitted.solver.moments):
        for weights in first_weights(model, buffer):
            is_used |= weights.any(axis=1)
    return with_reader(fitted, replace(reader, kept=np.flatnonzero(is_used)))
