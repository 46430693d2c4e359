"""A column of categories."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, ClassVar

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import (
    Encoding,
    Feature,
    Input,
    Writer,
    require_array,
    score_features,
)
from skdnn._inputs.columns.levels import FEWEST_ROWS, essence, find_levels, spellings_in
from skdnn._inputs.columns.messages import shorten, writable
from skdnn._inputs.columns.packing import pack, unpack
from skdnn._inputs.columns.spelling import GAP_MARKS, MISSING, parse

MOST_ONE_HOT = 32
FEW_LEVELS = 8  # up to here, one-hot columns say all that statistics could
MOST_RESPELT = 1000  # levels, whose other cases and paddings an exported model lists
GAPS = (MISSING, "nan", "NaN", "None", "<NA>", "NaT")  # as `str` writes them
UNSEEN = "-nan"
TRUTHS: dict[float, tuple[str, ...]] = {0: ("False", "false"), 1: ("True", "true")}


@dataclass(frozen=True, eq=False)
class Category(Encoding):
    """A 0/1 column for each of the first levels, and then the target statistics.

    Any other value is unseen. Its statistics are zero, and so are its 0/1 columns if training had
    enough rare values to give that a meaning. Otherwise it is the average row.
    """

    kind: ClassVar = "category"
    essence: ClassVar = staticmethod(essence)

    levels: tuple[str, ...]  # the commonest first
    shares: np.ndarray  # (one-hot levels,) what an unseen value is shown
    statistics: np.ndarray  # (levels + 1, targets); the last row, for unseen values, is zero
    has_many_levels: bool = False
    is_identifier: bool = False  # then one column says whether it is known, in place of one-hot
    positions: dict[str, int] = field(init=False, repr=False)  # of levels and their essences

    def __post_init__(self) -> None:
        exact = {level: position for position, level in enumerate(self.levels)}
        require_array(self.shares, "f", None)
        require_array(self.statistics, "f", len(exact) + 1, None)
        if len(exact) < max(len(self.levels), len(self.shares)):
            raise ValueError("the levels of a category are inconsistent")
        shared = {self.essence(level): exact[level] for level in reversed(self.levels)}
        object.__setattr__(self, "positions", shared | exact)

    @classmethod
    def learn(cls, column: Column, may_grow: bool = False) -> "Category":
        """All but the statistics. If it `may_grow`, even a lone level has a column."""
        names, counts, _ = column.once(find_levels)
        has_many = len(names) > FEW_LEVELS
        # A few levels are no one's identifiers, and a tiny table has only small ones.
        least = FEWEST_ROWS if has_many else min(max(len(column) // 20, 2), FEWEST_ROWS)
        n_levels = int((counts >= least).sum())
        n_one_hot = min(n_levels, MOST_ONE_HOT)
        if len(names) <= 2 and not may_grow:
            n_levels, n_one_hot = len(names), len(names) - 1
        is_pooled = len(names) > 2 and counts[n_one_hot:].sum() >= FEWEST_ROWS
        shares = counts[:n_one_hot] / len(column) * (len(names) > 1 and not is_pooled)
        statistics = np.zeros((n_levels + 1, 0), np.float32)
        return cls(tuple(names[:n_levels]), shares.astype(np.float32), statistics, has_many)

    def keeping(self, is_kept: np.ndarray) -> "Category":
        """With only some of its levels."""
        levels = tuple(level for level, x in zip(self.levels, is_kept, strict=True) if x)
        shares = self.shares[is_kept[: len(self.shares)]]
        statistics = self.statistics[np.append(is_kept, True)]
        return replace(self, levels=levels, shares=shares, statistics=statistics)

    def features(self) -> list[Feature]:
        one_hot = [
            Feature(":missing" if level == MISSING else f"={shorten(level)}", is_one_hot=True)
            for level in self.levels[: len(self.shares)]
        ]
        known = [Feature(":known", is_one_hot=True)] if self.is_identifier else []
        return one_hot + known + score_features("target", self.n_scores)

    @property
    def n_scores(self) -> int:
        return self.statistics.shape[1]

    def encode(self, column: Column) -> np.ndarray:
        return self.encode_levels(self.find(column))

    def encode_levels(self, levels: np.ndarray) -> np.ndarray:
        is_known = levels[:, None] < len(self.levels)
        one_hot = np.where(is_known, levels[:, None] == np.arange(len(self.shares)), self.shares)
        parts = one_hot, is_known[:, : self.is_identifier], self.statistics[levels]
        return np.concatenate(parts, axis=1)

    def find(self, column: Column) -> np.ndarray:
        """Each row's position among the levels, or their number for an unseen value."""
        known, unseen = self.positions, len(self.levels)
        if not unseen:
            return np.zeros(len(column), np.intp)
        found = [
            known[text] if text in known else known.get(self.essence(text), unseen)
            for text in column.once(spellings_in)
        ]
        return np.array(found, np.intp)[column.cells().codes]

    @property
    def input(self) -> Input:
        return Input(object, "a category, as text")

    def feed(self, column: Column) -> np.ndarray:
        """Each level as training spelt it, and for any other value a text that casts to NaN."""
        unseen = UNSEEN
        while self.find(Column([unseen]))[0] < len(self.levels):
            unseen += "_"
        return np.array([*map(writable, self.levels), unseen], object)[self.find(column), None]

    def export(self, writer: Writer, x: str) -> list[str]:
        """ONNX cannot parse text, so its table lists the usual spellings of each level."""
        unseen = len(self.levels)
        texts = [x for level in self.levels for x in _spellings(level)]
        common = (*self.levels[:MOST_RESPELT], *sorted(GAP_MARKS))
        texts += [x for level in common for x in _typings(level)]
        table = dict.fromkeys(GAPS, self.positions.get(MISSING, unseen))
        found = self.find(Column(texts)).tolist()
        table |= {text: level for text, level in zip(texts, found, strict=True) if level != unseen}
        table |= self.positions
        table = {writable(text): level for text, level in table.items()}
        keys, values = list(table), list(table.values())
        levels = writer.look_up(x, unseen, keys_strings=keys, values_int64s=values)
        return self.export_levels(writer, levels)

    def export_levels(self, writer: Writer, levels: str) -> list[str]:
        is_known = writer.add("Less", levels, writer.constant(len(self.levels), np.int64))
        parts = []
        if len(self.shares):
            commonest = writer.constant(np.arange(len(self.shares)), np.int64)
            one_hot = writer.cast(writer.add("Equal", levels, commonest), np.float32)
            parts.append(writer.add("Where", is_known, one_hot, writer.constant(self.shares)))
        if self.is_identifier:
            parts.append(is_known)
        if self.n_scores:
            rows = writer.add("Gather", writer.constant(self.statistics), levels)
            parts.append(writer.add("Flatten", rows))
        return [writer.cast(part, np.float64) for part in parts]

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"levels": pack(self.levels)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Encoding:
        return super().from_state(state | {"levels": unpack(**state["levels"])})


def _spellings(level: str) -> Iterator[str]:
    _, value = parse(level)
    if isinstance(value, int | float):
        yield str(float(value))
        yield from TRUTHS.get(value, ())
        if abs(value) < 2**23:
            yield str(np.float32(value))
    elif isinstance(value, datetime):
        yield from (str(value), value.isoformat())


def _typings(level: str) -> Iterator[str]:
    bare = level.strip()
    yield from (bare, bare.upper(), bare.title(), bare.capitalize(), f"{bare} ", f" {bare}")
