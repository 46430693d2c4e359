"""A table in a graph is a list of columns, since one tensor cannot hold both text and numbers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from skdnn._inputs.columns.messages import UNWRITABLE
from skdnn._io.onnx.writer import Tensor, Writer


@dataclass(eq=False)
class Input(Tensor):
    """All of X, or one of its columns. The first step that reads it settles its type."""

    is_column: bool = False
    holds_times: bool = False
    read: Callable[[Any], np.ndarray] | None = None  # gives its values, from X or from a `Column`
    # For each text that a step looks for, whether it stands for a string or for a gap or number.
    is_string: dict[str, bool] = dataclass_field(default_factory=dict)

    def __post_init__(self) -> None:
        self.sources = (self,)


class Field(NamedTuple):
    """One column of a tensor of shape (rows, columns)."""

    tensor: Tensor
    position: int

    @property
    def is_text(self) -> bool:
        return np.dtype(self.tensor.dtype).kind == "O"


def fields_of(tensor: Tensor) -> list[Field]:
    return [Field(tensor, position) for position in range(prod(tensor.row_shape))]


def fields_from(
    fields: Sequence[Field], x: str, width: int, dtype: DTypeLike = float
) -> list[Field]:
    """Those of the tensor `x`, which has been computed from these."""
    return fields_of(Tensor(x, (width,), dtype, sources=sources_of(fields)))


def sources_of(fields: Sequence[Field]) -> tuple[Tensor, ...]:
    tensors = dict.fromkeys(field.tensor for field in fields)
    return tuple(dict.fromkeys(source for tensor in tensors for source in tensor.sources))


def join(writer: Writer, fields: Sequence[Field], dtype: DTypeLike) -> str:
    """The columns as one tensor."""
    parts = []
    for tensor, run in groupby(fields, lambda field: field.tensor):
        x, positions = tensor.name, [field.position for field in run]
        if len(tensor.row_shape) != 1:
            x = writer.add("Flatten", x)
        if positions != list(range(prod(tensor.row_shape))):
            x = writer.columns(x, positions)
        # A later step may yet widen an input of numbers.
        parts.append(x if tensor.dtype is dtype is object else writer.cast(x, dtype))
    return writer.join_columns(parts)


def add_column_inputs(
    writer: Writer, labels: Sequence[Any], outputs: Collection[str]
) -> list[Field]:
    """An input for each column, whose type is left open."""
    for name in _name_inputs(labels, outputs):
        writer.inputs[name] = Input(name, (1,), is_column=True)
    return [Field(tensor, 0) for tensor in writer.inputs.values()]


def _name_inputs(labels: Sequence[Any], outputs: Collection[str]) -> list[str]:
    """A label that can be a name keeps it, whatever the other columns are called."""
    texts = [str(label) if isinstance(label, str) else "" for label in labels]
    taken, names = {*texts, *outputs}, []
    unclaimed = {text for text in texts if text and not UNWRITABLE.search(text)} - {*outputs}
    for position, text in enumerate(texts):
        name = text
        if text in unclaimed:
            unclaimed.remove(text)
        else:
            name = UNWRITABLE.sub("_", text) or f"x{position}"
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names
