"""What happens to X on its way into the first layer."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

SOFT_CLIP_BOUND = 3.0


@dataclass(frozen=True)
class Scaling:
    """z = (x - center) / scale for each column or channel, and then z / √(1 + (z/3)²) if asked.

    With `medians`, NaN is replaced first, and each `indicated` column gains an unscaled column
    that is one where it was missing. The engine's reader does all this to dense rows.
    """

    center: np.ndarray
    scale: np.ndarray
    soft_clip: bool = False
    medians: np.ndarray | None = None
    indicated: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=np.intp))

    def apply_to_sparse(self, X: Any) -> Any:
        """Scale a canonical CSR matrix into a float32 one. `center` must be zero."""
        values = X.data.astype(np.float64)
        missing = np.isnan(values)
        if self.medians is not None:
            values[missing] = self.medians[X.indices[missing]]
        with np.errstate(all="ignore"):  # what is not finite is reported by the caller
            finite = np.isfinite(values)
            values *= (1 / self.scale)[X.indices]
            if self.soft_clip:
                np.clip(values, -1e9, 1e9, out=values, where=finite)  # scaling may have overflowed
                values /= np.hypot(1, values / SOFT_CLIP_BOUND)
            scaled = sparse.csr_matrix((values.astype(np.float32), X.indices, X.indptr), X.shape)
        if not len(self.indicated):
            return scaled
        flags = sparse.csr_matrix((missing.astype(np.float32), X.indices, X.indptr), X.shape)
        return sparse.hstack([scaled, flags[:, self.indicated]], format="csr").sorted_indices()
