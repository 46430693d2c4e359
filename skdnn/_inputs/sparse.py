"""Reads a sparse matrix. Only the columns that a wide one uses get weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from skdnn._data.rows import check_lengths
from skdnn._inputs.columns.selection import lists_any, read_listing
from skdnn._inputs.directions import find_directions
from skdnn._inputs.reader import Lesson, Reader
from skdnn._inputs.samples import Reading, check_finite, check_samples
from skdnn._rules import integer

FEWEST_UNUSED = 4096  # fewer are not worth leaving out


@dataclass(frozen=True)
class SparseReader(Reader):
    width: int
    kept: np.ndarray | None = None  # rising column numbers, if it may leave any out

    @classmethod
    def learn(cls, X: Any, reading: Reading, lesson: Lesson) -> tuple[Reader, Any]:
        listings = reading.categorical_features, reading.text_features
        if any(lists_any(read_listing(listing)) for listing in listings):
            raise ValueError(
                "A sparse matrix cannot have categorical features or text. Pass a dense array or "
                "a frame, or encode those columns first."
            )
        X = check_samples(X, reading, None)
        check_lengths(X, lesson.targets)
        width, used = X.shape[1], _used_columns(X, lesson.rows)
        directions = find_directions(reading.monotonic_cst, range(width))
        reader = cls(reading, width, directions=directions)
        if not reading.may_skip_columns or width - len(used) < max(FEWEST_UNUSED, len(used) // 2):
            return reader, X
        return replace(reader, kept=used if len(used) else np.zeros(1, np.intp)), X

    def learn_more(self, X: Any, lesson: Lesson) -> tuple[Reader, Any]:
        X = self.check(X)
        if self.kept is None:
            return self, X
        check_lengths(X, lesson.targets)
        return replace(self, kept=np.union1d(self.kept, _used_columns(X, lesson.rows))), X

    def check(self, X: Any, name: str = "X") -> Any:
        return check_samples(X, self.reading, self.given_shape, name)

    def arrange(self, X: Any, name: str = "X") -> Any:
        if self.kept is None or not self.skips_columns:
            return X
        if not sparse.issparse(X):
            check_finite(X, self.reading.imputes, name)  # the engine will not see every column
            return X[:, self.kept]
        places = np.searchsorted(self.kept, X.indices)
        is_kept = self.kept.take(places, mode="clip") == X.indices
        starts = np.append(0, np.cumsum(is_kept))[X.indptr]
        shape = X.shape[0], len(self.kept)
        return sparse.csr_matrix((X.data[is_kept], places[is_kept], starts), shape)

    @property
    def skips_columns(self) -> bool:
        return self.sample_shape != self.given_shape

    @property
    def given_shape(self) -> tuple[int, ...]:
        return (self.width,)

    @property
    def sample_shape(self) -> tuple[int, ...]:
        return self.given_shape if self.kept is None else self.kept.shape

    @property
    def owners(self) -> np.ndarray:
        return super().owners if self.kept is None else self.kept

    def to_state(self) -> dict[str, Any]:
        return {"width": self.width, "kept": self.kept}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], reading: Reading) -> Reader:
        width, kept = integer(1).check("width", state["width"]), state["kept"]
        if kept is None:
            return cls(reading, width)
        is_list = isinstance(kept, np.ndarray) and kept.ndim == 1 and kept.dtype.kind == "i"
        if not (is_list and len(kept) and (np.diff(kept, prepend=-1, append=width) > 0).all()):
            raise ValueError("The columns in use must rise, and lie within the width.")
        return cls(reading, width, np.array(kept))


def _used_columns(X: Any, rows: np.ndarray) -> np.ndarray:
    part = X if len(rows) == X.shape[0] else X[rows]
    used = np.unique(part.indices) if sparse.issparse(X) else np.flatnonzero(part.any(axis=0))
    return used.astype(np.intp)
