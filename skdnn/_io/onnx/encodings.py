"""An `Encoder` in ONNX, in float64 throughout. Each kind of column writes its own nodes."""

from collections.abc import Sequence

import numpy as np

from skdnn._inputs.columns import Encoder
from skdnn._inputs.columns.kinds.base import Encoding
from skdnn._inputs.columns.kinds.category import Category
from skdnn._inputs.columns.kinds.number import Number
from skdnn._inputs.columns.messages import naming
from skdnn._io.onnx.categories import find_codes, parse_digits
from skdnn._io.onnx.tables import Field, Input, fields_of, join
from skdnn._io.onnx.writer import Writer


def add_encoder(writer: Writer, fields: Sequence[Field], encoder: Encoder) -> str:
    parts = []
    for field, encodings in zip(fields, encoder.by_column(), strict=True):
        tensor = field.tensor
        own = fields_of(tensor) if isinstance(tensor, Input) and tensor.is_column else [field]
        levels = [level for x in encodings if isinstance(x, Category) for level in x.levels]
        with naming(tensor.name, "X"):
            for encoding in encodings:
                parts += _encode(writer, own, encoding, levels) if encoding.features() else []
    if parts:
        return writer.join_columns(parts)
    shape = writer.add("Shape", join(writer, fields[:1], fields[0].tensor.dtype))
    return writer.cast(writer.add("ConstantOfShape", shape), np.float64)


def _encode(
    writer: Writer, fields: list[Field], encoding: Encoding, levels: list[str]
) -> list[str]:
    takes_text, is_text = encoding.input.dtype is object, fields[0].is_text
    if isinstance(encoding, Category) and not is_text:
        return encoding.export_levels(writer, find_codes(writer, fields[0], encoding))
    x = join(writer, fields, object if is_text else np.float64)
    if is_text and isinstance(encoding, Number) and not (encoding.mark or encoding.unit):
        return [parse_digits(writer, x, levels)]
    if (is_text and not takes_text) or len(fields) != encoding.input.width:
        raise ValueError(
            f"ONNX cannot make a {encoding.kind} of what the pipeline passes on. Convert the "
            f"column before fitting."
        )
    return encoding.export(writer, x)
