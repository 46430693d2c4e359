"""The encoding of a column that is one number as it stands."""

from dataclasses import dataclass

import numpy as np

from skdnn._inputs.columns.cells import DAY, HOUR, Kind
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.features import Feature
from skdnn._inputs.columns.folds import hash_numbers
from skdnn._inputs.columns.measuring import measure_column

UNITS = {"number": 1.0, "duration": DAY, "time": HOUR}


@dataclass(frozen=True)
class Number:
    """Numbers and booleans, durations in days, or times of day in hours."""

    kind: Kind

    def __post_init__(self) -> None:
        if self.kind not in UNITS:
            raise ValueError(f"A number cannot be of the kind {self.kind!r}.")

    def features(self) -> list[Feature]:
        return [Feature("")]

    def encode(self, column: Column) -> np.ndarray:
        return measure_column(column, self.kind)[:, None] / UNITS[self.kind]

    def hash_rows(self, column: Column) -> np.ndarray:
        return hash_numbers(measure_column(column, self.kind))
