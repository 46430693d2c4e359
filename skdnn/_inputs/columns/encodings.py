"""The three ways to encode a column, and what they do together."""

from collections.abc import Sequence

import numpy as np

from skdnn._inputs.columns.category import Category
from skdnn._inputs.columns.folds import combine_hashes
from skdnn._inputs.columns.messages import naming
from skdnn._inputs.columns.moment import Moment
from skdnn._inputs.columns.number import Number
from skdnn._inputs.columns.tables import Table

Encoding = Number | Moment | Category


def hash_rows(encodings: Sequence[Encoding], table: Table) -> np.ndarray:
    """A hash of each row's values, which is the same whatever container and dtypes hold them."""

    def hash_column(position: int) -> np.ndarray:
        with naming(table.labels[position], "X"):
            return encodings[position].hash_rows(table.columns[position])

    return combine_hashes(map(hash_column, range(len(encodings))), table.n_rows)
