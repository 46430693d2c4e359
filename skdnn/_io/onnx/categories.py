"""A `Category` in ONNX: one lookup from a value to its level, and that level's features."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from skdnn._inputs.columns import Category
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.spelling import MISSING, parse
from skdnn._io.onnx.tables import UNWRITABLE, Field, join
from skdnn._io.onnx.writer import Writer

GAPS = (MISSING, "nan", "NaN", "None", "<NA>", "NaT")  # as `str` writes them
TRUTHS: dict[float, tuple[str, ...]] = {0: ("False", "false"), 1: ("True", "true")}


def add_category(writer: Writer, field: Field, category: Category) -> list[str]:
    find = _find_texts if field.is_text else _find_numbers
    levels = find(writer, field, category)  # (rows, 1)
    parts = []
    if category.n_one_hot:
        commonest = writer.constant(np.arange(category.n_one_hot), np.int64)
        parts.append(writer.add("Equal", levels, commonest))
    if category.statistics:
        rows = writer.add("Gather", writer.constant(category.statistics.table), levels)
        parts.append(writer.add("Flatten", rows))
    return [writer.cast(part, np.float64) for part in parts]


def check_codes(codes: np.ndarray) -> None:
    """Rounded to float32, a long code would be taken for another."""
    if (is_lost := (codes % 1 == 0) & (codes.astype(np.float32) != codes)).any():
        raise ValueError(
            f"The category {codes[is_lost][0]:.0f} has too many digits for float32, in which a "
            f"pipeline's steps exchange numbers. Convert its column to text before fitting."
        )


def _find_texts(writer: Writer, field: Field, category: Category) -> str:
    """ONNX cannot parse text, so the table lists the usual spellings of each level."""
    rare = len(category.levels)
    texts = list({text: None for level in category.levels for text in _spellings(level)})
    table = dict.fromkeys(GAPS, category.positions.get(MISSING, rare))
    found = category.find_levels(Column(texts)).tolist()
    table |= {text: level for text, level in zip(texts, found, strict=True) if level != rare}
    table |= category.positions
    table = {text: level for text, level in table.items() if not UNWRITABLE.search(text)}
    x = join(writer, [field], object)
    return writer.look_up(x, rare, keys_strings=list(table), values_int64s=list(table.values()))


def _spellings(level: str) -> Iterator[str]:
    _, value = parse(level)
    if isinstance(value, int | float):
        yield str(float(value))
        yield from TRUTHS.get(value, ())
        if abs(value) < 2**23:
            yield str(np.float32(value))
    elif isinstance(value, datetime):
        yield from (str(value), value.isoformat())


def _find_numbers(writer: Writer, field: Field, category: Category) -> str:
    """For the codes that an earlier step of a pipeline gives."""
    rare = len(category.levels)
    values = (parse(level)[1] for level in category.levels)
    codes = np.array([value for value in values if isinstance(value, int | float)], np.float64)
    check_codes(codes)
    keys = np.unique(np.append(codes, 0).astype(np.float32))  # a table may not be empty
    found = category.find_levels(Column(keys.tolist()))
    x = join(writer, [field], np.float32)
    levels = writer.look_up(x, rare, keys_floats=keys.tolist(), values_int64s=found.tolist())
    gap = writer.constant(category.positions.get(MISSING, rare), np.int64)
    return writer.add("Where", writer.add("IsNaN", x), gap, levels)
