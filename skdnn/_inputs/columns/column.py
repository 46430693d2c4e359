"""One column of a table, behind the same few questions whichever library holds it."""

from functools import cached_property
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from skdnn._inputs.columns.cells import Kind, read_cell


class Cells(NamedTuple):
    """Row i holds `values[codes[i]]`, so the work on a value is done once. Values may repeat."""

    values: list[Any]
    codes: np.ndarray


class Measures(NamedTuple):
    """What `cells.measure` would give for each row, with dates on their own wall clock."""

    kind: Kind
    values: np.ndarray
    zone: str | None = None


class Column:
    """A column of a few cells, which are not worth comparing with each other."""

    is_category = False  # by its dtype
    is_ordered = False

    def __init__(self, data: Any) -> None:
        self.data = data

    def cells(self) -> Cells:
        return Cells(self.data, np.arange(len(self.data)))

    def measures(self) -> Measures | None:
        """The whole column at once, if its dtype allows that."""
        return None


class LongColumn(Column):
    """A column of any length, which is searched for its distinct values at most once."""

    def cells(self) -> Cells:
        return self._distinct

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
            return _factorise_objects(self.data.tolist())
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
            return _measure_array(self.data.dt.tz_localize(None).to_numpy(), str(zone))
        return None

    def _factorise(self) -> Cells:
        if self.data.dtype.type in (np.object_, list, dict):  # pandas may be unable to hash these
            return _factorise_objects(self.data.tolist())
        codes, values = self.data.factorize()
        if (gaps := codes < 0).any():
            return Cells([*values.tolist(), None], np.where(gaps, len(values), codes))
        return Cells(values.tolist(), codes)


class NarwhalsColumn(LongColumn):
    """A column of polars or pyarrow."""

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.is_category = data.dtype in (nw.Categorical, nw.Enum)
        self.is_ordered = self.is_category and nw.is_ordered_categorical(data)

    def measures(self) -> Measures | None:
        dtype = self.data.dtype
        if is_plain_dtype(dtype):
            return Measures("number", self.data.cast(nw.Float64).to_numpy())
        if zone := getattr(dtype, "time_zone", None):
            return _measure_array(self.data.dt.replace_time_zone(None).to_numpy(), zone)
        if dtype in (nw.Date, nw.Datetime, nw.Duration):
            return _measure_array(self.data.to_numpy())
        return None

    def _factorise(self) -> Cells:
        return _factorise_objects(self.data.to_list())  # about as quick as through narwhals


def is_plain_dtype(dtype: Any) -> bool:
    """Whether NumPy has a counterpart of this dtype of narwhals, among its numbers."""
    is_number = dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean
    return is_number and dtype not in (nw.Int128, nw.UInt128)


def _measure_array(array: np.ndarray, zone: str | None = None) -> Measures | None:
    if array.dtype.kind in "biuf":
        return Measures("number", array.astype(np.float64, copy=False))
    if array.dtype.kind in "mM":
        ticks = array.astype(f"{array.dtype.kind}8[us]").view(np.int64)
        kind: Kind = "date" if array.dtype.kind == "M" else "duration"
        return Measures(kind, np.where(np.isnat(array), np.nan, ticks), zone)
    return None


def _factorise_objects(cells: list[Any]) -> Cells:
    try:
        positions = {value: position for position, value in enumerate(dict.fromkeys(cells))}
    except TypeError:
        for cell in cells:
            read_cell(cell)  # explains the cell that has no hash
        raise
    codes = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return Cells(list(positions), codes)
