"""Applies the encodings that were learnt to a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skdnn._inputs.columns.category import Category
from skdnn._inputs.columns.encodings import Encoding, hash_rows
from skdnn._inputs.columns.features import Feature
from skdnn._inputs.columns.folds import Folds
from skdnn._inputs.columns.messages import naming
from skdnn._inputs.columns.number import Number
from skdnn._inputs.columns.state import read_encoding, write_encoding
from skdnn._inputs.columns.tables import Table, as_frame_or_array, open_values


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns a table into a float64 matrix, with NaN for a missing number or date.

    Columns are taken by position. If none yields anything, the matrix is one column of zeros.
    """

    encodings: tuple[Encoding, ...]  # one for each of the user's columns
    folds: Folds | None  # None if there are no target statistics
    spans: tuple[slice, ...] = field(init=False, repr=False)  # of each encoding in the matrix

    def __post_init__(self) -> None:
        has_statistics = any(isinstance(e, Category) and e.statistics for e in self.encodings)
        if not self.encodings or has_statistics != (self.folds is not None):
            raise ValueError("An encoder needs columns, and folds just if it has statistics.")
        ends = np.cumsum([len(encoding.features()) for encoding in self.encodings]).tolist()
        object.__setattr__(self, "spans", tuple(map(slice, [0, *ends], ends)))

    @property
    def n_columns(self) -> int:
        return len(self.encodings)

    @classmethod
    def of_numbers(cls, n_columns: int) -> "Encoder":
        return cls((Number("number"),) * n_columns, folds=None)

    @property
    def holds_only_numbers(self) -> bool:
        return all(isinstance(e, Number) and e.kind == "number" for e in self.encodings)

    @property
    def owners(self) -> np.ndarray:
        """The user's column from which each encoded one comes."""
        return np.array([owner for owner, _ in self._features()])

    @property
    def is_one_hot(self) -> np.ndarray:
        return np.array([feature.is_one_hot for _, feature in self._features()])

    def names(self, column_names: Sequence[Any]) -> list[str]:
        return [f"{column_names[owner]}{feature.suffix}" for owner, feature in self._features()]

    def encode(self, X: Any, name: str = "X") -> np.ndarray:
        """The matrix for rows that are predicted or validated."""
        return self._fill(self._open(X, name), name, folds=None)

    def encode_training(self, X: Any, weights: np.ndarray | None = None) -> np.ndarray:
        """The matrix for rows that are trained on, now or again: none sees its own target.

        Pass the weights if any is zero, so that such a row does not take a turn among its twins.
        """
        table = self._open(X, "X")
        if self.folds is None:
            return self._fill(table, "X", folds=None)
        return self._fill(table, "X", self.folds.assign(hash_rows(self.encodings, table), weights))

    def to_state(self) -> dict[str, Any]:
        """Plain values and arrays of numbers, which any format can save."""
        return {
            "encodings": [write_encoding(encoding) for encoding in self.encodings],
            "folds": None if self.folds is None else dict(vars(self.folds)),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Encoder":
        folds = None if state["folds"] is None else Folds(**state["folds"])
        return cls(tuple(map(read_encoding, state["encodings"])), folds)

    def _features(self) -> list[tuple[int, Feature]]:
        owned = [(j, f) for j, encoding in enumerate(self.encodings) for f in encoding.features()]
        return owned or [(0, Feature(":constant"))]

    def _open(self, X: Any, name: str) -> Table:
        X = as_frame_or_array(X)
        if X.shape[1:] != (self.n_columns,):
            raise ValueError(
                f"{name} must be a table of {self.n_columns} columns; got the shape {X.shape}. "
                f"Reshape your data: a single row is a table of one row."
            )
        return open_values(X)

    def _fill(self, table: Table, name: str, folds: np.ndarray | None) -> np.ndarray:
        matrix = np.zeros((table.n_rows, max(self.spans[-1].stop, 1)))
        parts = zip(self.encodings, self.spans, table.labels, table.columns, strict=True)
        for encoding, span, label, column in parts:
            if span.start == span.stop:
                continue
            with naming(label, name):
                if isinstance(encoding, Category):
                    matrix[:, span] = encoding.encode(column, folds)
                else:
                    matrix[:, span] = encoding.encode(column)
        return matrix
