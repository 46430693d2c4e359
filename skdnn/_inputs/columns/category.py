"""The encoding of a column of categories."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.features import Feature
from skdnn._inputs.columns.folds import hash_texts
from skdnn._inputs.columns.messages import shorten
from skdnn._inputs.columns.spelling import MISSING, respell, spell
from skdnn._inputs.columns.statistics import Statistics

MOST_ONE_HOT = 32
FEW_LEVELS = 8  # up to here, one-hot columns say all that statistics could
LEAST_REPEATED_SHARE = 0.1  # of the rows; below it the values are identifiers


@dataclass(frozen=True, eq=False)
class Category:
    """A 0/1 column for each of the first `n_one_hot` levels, and then the target statistics.

    Any value that is not among the levels is rare, and gets zeros throughout.
    """

    levels: tuple[str, ...]  # as `spell` writes them, the commonest first
    n_one_hot: int
    statistics: Statistics | None = None
    positions: dict[str, int] = field(init=False, repr=False)  # of levels and their respellings

    def __post_init__(self) -> None:
        exact = {level: position for position, level in enumerate(self.levels)}
        if len(exact) < len(self.levels) or self.n_one_hot not in range(len(exact) + 1):
            raise ValueError("The levels of a category are inconsistent.")
        if self.statistics and len(self.statistics.table) != len(exact) + 1:
            raise ValueError("The target statistics do not match the levels.")
        respelt = {respell(level): exact[level] for level in reversed(self.levels)}
        object.__setattr__(self, "positions", respelt | exact)

    def features(self) -> list[Feature]:
        one_hot = [
            Feature(":missing" if level == MISSING else f"={shorten(level)}", is_one_hot=True)
            for level in self.levels[: self.n_one_hot]
        ]
        n_targets = self.statistics.table.shape[1] if self.statistics else 0
        suffixes = [":target"] if n_targets == 1 else [f":target{k}" for k in range(n_targets)]
        return one_hot + [Feature(suffix) for suffix in suffixes]

    def encode(self, column: Column, folds: np.ndarray | None = None) -> np.ndarray:
        levels = self.find_levels(column)
        one_hot = levels[:, None] == np.arange(self.n_one_hot)
        if self.statistics is None:
            return one_hot
        return np.concatenate([one_hot, self.statistics.look_up(levels, folds)], axis=1)

    def hash_rows(self, column: Column) -> np.ndarray:
        values, codes = column.cells()
        return hash_texts(respell(spell(cell)) for cell in values)[codes]

    def find_levels(self, column: Column) -> np.ndarray:
        """Each row's position among the levels, or their number for a rare value."""
        values, codes = column.cells()
        return np.array([self._find_level(cell) for cell in values], np.intp)[codes]

    def _find_level(self, cell: Any) -> int:
        text = spell(cell)
        if text in self.positions:
            return self.positions[text]
        return self.positions.get(respell(text), len(self.levels))


def count_levels(column: Column) -> Counter[str]:
    """How many rows have each level. Texts that differ stay apart, even "1.1" and "1.10"."""
    values, codes = column.cells()
    texts: Counter[str] = Counter()
    others: Counter[str] = Counter()
    for cell, count in zip(values, np.bincount(codes).tolist(), strict=True):
        counts, level = texts if isinstance(cell, str) else others, spell(cell)
        counts[level] = counts.get(level, 0) + count
    # A file that was read in chunks can have the number 3.0 beside the text "3.0".
    has_values = any(level != MISSING for level in others)
    written = {respell(text): text for text in sorted(texts)} if has_values else {}
    for level, count in others.items():
        is_settled = level in texts or level == MISSING
        texts[level if is_settled else written.get(respell(level), level)] += count
    return texts


def learn_category(counts: Counter[str]) -> Category:
    """The levels and one-hot columns. A value that was seen once teaches nothing about others."""
    kept = [level for level in counts if counts[level] > 1 or len(counts) <= FEW_LEVELS]
    levels = tuple(sorted(kept, key=lambda level: (-counts[level], respell(level), level)))
    if len(counts) <= 2:
        return Category(levels, n_one_hot=max(len(counts) - 1, 0))
    least = min(max(counts.total() // 20, 2), 5)  # five rows, unless the table is tiny
    n_one_hot = sum(counts[level] >= least for level in levels[:MOST_ONE_HOT])
    is_listed = len(counts) <= FEW_LEVELS or needs_statistics(counts)
    return Category(levels if is_listed else levels[:n_one_hot], n_one_hot)


def needs_statistics(counts: Counter[str]) -> bool:
    repeated = sum(count for level, count in counts.items() if count > 1 and level != MISSING)
    present = counts.total() - counts[MISSING]
    return len(counts) > FEW_LEVELS and repeated >= LEAST_REPEATED_SHARE * present
