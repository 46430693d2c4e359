"""Notices text that was probably never meant to be categories."""

import re
from collections import Counter
from statistics import median

from skdnn._inputs.columns.messages import quote
from skdnn._inputs.columns.spelling import INTEGER, MISSING, NUMERAL

MANY_NUMBERS = 15  # fewer may well be grades or sizes, such as 1, 2, 3 and "4+"
LONGEST_FIELD = 60  # characters; no number or date is longer
GAP_MARKS = {"", "?", "-", "--", ".", "na", "n/a", "#n/a", "nan", "null", "missing"}
# With a decimal comma, grouped digits, a currency, a per cent sign or padding.
DRESSED_NUMBER = re.compile(
    r"\s*[-+−]?[$€£¥]?\s?(\d{1,3}([,.'\s]\d{3})+|\d+)([.,]\d+)?\s?[$€£¥%]?\s*"
)
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"""\s*(
        (1[6-9]|2\d)\d\d ([-/.]) [01]?\d \3 [0-3]?\d
      | [0-3]?\d ([-/]) [0-3]?\d \4 (\d\d|\d{{4}})
      | [0-3]?\d \. [01]?\d \. \d{{4}}
      | [0-3]\d \. [01]\d \. \d\d
      | ([a-z]+,?\s)? [0-3]?\d [-\s]? {MONTH} [-\s,]* (\d\d|\d{{4}})
      | ([a-z]+,?\s)? {MONTH} \s [0-3]?\d (st|nd|rd|th)? ,?\s \d{{4}}
    )([T\s,]+ \d\d?:\d\d.*)?\s*""",
    re.IGNORECASE | re.VERBOSE,
)


def describe_misreading(counts: Counter[str]) -> str | None:
    """What seems wrong with a column of these levels, and the cure."""
    levels = [level for level in counts if level != MISSING]
    if len(levels) < 3:
        return None
    sample = levels[:: max(len(levels) // 200, 1)]
    # A sample shows what most cells are, but a single stray word is enough to spoil numbers.
    has_numbers = any(_matches(DRESSED_NUMBER, text) or NUMERAL.fullmatch(text) for text in sample)
    if has_numbers and (misreading := _numbers(levels)):
        return misreading
    is_varied = len(levels) > max((counts.total() - counts[MISSING]) / 2, 10)
    return _dates(sample) or (_prose(sample) if is_varied else None)


def _numbers(levels: list[str]) -> str | None:
    numerals = list(filter(NUMERAL.fullmatch, levels))
    strays = [text for text in levels if not NUMERAL.fullmatch(text)]
    words = [text for text in strays if not _matches(DRESSED_NUMBER, text)]
    if len(words) > max(3, len(levels) / 20):
        return None
    are_many = len(levels) - len(words) > MANY_NUMBERS
    fractions = [text for text in numerals if not INTEGER.fullmatch(text)]
    if not strays:  # whole numbers are often made text on purpose, as codes
        if not (are_many and fractions):
            return None
        return f"numbers held as text, such as {quote(fractions[0])}. Convert it to numbers"
    only_gaps = all(word.strip().lower() in GAP_MARKS for word in words)
    if not (are_many or len(fractions) > 2 or (len(numerals) > 1 and only_gaps)):
        return None
    return (
        f"numbers, but {quote((words or strays)[0])} is not one. Correct such cells or mark them "
        f"as missing (see na_values, decimal and thousands in pandas.read_csv), and convert it "
        f"to numbers"
    )


def _dates(levels: list[str]) -> str | None:
    dates = [text for text in levels if _matches(DATE, text)]
    if len(dates) < 0.75 * len(levels):
        return None
    return (
        f"dates held as text, such as {quote(dates[0])}. Convert it with pandas.to_datetime or "
        f"polars' str.to_datetime"
    )


def _prose(levels: list[str]) -> str | None:
    if median(len(text.split(maxsplit=10)) for text in levels) < 5:
        return None
    return (
        f"free text, such as {quote(levels[len(levels) // 2])}. Drop it, or pass it through a "
        f"TfidfVectorizer in a ColumnTransformer"
    )


def _matches(pattern: re.Pattern[str], text: str) -> bool:
    return len(text) <= LONGEST_FIELD and pattern.fullmatch(text) is not None
