"""A column of numbers or booleans, which may be written as text."""

import re
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import Encoding, Feature, Input
from skdnn._inputs.columns.measuring import MANY_VALUES, are_gaps, kinds_in, may_hold, measure_with
from skdnn._inputs.columns.numerals import Numeral, find_mark, find_unit, read_numeral

ANSWERS = {"yes", "no", "y", "n"}  # read as 1 and 0 only in a column that is known to be numbers
DIGITS = re.compile(r"\s*\+?\d+\s*")
GROUPED_CODE = re.compile(r"\d{3}([. ]\d{3}){2,}")  # such as an IP address
SHORTEST_IDENTIFIER = 9  # digits, as of a telephone or an account


@dataclass(frozen=True, eq=False)
class Number(Encoding):
    """The fields say how training's text was written."""

    kind: ClassVar = "number"

    mark: str | None = None  # the decimal one
    unit: str = ""
    has_strays: bool = False  # then any text that is no number is a gap

    def __post_init__(self) -> None:
        if self.mark not in (None, ".", ",") or not isinstance(self.unit, str):
            raise ValueError("the spelling of a column's numbers is unknown")

    @classmethod
    def recognise(cls, column: Column) -> "Number | None":
        if not may_hold(column, "number", read_numeral):
            return None
        if "text" not in kinds_in(column):
            return cls()
        survey = column.survey
        numerals = {k: x for k, x in column.once(_read_all).items() if x and not _is_answer(k)}
        unit = find_unit(numerals)
        strays = survey.texts.keys() - {k for k, x in numerals.items() if x.unit in ("", unit)}
        dressed = {text for text, x in numerals.items() if x.unit}
        # Among a few bare numbers, 3A is a grade of its own.
        are_grades = len(dressed) < survey.n_values / 2 and survey.n_values <= MANY_VALUES
        if not are_gaps(strays | dressed if are_grades else strays, column):
            return None
        return cls(find_mark(numerals), unit, bool(strays))

    @property
    def is_plain(self) -> bool:
        return not (self.mark or self.unit or self.has_strays)

    def features(self) -> list[Feature]:
        return [Feature("")]

    def encode(self, column: Column) -> np.ndarray:
        if self.unit == "%" and kinds_in(column) == {"number"}:
            raise ValueError(
                "It held text such as '12%' in training, which a bare number may give as 12 or as "
                "0.12. Write it with its per cent sign, or fit on numbers."
            )
        return measure_with(partial(self._read, column), column, "number", self.has_strays)[:, None]

    @property
    def input(self) -> Input:
        return Input(np.float32, f"a number, in {self.unit}" if self.unit else "a number")

    def _read(self, column: Column, texts: list[str]) -> list[float | None]:
        numerals = {text: x for text, x in column.once(_read_all).items() if x}
        mark = find_mark(numerals, self.mark)
        # Training's bare numbers may have been fractions or per cents.
        units = ("", self.unit or find_unit(numerals).replace("%", ""))
        found = map(numerals.get, texts)
        return [x.value(mark) if x and x.unit in units else None for x in found]


def may_be_codes(column: Column) -> bool:
    """Whether it is digits that someone chose to hold as text, as no stray cell forced that."""
    if kinds_in(column) != {"text"} or not all(map(DIGITS.fullmatch, column.survey.texts)):
        return False
    has_marks = any(
        isinstance(cell, str) and cell.strip() and cell not in column.survey.texts
        for cell in column.cells().values
    )
    return not has_marks or any(re.match(r"\s*0\d", text) for text in column.survey.texts)


def are_identifiers(column: Column) -> bool:
    """The size of a long code means nothing, and a model that scaled it would keep some."""
    texts = [text.strip() for text in column.survey.texts] if "text" in kinds_in(column) else []
    are_alike = len(set(map(len, texts))) == 1 and all(map(GROUPED_CODE.fullmatch, texts))
    return are_alike or (may_be_codes(column) and min(map(len, texts)) >= SHORTEST_IDENTIFIER)


def _is_answer(text: str) -> bool:
    return text.strip().lower() in ANSWERS


def _read_all(column: Column) -> dict[str, Numeral | None]:
    return {text: read_numeral(text) for text in column.survey.texts}
