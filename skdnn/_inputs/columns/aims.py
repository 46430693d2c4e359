"""The targets, as the columns that are learnt from them see them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from skdnn._inputs.columns.kinds.base import require_array

MOST_AIMS = 16


class Aimed(NamedTuple):
    values: np.ndarray  # (rows, aims), in deviations from the mean
    weights: np.ndarray  # the same shape; about one, and zero where the target is missing

    def mean(self, rows: np.ndarray) -> np.ndarray:
        weights = self.weights[rows]
        totals = weights.sum(axis=0)
        return (weights * self.values[rows]).sum(axis=0) / np.where(totals > 0, totals, 1)


@dataclass(frozen=True, eq=False)
class Aims:
    """Turns class numbers (n,) or outputs (n, k) into at most `MOST_AIMS` standardised columns.

    Too many are mixed with random signs, which keeps something of each.
    """

    classes: np.ndarray  # the class numbers of the first call; empty for outputs
    center: np.ndarray
    scale: np.ndarray

    def __post_init__(self) -> None:
        require_array(self.classes, "i", None)
        require_array(self.center, "f", None)
        require_array(self.scale, "f", len(self.center))
        if len(self.center) > 1 and 0 < min(len(self.classes), MOST_AIMS) != len(self.center):
            raise ValueError("its target statistics do not match its classes")

    @classmethod
    def learn(cls, targets: Any, weights: np.ndarray) -> "Aims":
        classes = np.unique(targets[weights > 0]) if targets.ndim == 1 else np.empty(0)
        aims = cls(classes.astype(np.int64), np.zeros(1), np.ones(1))
        values, shares = aims.of(targets, weights)
        peak = np.maximum(abs(values).max(axis=0), 1e-300)  # a square might overflow
        center = Aimed(values / peak, shares).mean(np.arange(len(values)))
        spread = np.sqrt(Aimed((values / peak - center) ** 2, shares).mean(np.arange(len(values))))
        # Constant targets give zeros.
        return replace(aims, center=center * peak, scale=(spread > 1e-13) * spread * peak)

    def of(self, targets: Any, weights: np.ndarray) -> Aimed:
        shares = weights / weights.max()  # so that their sum cannot overflow
        shares /= shares[shares > 0].mean()
        values = self._narrow(targets)
        is_present = ~np.isnan(values) & (shares > 0)[:, None]
        values = (values - self.center) / np.where(self.scale > 0, self.scale, np.inf)
        return Aimed(np.where(is_present, values, 0), is_present * shares[:, None])

    def _narrow(self, targets: Any) -> np.ndarray:
        if targets.ndim == 1:
            count = len(self.classes)
            rows = np.eye(count) if count <= MOST_AIMS else _random_signs(count)
            rows = rows[:, -1:] if count <= 2 else rows
            places = np.searchsorted(self.classes, targets).clip(max=count - 1)
            return rows[places] * (self.classes[places] == targets)[:, None]
        if targets.shape[1] <= MOST_AIMS:
            return (targets.toarray() if issparse(targets) else targets).astype(np.float64)
        signs = _random_signs(targets.shape[1])
        if issparse(targets):
            return targets @ signs
        is_gap = np.isnan(targets)
        means = np.nansum(targets, axis=0) / np.maximum((~is_gap).sum(axis=0), 1)
        return np.einsum("ik,km->im", np.where(is_gap, means, targets), signs)


def _random_signs(n_rows: int) -> np.ndarray:
    """The legacy generator gives the same numbers in every release of NumPy."""
    return np.random.RandomState(0).choice([-1.0, 1.0], (n_rows, MOST_AIMS))
