"""What the rules may know."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

from skdnn._graph.shapes import Shape


@dataclass(frozen=True)
class Facts:
    n_rows: int
    sample: Shape
    n_outputs: int
    is_classification: bool
    is_sparse: bool
    has_validation_set: bool
    is_stream: bool
    linearity: Callable[[], float]  # a ridge regression's R² on left-out rows
    # These two follow from the parameters.
    is_linear: bool = False
    normalises: bool | None = None  # whether `layers` has batch normalisation, if it is given

    @property
    def n_columns(self) -> int:
        return self.sample.channels


Params = Mapping[str, Any]
# A rule may read the parameters whose rules come before its own.
Rules = dict[str, Callable[[Params, Facts], Any]]


def clip(value: float, low: int, high: int) -> int:
    return max(low, min(high, ceil(value)))


def has_l1(p: Params) -> bool:
    shares = {"l1": 1, "elasticnet": p["l1_ratio"]}
    return bool(shares.get(p["penalty"]) and p["alpha"])  # "auto" is never zero under L1
