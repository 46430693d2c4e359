"""Collects an ONNX graph one node at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import compose, helper, numpy_helper

from skdnn._version import __version__

# Pinned, because onnx's default versions are often newer than the runtimes accept.
ML = "ai.onnx.ml"
OPSETS = {"": 17, ML: 3}
IR_VERSION = 8


@dataclass(eq=False)
class Tensor:
    """One whose type has to be known. Text has the dtype `object`."""

    name: str
    row_shape: tuple[int, ...]
    dtype: DTypeLike = np.float32
    description: str = ""
    free_axis: int | None = None  # of a row, along which it may have any length
    sources: tuple["Tensor", ...] = ()  # the inputs whose rounding it would show


class Writer:
    """Tensors are known by their names. The first axis of an input or an output counts rows.

    Inputs come before all else, so that the names made up here can avoid theirs.
    """

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[Any, onnx.TensorProto] = {}
        self.functions: list[onnx.FunctionProto] = []
        self.opsets = {"": OPSETS[""]}
        self.inputs: dict[str, Tensor] = {}
        self.outputs: list[Tensor] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self._unused(f"{operator}_{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        """Equal ones are stored once, so a runtime sees what a bag's networks have in common."""
        tensor = numpy_helper.from_array(np.asarray(values, dtype))
        key = sha256(tensor.SerializeToString()).digest()
        tensor.name = self._unused(f"constant_{len(self.constants)}")
        return self.constants.setdefault(key, tensor).name

    def double(self, values: ArrayLike) -> str:
        return self.constant(values, np.float64)

    def integer(self, values: ArrayLike) -> str:
        return self.constant(values, np.int64)

    def cast(self, x: str, dtype: DTypeLike) -> str:
        return self.add("Cast", x, to=_element_type(dtype))

    def reshape_rows(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, self.constant([0, *shape], np.int64))

    def columns(self, x: str, columns: ArrayLike) -> str:
        return self.add("Gather", x, self.constant(columns, np.int64), axis=1)

    def join_columns(self, parts: Sequence[str]) -> str:
        return parts[0] if len(parts) == 1 else self.add("Concat", *parts, axis=1)

    def sort_rows(self, x: str, length: int) -> str:
        name = self.add("TopK", x, self.constant([length], np.int64), largest=0)
        self.nodes[-1].output.append(self._unused(f"{name}_order"))
        return name

    def look_up(self, x: str, default: int, **table: Any) -> str:
        self.opsets[ML] = OPSETS[ML]
        return self.add("LabelEncoder", x, domain=ML, default_int64=default, **table)

    def is_among(self, x: str, texts: Iterable[str]) -> str:
        keys = sorted(set(texts))
        return self.cast(self.look_up(x, 0, keys_strings=keys, values_int64s=[1] * len(keys)), bool)

    def add_model(self, model: onnx.ModelProto, inputs: Iterable[str]) -> list[str]:
        """Copy in a model that was written for `OPSETS`, and return its outputs."""
        prefix = f"step_{len(self.nodes)}/"
        while any(name.startswith(prefix) for name in self.inputs):
            prefix = f"_{prefix}"
        model = compose.add_prefix(model, prefix)
        for x, inner in zip(inputs, model.graph.input, strict=True):
            self.nodes.append(helper.make_node("Identity", [x], [inner.name]))
        self.nodes += model.graph.node
        self.functions += model.functions
        self.constants |= {tensor.name: tensor for tensor in model.graph.initializer}
        self.opsets |= {x.domain: OPSETS.get(x.domain, x.version) for x in model.opset_import}
        return [output.name for output in model.graph.output]

    def add_input(self, name: str, row_shape: tuple[int, ...]) -> str:
        self.inputs[name] = Tensor(name, row_shape)
        return name

    def add_output(
        self, name: str, x: str, row_shape: tuple[int, ...], dtype: DTypeLike = np.float32
    ) -> None:
        self.nodes.append(helper.make_node("Identity", [x], [name], name))
        self.outputs.append(Tensor(name, row_shape, dtype))

    def to_model(self, name: str) -> onnx.ModelProto:
        inputs, outputs = map(_describe, self.inputs.values()), map(_describe, self.outputs)
        constants = list(self.constants.values())
        return helper.make_model(
            helper.make_graph(self.nodes, name, list(inputs), list(outputs), constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in self.opsets.items()],
            functions=self.functions,
            ir_version=IR_VERSION,
            producer_name="skdnn",
            producer_version=__version__,
        )

    def _unused(self, name: str) -> str:
        while name in self.inputs:
            name += "_"
        return name


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _describe(x: Tensor) -> onnx.ValueInfoProto:
    shape: list[str | int] = ["n_samples", *x.row_shape]
    if x.free_axis is not None:
        shape[1 + x.free_axis] = "length"
    return helper.make_tensor_value_info(x.name, _element_type(x.dtype), shape, x.description)
