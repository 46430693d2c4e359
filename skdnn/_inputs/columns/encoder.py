"""Applies the encodings that were learnt to a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skdnn._inputs.columns.aims import Aims
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import Encoding, Feature, require_array
from skdnn._inputs.columns.kinds.category import Category
from skdnn._inputs.columns.kinds.date import Date
from skdnn._inputs.columns.kinds.number import Number
from skdnn._inputs.columns.kinds.spare import Spare
from skdnn._inputs.columns.kinds.text import Text
from skdnn._inputs.columns.kinds.time import Duration, Time
from skdnn._inputs.columns.kinds.vector import Vector
from skdnn._inputs.columns.messages import naming
from skdnn._inputs.columns.tables import Table, as_frame_or_array, open_values

KINDS = {x.kind: x for x in (Number, Date, Time, Duration, Vector, Category, Text, Spare)}


class Part(NamedTuple):
    """One reading of one of the user's columns. A column may have several."""

    owner: int
    encoding: Encoding


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns a table into a float64 matrix, with NaN for a missing number or date.

    Columns are taken by position. If none yields anything, the matrix is one column of zeros.
    """

    n_columns: int
    parts: tuple[Part, ...]
    aims: Aims | None = None  # if any part was learnt from the targets
    # How well the first call's scores matched its targets: out of fold, and as they are stored.
    agreements: np.ndarray = field(default_factory=lambda: np.zeros(2))
    widths: tuple[int, ...] = field(init=False, repr=False)  # of the parts

    def __post_init__(self) -> None:
        require_array(self.agreements, "f", 2)
        n_scores = {0, len(self.aims.center) if self.aims else 0}
        if not all(self.by_column()) or any(x.n_scores not in n_scores for _, x in self.parts):
            raise ValueError("its encodings do not match its columns or its targets")
        object.__setattr__(self, "widths", tuple(len(x.features()) for _, x in self.parts))

    @classmethod
    def of_numbers(cls, n_columns: int) -> "Encoder":
        return cls(n_columns, tuple(Part(j, Number()) for j in range(n_columns)))

    @property
    def is_needless(self) -> bool:
        return all(isinstance(x, Number) and x.is_plain for _, x in self.parts)

    @property
    def has_room(self) -> bool:
        return any(isinstance(x, Spare) and x.width for _, x in self.parts)

    @property
    def text_columns(self) -> tuple[int, ...]:
        return tuple(owner for owner, x in self.parts if isinstance(x, Text))

    @property
    def owners(self) -> np.ndarray:
        """The user's column from which each encoded one comes."""
        return np.array([owner for owner, _ in self._features()])

    @property
    def is_one_hot(self) -> np.ndarray:
        return np.array([feature.is_one_hot for _, feature in self._features()])

    def by_column(self) -> list[list[Encoding]]:
        encodings: list[list[Encoding]] = [[] for _ in range(self.n_columns)]
        for owner, encoding in self.parts:
            encodings[owner].append(encoding)
        return encodings

    @staticmethod
    def source(encodings: Sequence[Encoding]) -> Encoding:
        """The one of a column's encodings that says how an exported model takes it."""
        categories = (x for x in encodings if isinstance(x, Category) and x.features())
        return next(categories, encodings[0])

    def kinds(self) -> list[tuple[str, ...]]:
        return [
            tuple(dict.fromkeys(x.kind for x in own if x.features() and not isinstance(x, Spare)))
            for own in self.by_column()
        ]

    def names(self, column_names: Sequence[Any]) -> list[str]:
        return [f"{column_names[owner]}{feature.suffix}" for owner, feature in self._features()]

    def encode(self, X: Any, name: str = "X") -> np.ndarray:
        """The matrix for rows that are predicted or validated."""
        table = self.open(X, name)
        return self.join(self.blocks(table, name), table.n_rows)

    def open(self, X: Any, name: str = "X") -> Table:
        X = as_frame_or_array(X)
        if X.shape[1:] != (self.n_columns,):
            raise ValueError(
                f"{name} must be a table of {self.n_columns} columns; got the shape {X.shape}. "
                f"Reshape your data: a single row is a table of one row."
            )
        return open_values(X)

    def blocks(self, table: Table, name: str = "X") -> Iterator[np.ndarray]:
        """Each part's features."""
        for (owner, encoding), width in zip(self.parts, self.widths, strict=True):
            column: Column = table.columns[owner]
            with naming(table.labels[owner], name):
                block = encoding.encode(column) if width else np.empty((table.n_rows, 0))
            yield block

    def join(self, blocks: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
        matrix, start = np.zeros((n_rows, max(sum(self.widths), 1))), 0
        for block, width in zip(blocks, self.widths, strict=True):
            matrix[:, start : (start := start + width)] = block
        return matrix

    def to_state(self) -> dict[str, Any]:
        """Plain values and arrays of numbers, which any format can save."""
        return {
            "columns": [[{"kind": x.kind} | x.to_state() for x in own] for own in self.by_column()],
            "aims": self.aims and dict(vars(self.aims)),
            "agreements": self.agreements,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Encoder":
        parts = tuple(
            Part(owner, KINDS[saved["kind"]].from_state(saved))
            for owner, own in enumerate(state["columns"])
            for saved in own
        )
        aims = state["aims"] and Aims(**{k: np.array(x) for k, x in state["aims"].items()})
        return cls(len(state["columns"]), parts, aims, np.array(state["agreements"]))

    def _features(self) -> list[tuple[int, Feature]]:
        owned = [(owner, x) for owner, encoding in self.parts for x in encoding.features()]
        return owned or [(0, Feature(":constant"))]
