"""Numbers as people write them: with a decimal comma, grouped digits, a currency or a unit."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from skdnn._inputs.columns.messages import quote
from skdnn._inputs.columns.spelling import NUMERAL, WORDS

LONGEST_NUMERAL = 60
CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|Rs\.?"
DRESSED = re.compile(
    rf"""(?P<open>\(?) (?P<sign>[-+]?) (?P<currency>{CURRENCY})? \ ? (?P<late_sign>-?)
    (?P<digits>[.,]?\d (?:[\d.,'’\ ]*\d)?) (?P<exponent>[eE][-+]?\d+)? (?P<factor>[kKMB]\b)?
    \ ? (?P<unit>{CURRENCY}|%|(?:°|/|[^\W\d_]){{1,12}}(?:(?<=m)[23]|\.)?)? (?P<close>\)?|-)""",
    re.VERBOSE,
)
FACTORS = {None: 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}
# For each decimal mark, the digits that it can read. Groups of two are Indian.
DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}({group}\d\d)*({group}\d{{3}})+)([{mark}]\d+)?")
    for mark, group in ((".", "[,'’ ]"), (",", "[.'’ ]"))
}
TRUTHS = WORDS | {"yes": 1, "no": 0, "y": 1, "n": 0, "infinity": math.inf, "-infinity": -math.inf}


class Numeral(NamedTuple):
    """Its value under each decimal mark, or None where that mark cannot read it."""

    point: float | None
    comma: float | None
    unit: str = ""

    def value(self, mark: str | None) -> float | None:
        first, second = (self.comma, self.point) if mark == "," else (self.point, self.comma)
        return second if first is None else first


def read_numeral(text: str) -> Numeral | None:
    if NUMERAL.fullmatch(text) and text[-4:-3] != ".":  # by far the commonest, and in no doubt
        return Numeral(number := float(text), None if "." in text else number)
    bare = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if (word := TRUTHS.get(bare.lower())) is not None:
        return Numeral(word, word)
    if len(bare) > LONGEST_NUMERAL or not (match := DRESSED.fullmatch(bare)):
        return Numeral(float(bare), None) if NUMERAL.fullmatch(bare) else None
    if bool(match["open"]) != (match["close"] == ")"):
        return None
    is_negative = match["close"] or "-" in (match["sign"], match["late_sign"])
    factor = FACTORS[match["factor"]] * (-1 if is_negative else 1)

    def under(mark: str) -> float | None:
        if not DIGITS[mark].fullmatch(match["digits"]):
            return None
        digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
        return factor * float(digits + (match["exponent"] or ""))

    point, comma = under("."), under(",")
    if match["currency"] in ("$", "£") and point is not None:
        comma = None
    unit = (match["currency"] or "") + (match["unit"] or "").rstrip(".")
    unit = unit.casefold().removesuffix("s") if len(unit) > 2 else unit.casefold()
    return None if point is None and comma is None else Numeral(point, comma, unit)


def find_mark(numerals: Mapping[str, Numeral], known: str | None = None) -> str | None:
    """The decimal mark of these texts, or None if none of them has a comma."""
    votes = Counter(
        "." if x.comma is None else "," for x in numerals.values() if None in (x.point, x.comma)
    )
    if known and not votes["," if known == "." else "."]:
        return known
    if not (with_comma := [text for text in numerals if "," in text]):
        # Only as a mark between groups can a point come twice.
        return "," if votes[","] > votes["."] else known and "."
    if votes:
        return "," if votes[","] > votes["."] else "."
    # Had the comma been decimal, 950 would have been written 950,000.
    if any(x.point == x.comma and 100 <= abs(x.point or 0) < 1000 for x in numerals.values()):
        return "."
    if doubtful := [x for x in with_comma if numerals[x].point != numerals[x].comma]:
        numeral = numerals[doubtful[0]]
        raise ValueError(
            f"{quote(doubtful[0])} may be {numeral.point:g} or {numeral.comma:g}, and no other "
            f"cell says which. Convert the column to numbers, as with thousands=',' or "
            f"decimal=',' in pandas.read_csv."
        )
    return None


def find_unit(numerals: Mapping[str, Numeral]) -> str:
    """The commonest one. A bare number among them is taken to have it too."""
    counts = Counter(x.unit for x in numerals.values() if x.unit)
    return max(sorted(counts), key=counts.__getitem__, default="")
