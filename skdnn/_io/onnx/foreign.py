"""Any estimator that is not ours, converted by skl2onnx and copied into the graph."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from sklearn.base import is_classifier
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from skdnn._io.onnx.categories import check_codes
from skdnn._io.onnx.tables import Field, fields_of, join
from skdnn._io.onnx.writer import OPSETS, Tensor, Writer


def add_foreign_transform(writer: Writer, fields: Sequence[Field], step: Any) -> list[Field]:
    name, output = _convert(writer, fields, step)[-1]  # a clusterer gives its labels first
    width = _row_shape(output)[-1:]
    if not all(width):  # skl2onnx could not tell
        width = (len(step.get_feature_names_out()),)
    return fields_of(Tensor(name, width, _dtype(output)))


def add_foreign_prediction(writer: Writer, fields: Sequence[Field], step: Any) -> None:
    (x, first), *others = _convert(writer, fields, step)
    if is_classifier(step):
        writer.add_output("label", x, _row_shape(first), _dtype(first))
        ((x, first),) = others
    name = "probabilities" if is_classifier(step) else "variable"
    writer.add_output(name, writer.cast(x, np.float32), _row_shape(first))


def _convert(
    writer: Writer, fields: Sequence[Field], step: Any
) -> list[tuple[str, onnx.ValueInfoProto]]:
    try:
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import FloatTensorType, StringTensorType
    except ImportError as error:
        raise ImportError(
            f"to_onnx needs the skl2onnx package for {type(step).__name__}: pip install skl2onnx"
        ) from error
    for tensor, _ in fields:
        if tensor.name in writer.inputs and tensor.dtype is np.float64:
            raise ValueError(
                f"{type(step).__name__} reads the dates or times in {tensor.name!r}, which only a "
                f"network can do in ONNX. Pass that column through to the network."
            )
    inputs, types = [], []
    for number, group in enumerate(_group(fields, step)):
        is_text = all(field.is_text for field in group)
        inputs.append(join(writer, group, object if is_text else np.float32))
        kind = StringTensorType if is_text else FloatTensorType
        types.append((f"input{number}", kind([None, len(group)])))
    if isinstance(step, SimpleImputer) and fields[0].is_text:
        step = copy.copy(step).set_params(missing_values=str(step.missing_values))
    options = {id(step): {"zipmap": False}} if is_classifier(step) else None
    try:
        model = convert_sklearn(step, "step", types, target_opset=dict(OPSETS), options=options)
    except (RuntimeError, NameError, TypeError, ValueError) as error:
        raise ValueError(f"skl2onnx cannot convert {type(step).__name__}: {error}") from error
    return list(zip(writer.add_model(model, inputs), model.graph.output, strict=True))


def _group(fields: Sequence[Field], step: Any) -> list[Sequence[Field]]:
    """The step's inputs. Only the encoders can take columns of different types."""
    if isinstance(step, OneHotEncoder | OrdinalEncoder):
        for levels in step.categories_:
            if levels.dtype.kind in "iuf":
                check_codes(levels)
        return [[field] for field in fields]
    if len({field.is_text for field in fields}) > 1:
        raise ValueError(
            f"{type(step).__name__} takes both text and numbers, which no ONNX tensor holds. "
            f"Give each kind a step of its own, in a ColumnTransformer."
        )
    return [fields]


def _row_shape(output: onnx.ValueInfoProto) -> tuple[int, ...]:
    return tuple(axis.dim_value for axis in output.type.tensor_type.shape.dim[1:])


def _dtype(output: onnx.ValueInfoProto) -> np.dtype:
    return onnx.helper.tensor_dtype_to_np_dtype(output.type.tensor_type.elem_type)
