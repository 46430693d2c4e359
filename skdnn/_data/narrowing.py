"""The columns that a wide sparse X uses. Only they get weights, so its width costs nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from skdnn._data.samples import check_finite

FEWEST_UNUSED = 4096  # fewer are not worth leaving out


@dataclass(frozen=True)
class Narrowing:
    width: int
    kept: np.ndarray  # rising column numbers

    def __post_init__(self) -> None:
        kept = self.kept
        is_list = isinstance(kept, np.ndarray) and kept.ndim == 1 and kept.dtype.kind == "i"
        if not (is_list and len(kept) and (np.diff(kept, prepend=-1, append=self.width) > 0).all()):
            raise ValueError("The columns in use must rise, and lie within the width.")

    @property
    def keeps_all(self) -> bool:
        return len(self.kept) == self.width

    def take(self, X: Any, allow_nan: bool, name: str = "X") -> Any:
        """Those columns of an array, or of a canonical CSR matrix."""
        if self.keeps_all:
            return X
        if not sparse.issparse(X):
            check_finite(X, allow_nan, name)  # the engine will not see every column
            return X[:, self.kept]
        places = np.searchsorted(self.kept, X.indices)
        is_kept = self.kept.take(places, mode="clip") == X.indices
        starts = np.append(0, np.cumsum(is_kept))[X.indptr]
        shape = X.shape[0], len(self.kept)
        return sparse.csr_matrix((X.data[is_kept], places[is_kept], starts), shape)


def used_columns(X: Any, rows: np.ndarray) -> np.ndarray:
    part = X if len(rows) == X.shape[0] else X[rows]
    used = np.unique(part.indices) if sparse.issparse(X) else np.flatnonzero(part.any(axis=0))
    return used.astype(np.intp)


def learn_narrowing(X: Any, rows: np.ndarray) -> Narrowing | None:
    if not sparse.issparse(X) or X.shape[1] <= FEWEST_UNUSED:
        return None
    used = used_columns(X, rows)
    if X.shape[1] - len(used) < max(FEWEST_UNUSED, len(used) // 2):
        return None
    return Narrowing(X.shape[1], used if len(used) else np.zeros(1, np.intp))
