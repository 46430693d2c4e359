"""One column of a table, behind the same few questions whichever library holds it."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import narwhals.stable.v2 as nw
import numpy as np

from skdnn._inputs.columns.cells import Kind, read_cell
from skdnn._inputs.columns.spelling import is_gap

Result = TypeVar("Result")


class Cells(NamedTuple):
    """Row i holds `values[codes[i]]`, so the work on a value is done once. Values may repeat."""

    values: list[Any]
    codes: np.ndarray


class Measures(NamedTuple):
    """What `cells.measure` would give for each row, with dates on their own wall clock."""

    kind: Kind
    values: np.ndarray
    zone: str | None = None
    instants: np.ndarray | None = None  # the same dates in UTC, if they have a zone


class Survey(NamedTuple):
    """What a column holds, apart from gaps."""

    kinds: set[Kind]  # of the cells that are not text
    texts: dict[str, int]  # with the number of rows that hold each
    n_values: int  # distinct ones, of any kind
    n_rows: int


class Column:
    """A column of a few cells, which are not worth comparing with each other."""

    is_category = False  # by its dtype
    is_ordered = False

    def __init__(self, data: Any) -> None:
        self.data = data
        self._results: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.data)

    def cells(self) -> Cells:
        return Cells(self.data, np.arange(len(self.data)))

    def objects(self) -> list[Any]:
        """Every row's cell, for those that cannot be compared."""
        return self.data

    def once(self, work: Callable[..., Result], *arguments: Hashable) -> Result:
        """Recognising a column and encoding it would otherwise both parse all its text."""
        if (key := (work, *arguments)) not in self._results:
            self._results[key] = work(self, *arguments)
        return self._results[key]

    @cached_property
    def survey(self) -> Survey:
        cells, codes = self.cells()
        kinds: set[Kind] = set()
        texts: dict[str, int] = {}
        n_values = n_rows = 0
        for cell, count in zip(cells, np.bincount(codes).tolist(), strict=True):
            kind, value = read_cell(cell)
            if value is None or (isinstance(value, str) and is_gap(value)):
                continue
            n_values, n_rows = n_values + 1, n_rows + count
            if isinstance(value, str):
                texts[value] = texts.get(value, 0) + count
            else:
                kinds.add(kind)
        return Survey(kinds, texts, n_values, n_rows)

    def measures(self) -> Measures | None:
        """The whole column at once, if its dtype allows that."""
        return None


class LongColumn(Column):
    """A column of any length, which is searched for its distinct values at most once."""

    def cells(self) -> Cells:
        return self._distinct

    def objects(self) -> list[Any]:
        return self.data.tolist()

    @cached_property
    def _distinct(self) -> Cells:
        return self._factorise()

    def _factorise(self) -> Cells:
        raise NotImplementedError


class NumpyColumn(LongColumn):
    def measures(self) -> Measures | None:
        return _measure_array(self.data)

    def _factorise(self) -> Cells:
        if self.data.dtype.kind not in "biufmM":
            return _factorise_objects(self.objects())
        values, codes = np.unique(self.data, return_inverse=True)
        return Cells(list(values), codes)


class PandasColumn(LongColumn):
    """Read directly: narwhals knows no periods or intervals, and guesses at object columns."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.is_category = data.dtype.name.startswith(("category", "dictionary"))  # or pyarrow's
        self.is_ordered = getattr(data.dtype, "ordered", False)

    def measures(self) -> Measures | None:
        dtype = self.data.dtype
        if isinstance(dtype, np.dtype):
            return _measure_array(self.data.to_numpy())
        if dtype.kind in "biuf":
            return Measures("number", self.data.to_numpy(np.float64, na_value=np.nan))
        if zone := getattr(dtype, "tz", None):
            dates = self.data.dt
            return _measure_zoned(dates.tz_localize(None), dates.tz_convert(None), str(zone))
        return None

    def _factorise(self) -> Cells:
        if self.data.dtype.type in (np.object_, list, dict):  # pandas may be unable to hash these
            return _factorise_objects(self.objects())
        codes, values = self.data.factorize()
        if (gaps := codes < 0).any():
            return Cells([*values.tolist(), None], np.where(gaps, len(values), codes))
        return Cells(values.tolist(), codes)


class NarwhalsColumn(LongColumn):
    """A column of polars or pyarrow."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.is_category = data.dtype in (nw.Categorical, nw.Enum)
        # Only pyarrow's categories can be numbers, whose order matters here.
        self.is_ordered = getattr(getattr(data.to_native(), "type", None), "ordered", False)

    def measures(self) -> Measures | None:
        dtype = self.data.dtype
        if is_plain_dtype(dtype):
            return Measures("number", self.data.cast(nw.Float64).to_numpy())
        if zone := getattr(dtype, "time_zone", None):
            both = self.data, self.data.dt.convert_time_zone("UTC")
            local, in_utc = (dates.dt.replace_time_zone(None) for dates in both)
            return _measure_zoned(local, in_utc, zone)
        if dtype in (nw.Date, nw.Datetime, nw.Duration):
            return _measure_array(self.data.to_numpy())
        return None

    def objects(self) -> list[Any]:
        return self.data.to_list()

    def _factorise(self) -> Cells:
        return _factorise_objects(self.objects())  # about as quick as through narwhals


def is_plain_dtype(dtype: Any) -> bool:
    """Whether NumPy has a counterpart of this dtype of narwhals, among its numbers."""
    is_number = dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean
    return is_number and dtype not in (nw.Int128, nw.UInt128)


def _measure_array(array: np.ndarray) -> Measures | None:
    if array.dtype.kind in "biuf":
        return Measures("number", array.astype(np.float64, copy=False))
    if array.dtype.kind in "mM":
        return Measures("date" if array.dtype.kind == "M" else "duration", _microseconds(array))
    return None


def _measure_zoned(local: Any, in_utc: Any, zone: str) -> Measures:
    return Measures("date", _microseconds(local.to_numpy()), zone, _microseconds(in_utc.to_numpy()))


def _microseconds(array: np.ndarray) -> np.ndarray:
    ticks = array.astype(f"{array.dtype.kind}8[us]").view(np.int64)
    return np.where(np.isnat(array), np.nan, ticks)


def _factorise_objects(cells: list[Any]) -> Cells:
    try:
        positions = {value: position for position, value in enumerate(dict.fromkeys(cells))}
    except TypeError:
        for cell in cells:
            read_cell(cell)  # explains the cell that has no hash
        raise
    codes = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return Cells(list(positions), codes)
