"""A column of free text, or of names of several words."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median_high
from typing import ClassVar

import numpy as np
from scipy import sparse

from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.base import (
    Encoding,
    Feature,
    Input,
    Writer,
    require_array,
    score_features,
)
from skdnn._inputs.columns.kinds.category import FEW_LEVELS, MOST_ONE_HOT
from skdnn._inputs.columns.kinds.spare import export_zeros
from skdnn._inputs.columns.levels import FEWEST_ROWS, find_levels, spellings_in
from skdnn._inputs.columns.spelling import MISSING, is_gap
from skdnn._inputs.columns.terms import FIRST_RUN, UNSPACED, count_terms

# What has a letter and stands apart. An address or a code is one word, and "user 17" is too.
SPOKEN_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_][^\s,;|]*")
SAMPLE_TEXTS = 200
LEAST_RARE_SHARE = 0.1  # of the rows, for a category to fall short
TEXTS_AT_ONCE = 20_000
SKETCH_WIDTH = 16


@dataclass(frozen=True, eq=False)
class Text(Encoding):
    """A linear model's scores for the TF-IDF of the terms that several rows have."""

    kind: ClassVar = "text"

    terms: np.ndarray  # rising hashes
    rarities: np.ndarray  # inverse document frequencies
    slopes: np.ndarray  # (terms, targets)

    def __post_init__(self) -> None:
        require_array(self.terms, "u", None)
        require_array(self.rarities, "f", len(self.terms))
        require_array(self.slopes, "f", len(self.terms), None)

    @staticmethod
    def recognises(column: Column) -> bool:
        """Whether its values have words to share, and are too many for one-hot columns."""
        if column.measures() or column.survey.n_values <= FEW_LEVELS:
            return False
        names, counts, _ = column.once(find_levels)
        sample = names[:: math.ceil(len(names) / SAMPLE_TEXTS)]
        n_words = median_high(len(SPOKEN_WORD.findall(text[:200])) for text in sample)
        are_rare = counts[counts < FEWEST_ROWS].sum() >= LEAST_RARE_SHARE * column.survey.n_rows
        is_varied = are_rare or (len(names) > MOST_ONE_HOT and n_words >= 3)
        return len(names) > FEW_LEVELS and n_words >= 2 and is_varied

    @classmethod
    def learn(cls, column: Column) -> "Text":
        """All but the slopes. A rarer term could single out a row, and give away its target."""
        counts, terms = column.once(_count_all)
        codes, (_, sizes, of_rows) = column.cells().codes, column.once(find_levels)
        # All the rows of a rare value count as one.
        votes = np.where(sizes < FEWEST_ROWS, 1 / sizes, 1)[of_rows]
        n_rows, n_votes = (counts.sign().T @ np.bincount(codes, x) for x in (None, votes))
        is_kept = n_votes > FEWEST_ROWS - 0.01
        rarities = 1 + np.log((1 + len(column)) / (1 + n_rows[is_kept]))
        slopes = np.zeros((len(rarities), 0), np.float32)
        return cls(terms[is_kept], rarities.astype(np.float32), slopes)

    def features(self) -> list[Feature]:
        return score_features("text", self.n_scores)

    @property
    def n_scores(self) -> int:
        return self.slopes.shape[1]

    def encode(self, column: Column) -> np.ndarray:
        if not self.slopes.size:
            return np.zeros((len(column), self.n_scores))
        scores = [self._weigh(*count_terms(texts)) @ self.slopes for texts in _batches(column)]
        return np.concatenate([self.slopes[:0], *scores])[column.cells().codes]

    def tf_idf(self, column: Column) -> sparse.csr_matrix:
        return self._weigh(*column.once(_count_all))[column.cells().codes]

    def sketch(self, column: Column) -> np.ndarray:
        """A few numbers for each row, which are close for texts that are nearly the same."""
        counts, terms = column.once(_count_all)
        signs = (terms[:, None] >> np.arange(SKETCH_WIDTH, dtype=np.uint32) & 1) - np.float32(0.5)
        lengths = np.sqrt(np.maximum(counts.getnnz(axis=1), 1))[:, None]
        return (counts.sign().sorted_indices() @ signs / lengths)[column.cells().codes]

    def _weigh(self, counts: sparse.csr_matrix, terms: np.ndarray) -> sparse.csr_matrix:
        """Words and runs each make a vector of length one."""
        places = np.searchsorted(self.terms, terms)
        is_kept = np.append(self.terms, -1)[places] == terms
        counts = counts[:, is_kept].sorted_indices()  # so a row's sums do not depend on the others
        columns, n_texts = places[is_kept][counts.indices], counts.shape[0]
        values = (1 + np.log(counts.data)) * self.rarities[columns]
        halves = np.repeat(2 * np.arange(n_texts), np.diff(counts.indptr))
        halves += self.terms[columns] >= FIRST_RUN
        values /= np.sqrt(np.bincount(halves, values**2), dtype=np.float64)[halves]
        return sparse.csr_matrix((values, columns, counts.indptr), (n_texts, len(self.terms)))

    @property
    def input(self) -> Input:
        return Input(object, "text")

    def export(self, writer: Writer, x: str) -> list[str]:
        if self.slopes.size:
            raise ValueError(
                "It is read as free text, which ONNX cannot hash. To export the model, fit it "
                "with text_features=None."
            )
        return [export_zeros(writer, x, self.n_scores)]


def _texts_in(column: Column) -> list[str]:
    return [MISSING if is_gap(text) else text for text in column.once(spellings_in)]


def _batches(column: Column) -> Iterator[list[str]]:
    texts = _texts_in(column)
    return (texts[k : k + TEXTS_AT_ONCE] for k in range(0, len(texts), TEXTS_AT_ONCE))


def _count_all(column: Column) -> tuple[sparse.csr_matrix, np.ndarray]:
    return count_terms(_texts_in(column))
