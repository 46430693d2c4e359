"""An `Encoder` in ONNX, in float64 throughout. All that is read on a clock comes as seconds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from skdnn._inputs.columns import Category, Encoder, Moment, Number
from skdnn._inputs.columns.cells import DAY, EPOCH, HOUR
from skdnn._inputs.columns.encodings import Encoding
from skdnn._inputs.columns.number import UNITS
from skdnn._io.onnx.categories import add_category
from skdnn._io.onnx.tables import Field, join
from skdnn._io.onnx.writer import Writer

SECOND = 1e6  # in microseconds
# The days in 400, 100, 4 and 1 years, counted from year 1 so that each leap day ends its cycle.
ERA, CENTURY, OLYMPIAD, YEAR = 146_097, 36_524, 1461, 365


def add_encoder(writer: Writer, fields: Sequence[Field], encoder: Encoder) -> str:
    parts = []
    for field, encoding in zip(fields, encoder.encodings, strict=True):
        if field.tensor.is_open:
            field.tensor.dtype, field.tensor.description = _input_for(encoding)
        if encoding.features():
            parts += _encode(writer, field, encoding)
    if parts:
        return writer.join_columns(parts)
    shape = writer.add("Shape", join(writer, fields[:1], fields[0].tensor.dtype))
    return writer.cast(writer.add("ConstantOfShape", shape), np.float64)


def _input_for(encoding: Encoding) -> tuple[DTypeLike, str]:
    match encoding:
        case Category():
            return object, "a category, as text"
        case Moment(zone=zone):
            return np.float64, f"seconds since 1970 on the wall clock{f' of {zone}' * bool(zone)}"
        case Number(kind="duration"):
            return np.float64, "a duration in seconds"
        case Number(kind="time"):
            return np.float64, "seconds since midnight"
    return np.float32, "a number"


def _encode(writer: Writer, field: Field, encoding: Encoding) -> list[str]:
    if isinstance(encoding, Category):
        return add_category(writer, field, encoding)
    x = join(writer, [field], np.float64)
    if isinstance(encoding, Moment):
        return [_part_of_date(writer, x, part) for part in encoding.parts]
    return [x if encoding.kind == "number" else _divide(writer, x, UNITS[encoding.kind] / SECOND)]


def _part_of_date(writer: Writer, seconds: str, part: str) -> str:
    if part == "hour":
        return _divide(writer, _remainder(writer, seconds, DAY / SECOND), HOUR / SECOND)
    elapsed = _divide(writer, seconds, DAY / SECOND)
    if part == "elapsed":
        return elapsed
    # Since the first day of year 1, which was a Monday.
    days = writer.add("Add", writer.add("Floor", elapsed), writer.double(EPOCH.toordinal() - 1))
    if part == "weekday":
        return _remainder(writer, days, 7)
    if part == "day_of_year":
        days = _remainder(writer, _remainder(writer, days, ERA), CENTURY, most=3)
        days = _remainder(writer, _remainder(writer, days, OLYMPIAD), YEAR, most=3)
        return writer.add("Add", days, writer.double(1))
    raise NotImplementedError(f"There is no ONNX form of a date's {part}.")


def _divide(writer: Writer, x: str, divisor: float) -> str:
    return writer.add("Div", x, writer.double(divisor))


def _remainder(writer: Writer, x: str, period: float, most: int | None = None) -> str:
    """What is left after whole periods, or `most` of them. Mod would be negative before 1970."""
    count = writer.add("Floor", _divide(writer, x, period))
    if most is not None:
        count = writer.add("Min", count, writer.double(most))
    return writer.add("Sub", x, writer.add("Mul", count, writer.double(period)))
