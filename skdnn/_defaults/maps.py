"""The rules that signals and images share."""

from math import ceil, inf, prod

from skdnn._defaults.facts import COMMON, Facts, Rules

MANY_ROWS = 2048
FEWEST_ROWS_FOR_FOLDS = 100
BATCH_VALUES = 2**25  # in one map; training holds some tens of times as many


def batch_size(data: Facts, first_stride: int, first_filters: int) -> int:
    positions = prod(ceil(side / first_stride) for side in data.sides)
    usual = 16 if data.n_rows < 128 else 32 if data.n_rows < MANY_ROWS else 64
    return min(usual, max(4, BATCH_VALUES // max(data.sample.size, positions * first_filters)))


# A regressor gets no augmentation, since its target may well be a position, a size or a frequency.
# It would then learn its noise, so it holds rows out.
RULES: Rules = COMMON | {
    "image_size": None,
    "scaling": "standard",
    "pool_first": True,
    "batch_norm": True,
    "head": lambda data: "gap" if data.is_classification or data.has_unequal_lengths else "fc",
    "hidden_layer_sizes": (128,),
    "dropout": 0.0,
    "random_rotation": 0.0,
    "average_weights": False,
    "early_stopping": lambda data: (
        not data.is_classification and data.n_rows >= FEWEST_ROWS_FOR_FOLDS
    ),
    "validation_fraction": 0.15,
    "n_iter_no_change": inf,
}
