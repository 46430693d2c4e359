"""A column whose cells are lists or arrays of one length, such as embeddings."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skdnn._inputs.columns.cells import read_cell
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import Encoding, Feature, Input
from skdnn._inputs.columns.messages import quote
from skdnn._inputs.columns.spelling import is_gap
from skdnn._rules import SIZE

IN_BRACKETS = re.compile(r"\s*\[([^\[\]]*)\]\s*")  # as a list or an array is written to a CSV file


@dataclass(frozen=True, eq=False)
class Vector(Encoding):
    kind: ClassVar = "vector"

    length: int

    def __post_init__(self) -> None:
        SIZE.check("length", self.length)

    @classmethod
    def recognise(cls, column: Column) -> "Vector | None":
        if column.is_category or column.measures():
            return None
        cells = column.objects()
        first = next((cell for cell in cells if not _is_absent(cell)), None)
        if (items := _numbers_in(first)) is None:
            return None
        vector = cls(len(items))
        if isinstance(first, str):  # text that is no vector throughout may be lists of codes
            try:
                vector.encode(column)
            except ValueError:
                return None
        return vector

    def features(self) -> list[Feature]:
        return [Feature(f":{k}") for k in range(self.length)]

    def encode(self, column: Column) -> np.ndarray:
        matrix = np.full((len(column), self.length), np.nan)
        for row, cell in enumerate(column.objects()):
            if _is_absent(cell):
                continue
            if (items := _numbers_in(cell)) is None or len(items) != self.length:
                raise ValueError(
                    f"{quote(cell)} is not a vector of {self.length} numbers, as the others are. "
                    f"Give every row that length, or mark it as missing."
                )
            matrix[row] = items
        return matrix

    @property
    def input(self) -> Input:
        return Input(np.float32, "a vector", self.length)


def _is_sequence(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or len(getattr(cell, "shape", ())) > 0


def _is_absent(cell: Any) -> bool:
    if isinstance(cell, str):
        return is_gap(cell) or cell == "[]"
    return not len(cell) if _is_sequence(cell) else read_cell(cell)[0] == "missing"


def _numbers_in(cell: Any) -> np.ndarray | None:
    if isinstance(cell, str) and (match := IN_BRACKETS.fullmatch(cell)):
        cell = match[1].replace(",", " ").replace("None", "nan").split()
    with suppress(TypeError, ValueError):
        if _is_sequence(cell) and (items := np.asarray(cell, np.float64)).ndim == 1 and len(items):
            return items
    return None
