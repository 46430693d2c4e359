"""Cells as text and text as values, since a file's reader may have chosen either."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime, time, timedelta, timezone
from typing import Any

import numpy as np

from skdnn._inputs.columns.cells import Kind, Value, is_interval, measure, read_cell

MISSING = ""
NUMERAL = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
INTEGER = re.compile(r"[+-]?\d{1,100}", re.ASCII)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
ISO_TIME = re.compile(r"\d\d:\d\d")
WORDS = {"": None, "nan": None, "true": 1, "false": 0, "inf": np.inf, "-inf": -np.inf}
PLAIN_SIGNS = str.maketrans("‘’“”–—−", "''\"\"---")
# How people, databases and spreadsheets write that there is no value.
GAP_MARKS = {
    *("", "?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "\\n"),
    *("na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "none", "nil"),
    *("missing", "unknown", "(blank)"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}


def spell(cell: Any) -> str:
    """The text by which a category is known. 3 and 3.0 have the same, and text is its own."""
    if type(cell) is str:
        return cell
    if is_interval(cell):
        return f"{spell(cell.left)} to {spell(cell.right)}"
    _, value = read_cell(cell)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        if value.tzinfo is not None:
            value = value.astimezone(timezone.utc)
        return f"{value.date()} {value.time()}".removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        return str(timedelta(microseconds=measure(value)))  # pandas has a spelling of its own
    return MISSING if value is None else str(value)


def is_gap(text: str) -> bool:
    return text.strip().lower() in GAP_MARKS


def normalise(text: str) -> str:
    """Without what no reader would notice or mind: case, padding, and the form of a sign."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(PLAIN_SIGNS)
    return " ".join(text.casefold().split())


def respell(text: str) -> str:
    """One spelling for all the texts that a reader could take for one value: 7, 007 and 7.0."""
    kind, value = parse(text)
    if kind == "text":
        return text.strip()
    if isinstance(value, float) and abs(value) < 2**23 and not value.is_integer():
        return spell(float(np.float32(value)))  # 0.1 is the same category in either precision
    return spell(value)


def parse(text: str) -> tuple[Kind, Value]:
    """Read the text that can mean only one thing. Any other, such as 1,5 or 01/02/03, stays."""
    bare = text.strip()
    if NUMERAL.fullmatch(bare):
        return "number", int(bare) if INTEGER.fullmatch(bare) else float(bare)
    if bare.lower() in WORDS:
        return read_cell(WORDS[bare.lower()])
    if ISO_DATE.match(bare):
        with suppress(ValueError):
            return "date", datetime.fromisoformat(bare.replace("Z", "+00:00"))
    if ISO_TIME.match(bare):
        with suppress(ValueError):
            return "time", time.fromisoformat(bare)
    return "text", text
