"""What the rules may know. No rule reads a parameter: only a constraint may."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

from skdnn._graph.graph import Graph
from skdnn._graph.shapes import Shape
from skdnn._targets.trend import TrendFit

Params = Mapping[str, Any]
Rules = dict[str, Any]  # for each "auto", its value or a function of the `Facts`


@dataclass(frozen=True)
class Facts:
    n_rows: int
    sample: Shape
    n_outputs: int
    is_classification: bool
    rarest_share: float  # of the rarest class or label, beside an even share
    is_sparse: bool
    has_validation_set: bool
    is_stream: bool
    has_unequal_lengths: bool
    is_pretrained: bool
    body: Graph | None  # the pretrained network's, in the first call
    is_timm: bool
    # These take some work. `_data/traits.py` and `_data/moves.py` explain the last four.
    n_independent: Callable[[], float]  # rows, once related ones count as one
    trend_fit: Callable[[], TrendFit]
    evenness: Callable[[], float]
    handedness: Callable[[], float]
    kinship: Callable[[], float]
    keeps_classes_apart: Callable[[str, float], bool]  # of a move and its size
    size: int | tuple[int, ...] | None = None  # to which samples are resized
    # For the constraints alone.
    asked: frozenset[str] = frozenset()  # the parameters that the user gave
    given: frozenset[str] = frozenset()  # those, and any that are kept from an earlier call
    graph: Graph | None = None  # that `layers` describes

    @property
    def n_columns(self) -> int:
        return self.sample.channels

    @property
    def sides(self) -> tuple[int, ...]:
        """Those of a sample after any resizing."""
        count, size = len(self.sample.sides), self.size or self.sample.sides
        return (size,) * count if isinstance(size, int) else size[-count:]

    @property
    def may_hold_out(self) -> bool:
        return not (self.is_stream or self.has_validation_set)


def clip(value: float, low: int, high: int) -> int:
    return max(low, min(high, ceil(value)))


# The rules that hold for any data.
COMMON: Rules = {
    "alpha": 0.0,
    "solver": "muon",
    "tol": None,
    "output_init_scale": 0.1,
    "label_smoothing": 0.0,
    "freeze": 0,
    "scoring": "loss",
    "calibrate": lambda data: data.may_hold_out,
}
