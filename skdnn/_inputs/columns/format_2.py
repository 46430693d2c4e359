"""The encoder of models that were saved in format 2, which read their columns as they always did.

Their categories heed case, and show an unseen value as zeros. A training row's fold follows from a
hash of its values, and the statistics that leave out each fold are stored.
"""

import operator
import zlib
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skdnn._inputs.columns.cells import DAY
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.encoder import Encoder, Part
from skdnn._inputs.columns.kinds.base import Encoding, require_array
from skdnn._inputs.columns.kinds.category import Category
from skdnn._inputs.columns.kinds.date import Date
from skdnn._inputs.columns.kinds.number import Number
from skdnn._inputs.columns.kinds.time import Duration, Time
from skdnn._inputs.columns.packing import unpack
from skdnn._inputs.columns.spelling import respell, spell
from skdnn._inputs.columns.tables import Table
from skdnn._rules import integer

N_FOLDS = 10


class ExactCategory(Category):
    essence: ClassVar = staticmethod(respell)


@dataclass(frozen=True, eq=False)
class OldEncoder(Encoder):
    saved: Any = None  # the state, in format 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "widths", tuple(len(x.features()) for _, x in self.parts))

    def to_state(self) -> dict[str, Any]:
        return self.saved

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "OldEncoder":
        state = _in_memory(state)
        parts = tuple(Part(j, _read_encoding(x)) for j, x in enumerate(state["encodings"]))
        if not parts or any(x.n_scores for _, x in parts) != (state["folds"] is not None):
            raise ValueError("An encoder needs columns, and folds just if it has statistics.")
        if state["folds"] is not None:
            integer(0, 2**64 - 1).check("seed", state["folds"]["seed"])
        return cls(len(parts), parts, saved=state)

    def encode_training(self, table: Table, weights: np.ndarray) -> np.ndarray:
        blocks = list(self.blocks(table))
        if self.saved["folds"] is None:
            return self.join(blocks, table.n_rows)
        hashes = np.zeros(table.n_rows, np.uint64)
        for (_, encoding), column in zip(self.parts, table.columns, strict=True):
            hashes = _mix(hashes ^ _hash_rows(encoding, column))
        if self.saved["folds"]["splits_twins"]:  # equal rows are dealt over the folds in turn
            hashes[weights > 0] += _count_earlier_twins(hashes[weights > 0])
        folds = _mix(hashes ^ np.uint64(self.saved["folds"]["seed"])) % np.uint64(N_FOLDS)
        for owner, category in self.parts:
            if isinstance(category, Category) and category.n_scores:
                stored = self.saved["encodings"][owner]["statistics"]
                pairs = category.find(table.columns[owner]) * N_FOLDS + folds.astype(np.intp)
                nearest = np.searchsorted(stored["pairs"], pairs) % len(stored["pairs"])
                seen = stored["pairs"][nearest] == pairs  # otherwise the row is a new one
                blocks[owner][seen, -category.n_scores :] = stored["held_out"][nearest[seen]]
        return self.join(blocks, table.n_rows)


def _in_memory(state: Any) -> Any:
    if isinstance(state, dict):
        return {name: _in_memory(x) for name, x in state.items()}
    if isinstance(state, list):
        return list(map(_in_memory, state))
    return np.array(state) if isinstance(state, np.ndarray) else state


def _read_encoding(state: dict[str, Any]) -> Encoding:
    if state["type"] == "number":
        return {"number": Number(), "time": Time(), "duration": Duration()}[state["kind"]]
    if state["type"] == "moment":
        return Date(tuple(state["parts"]), state["zone"])
    if state["type"] != "category":
        raise ValueError(f"There is no encoding of the type {state['type']!r}.")
    levels, stored = unpack(**state["levels"]), state["statistics"]
    n_one_hot = integer(0, len(levels)).check("n_one_hot", operator.index(state["n_one_hot"]))
    table = np.zeros((len(levels) + 1, 0), np.float32) if stored is None else stored["table"]
    category = ExactCategory(levels, np.zeros(n_one_hot, np.float32), table)
    if stored is not None:
        require_array(pairs := stored["pairs"], "i", None)
        require_array(stored["held_out"], "f", max(len(pairs), 1), max(category.n_scores, 1))
        if (np.diff(pairs, prepend=-1, append=len(levels) * N_FOLDS) <= 0).any():
            raise ValueError("The target statistics are inconsistent.")
    return category


def _hash_rows(encoding: Encoding, column: Column) -> np.ndarray:
    if isinstance(encoding, Category):
        values, codes = column.cells()
        texts = (respell(spell(cell)).encode(errors="replace") for cell in values)
        return np.array(list(map(zlib.crc32, texts)), np.uint64)[codes]
    if isinstance(encoding, Date):
        clock = encoding.microseconds(column)
        return _hash_numbers(clock // DAY) << np.uint64(32) | _hash_numbers(clock % DAY // 1e6)
    if isinstance(encoding, Time):
        return _hash_numbers(encoding.microseconds(column))
    return _hash_numbers(encoding.encode(column)[:, 0])


def _hash_numbers(numbers: np.ndarray) -> np.ndarray:
    """The same in either precision, for both zeros, and for every NaN."""
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32) + np.float32(0)
    single[np.isnan(single)] = np.nan
    return single.view(np.uint32).astype(np.uint64)


def _mix(bits: np.ndarray) -> np.ndarray:
    """One step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _count_earlier_twins(hashes: np.ndarray) -> np.ndarray:
    order = np.argsort(hashes, kind="stable")
    ordered = hashes[order]
    counts = np.empty(len(hashes), np.uint64)
    counts[order] = np.arange(len(hashes)) - np.searchsorted(ordered, ordered)
    return counts
