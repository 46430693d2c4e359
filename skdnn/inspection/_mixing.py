"""Makes rows that take some of their columns from one row of a table, and the rest from another."""

import sys
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from scipy import sparse

from skdnn._inputs.columns.tables import is_frame, wrap


class Mixtures(NamedTuple):
    """Row i takes column j from `first[i]` if `ranks[orders[i], j] <= steps[i]`, else `second[i]`.

    A mask would be simpler, but for a sparse table far larger than the rows themselves.
    """

    first: np.ndarray
    second: np.ndarray
    orders: np.ndarray
    steps: np.ndarray
    ranks: sparse.csr_matrix

    def part(self, rows: slice) -> "Mixtures":
        return Mixtures(*(x[rows] for x in self[:4]), self.ranks)  # type: ignore[call-arg]

    def takes_first(self) -> np.ndarray:
        used, places = np.unique(self.orders, return_inverse=True)
        return self.ranks[used].toarray()[places] <= self.steps[:, None]

    def sources(self) -> np.ndarray:
        """The row from which each cell comes."""
        return np.where(self.takes_first(), self.first[:, None], self.second[:, None])


class Mixer(ABC):
    """`owners` numbers the table's columns from zero. Those of one number always move together."""

    def __init__(self, table: Any, owners: np.ndarray) -> None:
        self.table, self.owners, self.n_columns = table, owners, int(owners.max()) + 1

    @property
    def values_per_row(self) -> int:
        return len(self.owners)

    def differences(self, row: int, others: np.ndarray) -> sparse.csr_matrix:
        """An entry for each column in which one of `others` may differ from `row`."""
        rows, places = self._unequal_cells(row, others)
        entries = np.ones(len(rows), bool), (rows, self.owners[places])
        return sparse.csr_matrix(entries, (len(others), self.n_columns))

    @abstractmethod
    def mix(self, mixtures: Mixtures) -> Any: ...

    def _unequal_cells(self, row: int, others: np.ndarray) -> tuple[np.ndarray, ...]:
        return np.ones((len(others), len(self.owners)), bool).nonzero()


class ArrayMixer(Mixer):
    def mix(self, mixtures: Mixtures) -> np.ndarray:
        takes_first = mixtures.takes_first().take(self.owners, axis=1)
        return np.where(takes_first, self.table[mixtures.first], self.table[mixtures.second])

    def _unequal_cells(self, row: int, others: np.ndarray) -> tuple[np.ndarray, ...]:
        if self.table.dtype == object:  # its cells may be arrays, or refuse to be compared
            return super()._unequal_cells(row, others)
        own, theirs = self.table[row], self.table[others]
        return ((own != theirs) & ((own == own) | (theirs == theirs))).nonzero()


class SparseMixer(Mixer):
    @property
    def values_per_row(self) -> int:
        return 1 + 2 * self.table.nnz // self.table.shape[0]

    def mix(self, mixtures: Mixtures) -> Any:
        halves = self.table[mixtures.first], self.table[mixtures.second]
        for half, is_first in zip(halves, (True, False), strict=True):
            if half.nnz:
                rows = np.repeat(np.arange(half.shape[0]), np.diff(half.indptr))
                ranks = mixtures.ranks[mixtures.orders[rows], self.owners[half.indices]]
                half.data[(np.ravel(ranks) <= mixtures.steps[rows]) != is_first] = 0
        return halves[0] + halves[1]

    def _unequal_cells(self, row: int, others: np.ndarray) -> tuple[np.ndarray, ...]:
        return (self.table[np.full(len(others), row)] != self.table[others]).nonzero()


class FrameMixer(Mixer):
    """Keeps the library and the dtypes, on which a pipeline's steps may rely."""

    def mix(self, mixtures: Mixtures) -> Any:
        sources = np.ascontiguousarray(mixtures.sources().T)
        if is_pandas_dataframe(self.table):
            columns = zip(self.table.items(), sources, strict=True)
            parts = [take_rows(column, rows) for (_, column), rows in columns]
            return sys.modules["pandas"].concat(parts, axis=1).set_axis(self.table.columns, axis=1)
        frame = wrap(self.table)
        parts = [frame.select(x)[rows] for x, rows in zip(frame.columns, sources, strict=True)]
        return nw.concat(parts, how="horizontal").to_native()


def mixer_of(X: Any, background: Any, owners: np.ndarray) -> Mixer:
    """For one table that has the rows of X and then those of the background."""
    if sparse.issparse(X) or sparse.issparse(background):
        table = sparse.vstack([sparse.csr_matrix(X), sparse.csr_matrix(background)], "csr")
        table.sum_duplicates()
        return SparseMixer(table, owners)
    if not is_frame(X):
        return ArrayMixer(np.concatenate([X, background]), owners)
    # A short frame's dtypes may be narrower than a long one's, as when it has no gaps.
    if is_pandas_dataframe(X):
        table = sys.modules["pandas"].concat([X, background], ignore_index=True)
    elif is_polars_dataframe(X):
        table = sys.modules["polars"].concat([X, background], how="vertical_relaxed")
    else:
        tables = [wrap(x).to_native() for x in (X, background)]
        table = sys.modules["pyarrow"].concat_tables(tables, promote_options="permissive")
    return FrameMixer(table, owners)


def take_rows(table: Any, rows: np.ndarray) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[rows].reset_index(drop=True)
    if is_frame(table):
        return wrap(table)[rows].to_native()
    return (table.tocsr() if sparse.issparse(table) else np.asarray(table))[rows]
