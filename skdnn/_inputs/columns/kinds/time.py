"""A column of times of day or of durations, which may be written as text."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skdnn._inputs.columns.calendar import read_clock, read_duration
from skdnn._inputs.columns.cells import DAY, HOUR, SECOND, Kind
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import Encoding, Feature, Input, Writer
from skdnn._inputs.columns.measuring import are_gaps, kinds_in, may_hold, measure_with


@dataclass(frozen=True, eq=False)
class Time(Encoding):
    """In hours since midnight."""

    kind: ClassVar[Kind] = "time"
    unit: ClassVar = HOUR
    description: ClassVar = "seconds since midnight"
    read: ClassVar = staticmethod(read_clock)

    has_strays: bool = False  # then any text that is no time is a gap

    @classmethod
    def recognise(cls, column: Column) -> "Time | None":
        if not may_hold(column, cls.kind, cls.read):
            return None
        texts = column.survey.texts if "text" in kinds_in(column) else ()
        strays = [text for text in texts if cls.read(text) is None]
        # With 25:30 among them, they are all durations.
        if not are_gaps(strays, column) or any(map(read_duration, strays)):
            return None
        return cls(bool(strays))

    def features(self) -> list[Feature]:
        return [Feature("")]

    def encode(self, column: Column) -> np.ndarray:
        return self.microseconds(column)[:, None] / self.unit

    def microseconds(self, column: Column) -> np.ndarray:
        return measure_with(lambda x: list(map(self.read, x)), column, self.kind, self.has_strays)

    @property
    def input(self) -> Input:
        return Input(np.float64, self.description)

    def feed(self, column: Column) -> np.ndarray:
        return self.microseconds(column)[:, None] / SECOND

    def export(self, writer: Writer, x: str) -> list[str]:
        return [writer.add("Div", x, writer.double(self.unit / SECOND))]


class Duration(Time):
    """In days."""

    kind: ClassVar[Kind] = "duration"
    unit: ClassVar = DAY
    description: ClassVar = "a duration in seconds"
    read: ClassVar = staticmethod(read_duration)
