"""Time zones, known by a name that any machine can look up."""

from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from skdnn._inputs.columns.calendar import offset_of
from skdnn._inputs.columns.cells import DAY, EPOCH, HOUR

STEP = HOUR / 4  # clocks change only at its multiples
FARTHEST_BACK, FARTHEST_ON = -719_160 * DAY, 2_932_894 * DAY  # what `datetime` can convert
SAMPLE_INSTANTS = 2000


def find_zone(name: str) -> tzinfo | None:
    """The zone called "Europe/Paris", "UTC" or "UTC+02:00", or None for any other name."""
    if name == "UTC":
        return timezone.utc
    offset = name.removeprefix("UTC")
    try:
        return datetime.strptime(offset, "%z").tzinfo if offset[0] in "+-" else ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def name_zone(description: str, instants: np.ndarray, offsets: np.ndarray) -> str:
    """A zone in which these instants have these offsets, or else UTC.

    Text gives offsets alone, and libraries other than zoneinfo describe a zone in their own way.
    """
    if zone := find_zone(description):
        return str(zone)
    order = np.argsort(instants)[:: max(1, len(instants) // SAMPLE_INSTANTS)]
    sample = list(zip(instants[order].tolist(), offsets[order].tolist(), strict=True))
    names = sorted(available_timezones() - {"localtime"})
    mentioned = [name for name in names if "/" in name and name in description]
    for name in (*mentioned, fixed_zone(offsets[0]), *names):
        if (zone := find_zone(name)) and all(_offset(zone, at) == x for at, x in sample):
            return name
    return "UTC"


def fixed_zone(offset: float) -> str:
    return str(timezone(timedelta(microseconds=offset)))


def on_wall_clock(instants: np.ndarray, zone: tzinfo) -> np.ndarray:
    steps, places = np.unique(np.nan_to_num(instants) // STEP * STEP, return_inverse=True)
    return instants + np.array([_offset(zone, step) for step in steps.tolist()])[places]


def _offset(zone: tzinfo, instant: float) -> float:
    elapsed = timedelta(microseconds=min(max(instant, FARTHEST_BACK), FARTHEST_ON))
    return offset_of((EPOCH + elapsed).replace(tzinfo=timezone.utc).astimezone(zone))
