"""The rules that signals and images share."""

from bisect import bisect
from collections.abc import Sequence
from math import ceil, inf, prod

from skdnn._defaults.facts import COMMON, Facts, Rules

FEWEST_ROWS_FOR_FOLDS = 100
LEAST_KINSHIP = 0.45
RARE_SHARE = 0.1
BATCH_VALUES = 2**25  # in one map; training holds some tens of times as many


def batch_size(data: Facts, first_stride: int, first_filters: int, doublings: Sequence[int]) -> int:
    """It doubles at each of these numbers of rows, as far as memory allows."""
    positions = prod(ceil(side / first_stride) for side in data.sides)
    usual = 16 << bisect(doublings, data.n_rows)
    return min(usual, max(4, BATCH_VALUES // max(data.sample.size, positions * first_filters)))


def allows(data: Facts, move: str, size: float) -> bool:
    """A regressor's target may well be a position, a size or a frequency."""
    return data.is_classification and size > 0 and data.keeps_classes_apart(move, size)


def shift(data: Facts, share: float) -> int:
    positions = int(min(data.sample.sides) * share)
    return positions if allows(data, "shift", positions / min(data.sample.sides)) else 0


def holds_out(data: Facts) -> bool:
    """Where a network would learn noise: real values, rare classes and erratic labels."""
    if data.n_rows < FEWEST_ROWS_FOR_FOLDS:
        return False
    is_rare = data.rarest_share < RARE_SHARE
    return not data.is_classification or is_rare or data.kinship() < LEAST_KINSHIP


RULES: Rules = COMMON | {
    "image_size": None,
    "scaling": "standard",
    "pool_first": True,
    "batch_norm": True,
    "head": lambda data: "gap" if data.is_classification or data.has_unequal_lengths else "fc",
    "hidden_layer_sizes": (128,),
    "dropout": 0.0,
    "random_rotation": 0.0,
    "learning_rate": "one_cycle",  # convolutions gain from its longer warm-up
    "average_weights": False,
    "early_stopping": holds_out,
    "validation_fraction": 0.15,
    "n_iter_no_change": inf,
}
