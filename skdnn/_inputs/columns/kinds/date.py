"""A column of dates, with or without a time of day, which may be written as text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from math import isnan
from typing import ClassVar

import numpy as np

from skdnn._inputs.columns.calendar import ORDERS, Stamp, offset_of, read_stamp
from skdnn._inputs.columns.cells import DAY, EPOCH, HOUR, SECOND
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import Encoding, Feature, Input, Writer
from skdnn._inputs.columns.measuring import are_gaps, kinds_in, may_hold, measure_with
from skdnn._inputs.columns.messages import quote
from skdnn._inputs.columns.spelling import spell
from skdnn._inputs.columns.zones import find_zone, fixed_zone, name_zone, on_wall_clock

# The days in 400, 100, 4 and 1 years, counted so that each leap day ends its cycle.
ERA, CENTURY, OLYMPIAD, YEAR = 146_097, 36_524, 1461, 365
MARCH_TO_JANUARY = 306
CURE = "Convert the column, as with pandas.to_datetime and its format."


def _day_of(period: str, clock: np.ndarray) -> np.ndarray:
    days = (clock // DAY).astype("datetime64[D]")  # NaN becomes NaT, and then NaN again
    return (days - days.astype(f"datetime64[{period}]")) / np.timedelta64(1, "D") + 1


# Each is a function of the microseconds on the wall clock since 1970 began, on a Thursday.
PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "elapsed": lambda clock: clock / DAY,
    "weekday": lambda clock: (clock // DAY + 3) % 7,
    "day_of_month": lambda clock: _day_of("M", clock),
    "day_of_year": lambda clock: _day_of("Y", clock),
    "hour": lambda clock: clock % DAY / HOUR,
}


@dataclass(frozen=True, eq=False)
class Date(Encoding):
    """Some of `PARTS`, read on the wall clock of the time zone that training had.

    A date without a zone is taken as it is written, and so is every date if `zone` is None.
    """

    kind: ClassVar = "date"

    parts: tuple[str, ...]
    zone: str | None
    order: str | None = None  # one of `ORDERS`, if training's text showed which
    has_strays: bool = False  # then any text that is no date is a gap

    def __post_init__(self) -> None:
        if not PARTS.keys() >= set(self.parts) or self.order not in (None, *ORDERS):
            raise ValueError("the parts or the spelling of a column's dates are unknown")
        if self.zone is not None and find_zone(str(self.zone)) is None:
            raise ValueError(f"The time zone {self.zone!r} is unknown here; install tzdata.")

    @classmethod
    def recognise(cls, column: Column) -> "Date | None":
        if not may_hold(column, "date", read_stamp):
            return None
        date = cls(tuple(PARTS), None)
        if "text" in kinds_in(column):
            stamps = column.once(_read_all)
            if not are_gaps(strays := column.survey.texts.keys() - stamps.keys(), column):
                return None
            date = replace(date, order=_find_order(stamps), has_strays=bool(strays))
        clock = date.microseconds(column)
        offsets = column.once(_offsets)
        if not (is_zoned := ~np.isnan(offsets)).any():
            return date
        instants, offsets = (clock - offsets)[is_zoned], offsets[is_zoned]
        return replace(date, zone=name_zone(_describe_zone(column), instants, offsets))

    def without_constant_parts(self, column: Column) -> "Date":
        clock = self.microseconds(column)
        clock = np.unique(clock[~np.isnan(clock)])
        return replace(self, parts=tuple(x for x in self.parts if np.ptp(PARTS[x](clock)) > 0))

    def in_order(self, column: Column) -> "Date":
        """One feature that rises with time, on a clock that summer's end does not put back."""
        zone = self.zone and fixed_zone(np.nanmin(column.once(_offsets)))
        return replace(self, parts=("elapsed",), zone=zone)

    def features(self) -> list[Feature]:
        return [Feature(f":{part}") for part in self.parts]

    def encode(self, column: Column) -> np.ndarray:
        clock = self.microseconds(column)
        return np.array([PARTS[part](clock) for part in self.parts]).T

    def microseconds(self, column: Column) -> np.ndarray:
        column = column.once(_with_digits_as_text) or column
        clock = column.once(_as_written, self.order, self.has_strays)
        zone = self.zone and find_zone(self.zone)
        if not zone or getattr(column.measures(), "zone", "") in (None, self.zone):
            return clock
        offsets = column.once(_offsets)
        return np.where(np.isnan(offsets), clock, on_wall_clock(clock - offsets, zone))

    @property
    def input(self) -> Input:
        zone = f" of {self.zone}" if self.zone else ""
        return Input(np.float64, f"seconds since 1970 on the wall clock{zone}")

    def feed(self, column: Column) -> np.ndarray:
        return self.microseconds(column)[:, None] / SECOND

    def export(self, writer: Writer, x: str) -> list[str]:
        return [_export_part(writer, x, part) for part in self.parts]


