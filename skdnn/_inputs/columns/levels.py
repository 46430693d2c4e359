"""Finds the levels of a category, each of which may have several spellings."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.spelling import MISSING, is_gap, normalise, respell, spell

FEWEST_ROWS = 5  # of a common level, and of any value of which a model keeps something
LEAST_SPELLING_SHARE = 1 / 6  # of its level's rows, for a spelling to mean something else


class Levels(NamedTuple):
    names: list[str]  # the commonest first, each in its commonest spelling
    counts: np.ndarray
    of_rows: np.ndarray  # positions among the names

    @property
    def key(self) -> np.ndarray:
        """Each row's level, or -1 for a gap."""
        gap = self.names.index(MISSING) if MISSING in self.names else -1
        return np.where(self.of_rows == gap, -1, self.of_rows)


def essence(text: str) -> str:
    """What the spellings of one level share, as "Paris" and "PARIS.", or 7, 007 and 7.0 do."""
    text = respell(text)
    return MISSING if is_gap(text) else normalise(text).removesuffix(".")


def spellings_in(column: Column) -> list[str]:
    return list(map(spell, column.cells().values))


def find_levels(column: Column) -> Levels:
    """Spellings of one essence are one level, unless several of them are common."""
    spellings, codes = column.once(spellings_in), column.cells().codes
    counts: Counter[str] = Counter()
    for text, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        counts[text] += count
    # A file that was read in chunks can have the number 3.0 beside the text "3.0".
    unwritten = counts.keys() - {MISSING} - set(column.cells().values)
    families = defaultdict(list)
    for text in counts:
        families[essence(text)].append(text)
    level_of, ranks = {}, {}
    for shared, family in families.items():
        if len(family) == 1 and shared:  # nearly all of a million identifiers
            level_of[family[0]], ranks[family[0]] = family[0], (-counts[family[0]], shared)
            continue
        family.sort(key=lambda text: (text in unwritten, -counts[text], text))
        total = sum(counts[text] for text in family)
        apart = [
            text
            for text in family[1:]
            if counts[text] >= FEWEST_ROWS and text not in unwritten
            # "1.10" is no slip for "1.1", however much rarer it is.
            if counts[text] >= LEAST_SPELLING_SHARE * total
            or (shared and normalise(text) != normalise(family[0]))
        ]
        main = family[0] if shared or apart else MISSING
        level_of |= dict.fromkeys(family, main) | {text: text for text in apart}
        ranks[main] = sum(counts[text] for text in apart) - total, shared
        ranks |= {text: (-counts[text], shared) for text in apart}
    names = sorted(ranks, key=ranks.__getitem__)
    positions = {name: position for position, name in enumerate(names)}
    of_rows = np.array([positions[level_of[text]] for text in spellings], np.intp)[codes]
    return Levels(names, np.bincount(of_rows), of_rows)
