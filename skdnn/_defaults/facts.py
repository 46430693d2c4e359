"""What the rules may know."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

from skdnn._data.trend import TrendFit
from skdnn._graph.graph import Graph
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
    has_unequal_lengths: bool
    is_pretrained: bool
    body: Graph | None  # the pretrained network's, in the first call
    is_timm: bool
    # These take some work. `_data/traits.py` explains the last three.
    trend_fit: Callable[[], TrendFit]
    evenness: Callable[[], float]
    handedness: Callable[[], float]
    kinship: Callable[[], float]
    # These follow from the parameters.
    is_linear: bool = False
    normalises: bool | None = None  # whether `layers` has batch normalisation, if it is given
    widest: int | None = None  # and the most values that it holds for a sample in one place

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


def is_penalised(p: Params) -> bool:
    """Whatever could rescale the weights or the logits would cancel a penalty."""
    return p["penalty"] is not None and p["alpha"] > 0
