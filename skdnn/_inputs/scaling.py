"""What happens to X on its way into the first layer, and how that is learned."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from skdnn._data import statistics
from skdnn._inputs.samples import check_finite, too_large
from skdnn._inputs.signals import Padded

SOFT_CLIP_BOUND = 3.0
ONE_HOT_SCALE = 2.0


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
    integer_unit: float = 1.0  # what integer pixels are divided by first

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """Those that users may edit."""
        medians = {} if self.medians is None else {"medians": self.medians}
        return {"center": self.center, "scale": self.scale} | medians

    @property
    def changes_nothing(self) -> bool:
        return (
            not (self.soft_clip or self.center.any() or (self.scale != 1).any())
            and self.medians is None
        )

    def apply(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Scale values whose last axis runs over these columns."""
        z = (values - self.center[columns]) * (1 / self.scale)[columns]
        if self.soft_clip:
            np.clip(z, -1e9, 1e9, out=z, where=np.isfinite(values))  # scaling may have overflowed
            z /= np.hypot(1, z / SOFT_CLIP_BOUND)
        return z

    def apply_to_sparse(self, X: Any) -> Any:
        """Scale a canonical CSR matrix into a float32 one. `center` must be zero."""
        if X.dtype == np.float32 and self.changes_nothing:
            return X
        values = X.data.astype(np.float64)
        missing = np.isnan(values)
        if self.medians is not None:
            values[missing] = self.medians[X.indices[missing]]
        with np.errstate(all="ignore"):  # what is not finite is reported by the caller
            values = self.apply(values, X.indices).astype(np.float32)
        scaled = sparse.csr_matrix((values, X.indices, X.indptr), X.shape)
        if not len(self.indicated):
            return scaled
        flags = sparse.csr_matrix((missing.astype(np.float32), X.indices, X.indptr), X.shape)
        return sparse.hstack([scaled, flags[:, self.indicated]], format="csr").sorted_indices()


def learn_scaling(
    X: Any,
    rows: np.ndarray,
    weights: np.ndarray | None,
    kind: str | None,
    imputes: bool,
    is_one_hot: np.ndarray | None = None,
) -> Scaling:
    if isinstance(X, Padded):  # each position becomes a row
        is_wanted = X.is_signal & np.isin(np.arange(len(X)), rows)[:, None]
        weights = None if weights is None else np.repeat(weights, X.shape[1])
        X, rows = np.asarray(X).reshape(-1, X.shape[2]), np.flatnonzero(is_wanted)
    center, scale = np.zeros(X.shape[-1]), np.ones(X.shape[-1])
    medians, indicated = None, np.empty(0, dtype=np.intp)
    with np.errstate(all="ignore"):
        if kind == "robust":
            quantiles = statistics.quantiles(X, rows, weights)
            median = quantiles[len(quantiles) // 2]
        if imputes:
            n_missing = statistics.count_nan(X, rows)
            gappy = np.flatnonzero(n_missing)
            indicated = gappy[n_missing[gappy] < len(rows)]  # one that never varied says nothing
            is_known = kind == "robust"
            medians = median.copy() if is_known else statistics.medians(X, rows, weights, gappy)

        if kind == "standard":
            center, scale = statistics.moments(X, rows, weights, medians)
        elif kind == "robust":
            center, scale = median, robust_spread(quantiles)
        elif kind == "max_abs":
            scale = np.maximum(statistics.largest_magnitudes(X, rows), 1)

    if is_one_hot is not None and kind is not None:
        # Scaled like a number, a rare level would be a far outlier.
        center, scale = np.where(is_one_hot, 0, center), np.where(is_one_hot, ONE_HOT_SCALE, scale)
    # The engine multiplies by the scale's inverse, which it would round to zero.
    if not (np.isfinite(center).all() and (scale < 1 / np.finfo(np.float64).tiny).all()):
        check_finite(X, imputes)
        raise too_large()
    return Scaling(
        center=np.zeros_like(center) if sparse.issparse(X) else center,
        scale=np.where(scale >= np.finfo(np.float64).tiny, scale, 1.0),
        soft_clip=kind == "robust",
        medians=medians,
        indicated=indicated,
    )


def robust_spread(quantiles: np.ndarray) -> np.ndarray:
    """The interquartile range or, where that is zero, half the next range that is not."""
    *wider, spread = (quantiles[::-1] - quantiles)[: len(quantiles) // 2]
    for extent in reversed(wider):
        spread = np.where(spread > 0, spread, extent / 2)
    return spread
