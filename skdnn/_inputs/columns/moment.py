"""The encoding of a column of dates, with or without a time of day."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

from skdnn._inputs.columns.cells import DAY, HOUR
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.features import Feature
from skdnn._inputs.columns.folds import hash_numbers
from skdnn._inputs.columns.measuring import measure_column


def _day_of_year(clock: np.ndarray) -> np.ndarray:
    days = (clock // DAY).astype("datetime64[D]")  # NaN becomes NaT, and then NaN again
    return (days - days.astype("datetime64[Y]")) / np.timedelta64(1, "D") + 1


# Each is a function of the microseconds on the wall clock since 1970 began, on a Thursday.
PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "elapsed": lambda clock: clock / DAY,
    "weekday": lambda clock: (clock // DAY + 3) % 7,
    "day_of_year": _day_of_year,
    "hour": lambda clock: clock % DAY / HOUR,
}


@dataclass(frozen=True)
class Moment:
    """Dates as some of `PARTS`, read on the wall clock of the time zone that training had.

    A date without a zone is taken as it is written, and so is every date if `zone` is None.
    """

    parts: tuple[str, ...]
    zone: str | None

    def __post_init__(self) -> None:
        if not PARTS.keys() >= set(self.parts):
            raise ValueError(f"A date has the parts {list(PARTS)}; got {self.parts}.")
        if self.zone is not None and find_zone(self.zone) is None:
            raise ValueError(f"The time zone {self.zone!r} is unknown here; install tzdata.")

    def features(self) -> list[Feature]:
        return [Feature(f":{part}") for part in self.parts]

    def encode(self, column: Column) -> np.ndarray:
        clock = self._clock(column)
        return np.array([PARTS[part](clock) for part in self.parts]).T

    def hash_rows(self, column: Column) -> np.ndarray:
        clock = self._clock(column)  # float32 would not tell its seconds apart
        return hash_numbers(clock // DAY) << np.uint64(32) | hash_numbers(clock % DAY // 1e6)

    def _clock(self, column: Column) -> np.ndarray:
        return measure_column(column, "date", find_zone(self.zone) if self.zone else None)


def learn_moment(column: Column) -> Moment:
    clock = measure_column(column, "date")
    clock = clock[~np.isnan(clock)]
    parts = tuple(name for name, part in PARTS.items() if np.ptp(part(clock)) > 0)
    return Moment(parts, _shared_zone(column))


def find_zone(name: str) -> tzinfo | None:
    """The zone called "Europe/Paris", "UTC" or "UTC+02:00", or None for any other name."""
    if name == "UTC":
        return timezone.utc
    offset = name.removeprefix("UTC")
    try:
        return datetime.strptime(offset, "%z").tzinfo if offset[0] in "+-" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def _shared_zone(column: Column) -> str | None:
    if measures := column.measures():
        names = {measures.zone} if measures.zone else set()
    else:
        zones = (getattr(cell, "tzinfo", None) for cell in column.cells().values)
        names = {str(zone) for zone in zones if zone is not None}
    zone = find_zone(names.pop()) if len(names) == 1 else None
    return None if zone is None else str(zone)