def _read_all(column: Column) -> dict[str, Stamp]:
    return {text: stamp for text in column.survey.texts if (stamp := read_stamp(text))}


def _as_written(column: Column, known_order: str | None, has_strays: bool) -> np.ndarray:
    def read(texts: list[str]) -> list[float | None]:
        stamps = column.once(_read_all)
        order = known_order or _find_order(stamps) or "dmy"
        if unread := [text for text, x in stamps.items() if isnan(getattr(x, order))]:
            raise ValueError(
                f"{quote(unread[0])} is no date with the {ORDERS[order]}, as the others have it. "
                f"{CURE}"
            )
        return [getattr(stamps.get(text), order, None) for text in texts]

    return measure_with(read, column, "date", has_strays)


def _offsets(column: Column) -> np.ndarray:
    """From UTC, with NaN for a date that has no zone."""

    def read(texts: list[str]) -> list[float | None]:
        return [getattr(x, "offset", None) for x in map(column.once(_read_all).get, texts)]

    if whole := column.measures():
        return whole.values - (np.nan if whole.instants is None else whole.instants)
    return measure_with(read, column, "date", has_strays=True, measure_value=offset_of)


def _with_digits_as_text(column: Column) -> Column | None:
    """A file's reader takes 20240315 for a number."""
    if (whole := column.measures()) and whole.kind != "number":
        return None
    cells = column.objects() if whole else column.cells().values
    if not any(isinstance(cell, int | float) and cell > 1e7 for cell in cells):
        return None
    return Column([spell(x) if isinstance(x, int | float) else x for x in column.objects()])


def _find_order(stamps: Mapping[str, Stamp]) -> str | None:
    """The order that reads most of them, or None if it makes no difference."""
    texts, clocks = list(stamps), np.array(list(stamps.values())).reshape(-1, 4)[:, :3].T
    if (clocks == clocks[0]).all():
        return None
    n_unread = np.isnan(clocks).sum(axis=1)
    if n_unread[2] == n_unread[:2].min() == 0:
        # Nearly any 15/03/24 could be in 2015, but a table has fewer years than days of the month.
        days, years = _day_of("M", clocks[2]), (clocks[2] // DAY).astype("M8[D]").astype("M8[Y]")
        n_unread[2] += len(np.unique(days)) < len(np.unique(years))
    best, *others = np.flatnonzero(n_unread == n_unread.min())
    names = list(ORDERS)
    for other in others:
        if (differs := abs(clocks[other] - clocks[best]) > 0).any():
            place = differs.argmax()
            first, second = (
                f"{(EPOCH + timedelta(microseconds=clocks[k, place])).date()} ({ORDERS[names[k]]})"
                for k in (best, other)
            )
            raise ValueError(
                f"{quote(texts[place])} may be {first} or {second}, and no other cell says "
                f"which. {CURE}"
            )
    return None if others and others[0] == 1 else names[best]


def _describe_zone(column: Column) -> str:
    if whole := column.measures():
        return str(whole.zone)
    zones = {str(x.tzinfo) for x in column.cells().values if getattr(x, "tzinfo", None)}
    return zones.pop() if len(zones) == 1 else ""


def _export_part(writer: Writer, seconds: str, part: str) -> str:
    def apply(operator: str, x: str, constant: float) -> str:
        return writer.add(operator, x, writer.double(constant))

    def remainder(x: str, period: float, most: float = np.inf) -> str:
        """What is left after whole periods, or `most` of them. Mod is negative before 1970."""
        count = apply("Min", writer.add("Floor", apply("Div", x, period)), most)
        return writer.add("Sub", x, apply("Mul", count, period))

    def day_of_year(days: str) -> str:
        days = remainder(remainder(days, ERA), CENTURY, most=3)
        return remainder(remainder(days, OLYMPIAD), YEAR, most=3)

    if part == "hour":
        return apply("Div", remainder(seconds, DAY / SECOND), HOUR / SECOND)
    elapsed = apply("Div", seconds, DAY / SECOND)
    if part == "elapsed":
        return elapsed
    # Since the first day of year 1, which was a Monday.
    days = apply("Add", writer.add("Floor", elapsed), EPOCH.toordinal() - 1)
    if part == "weekday":
        return remainder(days, 7)
    if part == "day_of_year":
        return apply("Add", day_of_year(days), 1)
    # From March on, every five months have 153 days, and February comes last.
    fifths = apply("Add", apply("Mul", day_of_year(apply("Add", days, MARCH_TO_JANUARY)), 5), 2)
    return apply("Add", writer.add("Floor", apply("Div", remainder(fifths, 153), 5)), 1)
