"""Dates, times and durations as people write them. All are read as microseconds."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from skdnn._inputs.columns.cells import DAY, EPOCH, HOUR, SECOND, measure
from skdnn._inputs.columns.spelling import normalise, parse

LONGEST_DATE = 60
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
FIRST_MONTHS = {name: k + 1 for k, name in enumerate(MONTHS)} | {
    f"q{k + 1}": 3 * k + 1 for k in range(4)
}
_MONTH = rf"(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_YEAR = r"(?:1[6-9]|2\d)\d\d"
# Each spelling of a day, with the order of its fields. None allows any of `ORDERS`.
DAYS = [
    (re.compile(pattern), order)
    for pattern, order in (
        (rf"({_YEAR})[-/. 年](\d\d?|{_MONTH})[-/. 月](\d\d?)日?", "ymd"),
        (r"((?:19|20)\d\d)(\d\d)(\d\d)", "ymd"),
        (rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?({_YEAR})", None),
        (r"(\d\d?)/(\d\d?)/(\d\d)", None),
        (r"(\d\d)[-.](\d\d)[-.](\d\d)", None),  # unpadded, it is a version or a score
        (rf"(\d\d?)[-/. ]*({_MONTH})[-/., ]*({_YEAR}|\d\d)", "dmy"),
        (rf"({_MONTH})[-/. ]*(\d\d?)[-/, ]+({_YEAR}|\d\d)", "mdy"),
        (rf"({_YEAR})(?:[-/ m]|(?=q))(\d\d?|{_MONTH}|q[1-4])", "ym"),
        (rf"(\d\d?|{_MONTH}|q[1-4])(?:[-/]|[.,]? )({_YEAR})", "my"),
        (rf"({_YEAR})-?w(\d\d)", "yw"),
        (rf"({_MONTH})-(\d\d)", "my"),
    )
]
ORNAMENTS = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* |(?<=\d)(st|nd|rd|th)\b( of)?")
CLOCK = re.compile(r"(\d{1,6})(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?)? ?(?:([ap])\.?m\.?)?")
DURATION = re.compile(r"(?:(-?\d{1,6}) days?,? ?\+?|(-))?(\d+:.*)?")
# A zone such as CST may be one of several, so it is passed over. C's `ctime` puts the year last.
STAMP = re.compile(
    r"""(?P<day>.+?) (?: (?:t|,?\ (?:at\ )?) (?P<clock>\d\d?:[\d:.,]+(?:\ ?[ap]\.?m\.?)?)
    \ ?(?:(?P<zero>z|utc|gmt)|[a-z]{2,3}t)?
    (?:(?P<hours>[-+](?:0?\d|1[0-4])):?(?P<minutes>[0-5]\d)?)? (?P<year>\ \d{4})? )?""",
    re.VERBOSE,
)


class Stamp(NamedTuple):
    """The time on the wall clock under each of `ORDERS`, or NaN where that order cannot read it."""

    dmy: float
    mdy: float
    ymd: float
    offset: float  # from UTC, or NaN


def read_stamp(text: str) -> Stamp | None:
    if len(text) > LONGEST_DATE:
        return None
    if isinstance(value := parse(text)[1], datetime):
        return Stamp(clock := measure(value), clock, clock, offset_of(value))
    if not (match := STAMP.fullmatch(normalise(text))):
        return None
    days, time = (
        _read_day(match["day"] + (match["year"] or "")),
        read_clock(match["clock"] or "0:00"),
    )
    if days is None or time is None:
        return None
    offset = 0.0 if match["zero"] else math.nan
    if hours := match["hours"]:
        offset = (int(hours) + int(hours[0] + (match["minutes"] or "0")) / 60) * HOUR
    return Stamp(days[0] + time, days[1] + time, days[2] + time, offset)


def offset_of(value: datetime) -> float:
    offset: timedelta | None = value.utcoffset()
    return measure(offset)


def read_clock(text: str) -> float | None:
    kind, value = parse(text)
    time = measure(value) if kind == "time" else _read_hours(normalise(text))
    return time if time is not None and time <= DAY else None


def read_duration(text: str) -> float | None:
    """As Python and pandas write one, or as any number of hours and minutes."""
    if not (match := DURATION.fullmatch(normalise(text))) or not (match[1] or match[3]):
        return None
    if (time := _read_hours(match[3] or "0:00")) is None:
        return None
    return int(match[1] or 0) * DAY + (-time if match[2] else time)


def _read_hours(text: str) -> float | None:
    if not (match := CLOCK.fullmatch(text)) or not (match[2] or match[4]):
        return None
    hours = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    seconds = float((match[3] or "0").replace(",", "."))
    return (60 * hours + int(match[2] or 0)) * 60 * SECOND + round(seconds * SECOND)


@lru_cache(2**14)  # many times of day share a day
def _read_day(text: str) -> tuple[float, ...] | None:
    text = ORNAMENTS.sub("", text)
    for pattern, order in DAYS:
        if match := pattern.fullmatch(text):
            days = [_midnight(dict(zip(order or x, match.groups(), strict=True))) for x in ORDERS]
            return None if all(map(math.isnan, days)) else tuple(days)
    return None


def _midnight(fields: dict[str, str]) -> float:
    year = int(fields["y"])
    if len(fields["y"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    with suppress(ValueError):
        if "w" in fields:
            return (date.fromisocalendar(year, int(fields["w"]), 1) - EPOCH.date()).days * DAY
        month = FIRST_MONTHS.get(fields["m"][:3]) or int(fields["m"])
        if len(fields["y"]) > 1:
            return (date(year, month, int(fields.get("d", 1))) - EPOCH.date()).days * DAY
    return math.nan
