"""Collects an ONNX graph one node at a time."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from skdnn._version import __version__

# Pinned, because onnx's default versions are often newer than the runtimes accept.
OPSET = 17
IR_VERSION = 8


class Writer:
    """Tensors are known by their names. The first axis of an input or an output counts rows."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def cast(self, x: str, dtype: DTypeLike) -> str:
        return self.add("Cast", x, to=_element_type(dtype))

    def reshape_rows(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, self.constant([0, *shape], np.int64))

    def columns(self, x: str, columns: ArrayLike) -> str:
        return self.add("Gather", x, self.constant(columns, np.int64), axis=1)

    def add_input(self, name: str, row_shape: tuple[int, ...]) -> str:
        self.inputs.append(_describe(name, row_shape, np.float32))
        return name

    def add_output(
        self, name: str, x: str, row_shape: tuple[int, ...], dtype: DTypeLike = np.float32
    ) -> None:
        self.nodes.append(helper.make_node("Identity", [x], [name], name))
        self.outputs.append(_describe(name, row_shape, dtype))

    def to_model(self, name: str) -> onnx.ModelProto:
        return helper.make_model(
            helper.make_graph(self.nodes, name, self.inputs, self.outputs, self.constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="skdnn",
            producer_version=__version__,
        )


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _describe(name: str, row_shape: tuple[int, ...], dtype: DTypeLike) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, _element_type(dtype), ["n_samples", *row_shape])
