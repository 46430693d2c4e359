"""Categories and numbers where an ONNX input has the other's type."""

from collections.abc import Sequence

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.category import GAPS, Category
from skdnn._inputs.columns.messages import writable
from skdnn._inputs.columns.spelling import GAP_MARKS, MISSING, parse
from skdnn._io.onnx.tables import Field, join
from skdnn._io.onnx.writer import Writer


def parse_digits(writer: Writer, x: str, levels: Sequence[str]) -> str:
    """The number of a code that is read both ways. A runtime refuses new text that is none."""
    marks = {spelt for mark in GAP_MARKS for spelt in (mark, mark.upper(), mark.title())}
    words = {writable(level) for level in levels if parse(level)[0] != "number"}
    is_gap = writer.is_among(x, {*GAPS, *marks, *words})
    return writer.cast(writer.add("Where", is_gap, writer.constant("NaN", object), x), np.float64)


def find_codes(writer: Writer, field: Field, category: Category) -> str:
    """For the codes that an earlier step of a pipeline gives."""
    rare = len(category.levels)
    values = (parse(level)[1] for level in category.levels)
    codes = np.array([value for value in values if isinstance(value, int | float)], np.float64)
    if (is_lost := (codes % 1 == 0) & (codes.astype(np.float32) != codes)).any():
        raise ValueError(
            f"The category {codes[is_lost][0]:.0f} has too many digits for float32, in which "
            f"ONNX looks numbers up. Convert its column to text before fitting."
        )
    keys = np.unique(np.append(codes, 0).astype(np.float32))  # a table may not be empty
    found = category.find(Column(keys.tolist()))
    x = join(writer, [field], np.float32)
    levels = writer.look_up(x, rare, keys_floats=keys.tolist(), values_int64s=found.tolist())
    gap = writer.constant(category.positions.get(MISSING, rare), np.int64)
    return writer.add("Where", writer.add("IsNaN", x), gap, levels)
