"""A network's layers with their weights."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

import numpy as np

from skdnn._engine import machine
from skdnn._engine.memory import zeros
from skdnn._network.architecture import build_layers
from skdnn._network.blueprint import Blueprint
from skdnn._network.layers import Affine, Array, Embedding
from skdnn._network.scaling import Scaling

Arrays = dict[str, list[np.ndarray]]  # by role, each in the order of the layers


class Slot(NamedTuple):
    """Where an array lies in a flat buffer, as a matrix with padded rows."""

    array: Array
    offset: int
    rows: int
    columns: int
    stride: int
    transposed: bool

    def view(self, buffer: np.ndarray) -> np.ndarray:
        padded = buffer[self.offset : self.offset + self.rows * self.stride]
        matrix = padded.reshape(self.rows, self.stride)[:, : self.columns]
        return matrix.T if self.transposed else matrix.reshape(self.array.shape)


class Model:
    """All parameters lie in `buffer`. Gradients and solver state use buffers of the same layout."""

    def __init__(self, blueprint: Blueprint, scaling: Scaling) -> None:
        self.blueprint, self.scaling = blueprint, scaling
        self.layers = build_layers(blueprint)
        self.instruction_set = machine.active
        self.slots = self._lay_out()
        last = self.slots[-1][-1]
        self.buffer = zeros(1, last.offset + last.rows * last.stride)[0]
        self.multiply_adds = sum(x.multiply_adds for x in self.layers if isinstance(x, Affine))
        self.values_per_row = self.layers[0].input.size + sum(x.output.size for x in self.layers)
        self.idle_predictors: dict[Any, list[Any]] = {}

    def _lay_out(self) -> list[list[Slot]]:
        slots: list[list[Slot]] = [[] for _ in self.layers]
        offset = 0
        for number, layer in enumerate(self.layers):
            for array in layer.arrays:
                rows, columns = prod(array.shape[:-1]), array.shape[-1]
                # A few outputs would leave most of each vector empty.
                transposed = (
                    array.role == "coefs"
                    and 0 < number == len(self.layers) - 1
                    and 2 * columns <= self.instruction_set.lanes <= rows
                )
                if transposed:
                    rows, columns = columns, rows
                stride = self.instruction_set.stride(columns)
                slots[number].append(Slot(array, offset, rows, columns, stride, transposed))
                offset += rows * stride
        return slots

    @property
    def n_parameters(self) -> int:
        """How many numbers the solver learns."""
        arrays = (array for layer in self.layers for array in layer.arrays)
        return sum(prod(array.shape) for array in arrays if array.rate_factor)

    @property
    def takes_sparse_rows(self) -> bool:
        return not (isinstance(self.layers[0], Embedding) or self.scaling.center.any())

    def views(self, buffer: np.ndarray | None = None) -> Arrays:
        """The arrays in the model's buffer, or in another of its layout, without their padding."""
        arrays: Arrays = {}
        for slots in self.slots:
            for slot in slots:
                view = slot.view(self.buffer if buffer is None else buffer)
                arrays.setdefault(slot.array.role, []).append(view)
        return arrays

    def fill(self, arrays: Mapping[str, Sequence[Any]], buffer: np.ndarray | None = None) -> None:
        """Copy in an array for each of `views(buffer)`."""
        for role, views in self.views(buffer).items():
            given = arrays.get(role)
            if not isinstance(given, list | tuple | np.ndarray) or len(given) != len(views):
                raise ValueError(f"{role}_ must be a list of {len(views)} arrays.")
            for number, (view, values) in enumerate(zip(views, given, strict=True)):
                copy_checked(view, values, f"{role}_[{number}]")

    def copy(self) -> "Model":
        twin = copy.copy(self)
        twin.buffer = zeros(1, len(self.buffer))[0]
        twin.buffer[:] = self.buffer
        twin.scaling = copy.deepcopy(self.scaling)
        twin.idle_predictors = {}
        return twin

    def with_noise(self, **noise: Any) -> "Model":
        """A copy with other values for the blueprint's fields that own no weights."""
        twin = self.copy()
        twin.blueprint = replace(self.blueprint, **noise)
        if twin.blueprint != self.blueprint:
            twin.layers = build_layers(twin.blueprint)
            twin.slots = twin._lay_out()
        return twin


def copy_checked(target: np.ndarray, values: Any, name: str) -> None:
    values = np.asarray(values)
    if values.shape != target.shape or values.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must hold real numbers in the shape {target.shape}; got {values.dtype} in "
            f"the shape {values.shape}."
        )
    with np.errstate(over="ignore"):
        target[...] = values
    if not np.isfinite(target).all():
        raise ValueError(f"{name} contains NaN, infinity or a value too large for {target.dtype}.")
