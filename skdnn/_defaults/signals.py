"""The rules for signals: stages that halve the length, each of which reaches the output."""

from math import ceil, log2, sqrt

from skdnn._defaults import maps
from skdnn._defaults.facts import Facts, Rules, clip

# The first stride brings a signal down to one length, and pooling to about the other.
LONGEST, SHORTEST = 2048, 12
FIRST_FILTERS, LATER_FILTERS = 32, 48
LEAST_KINSHIP = 0.45


def _first_stride(data: Facts) -> int:
    return ceil(data.sides[0] / LONGEST)


def _filters(data: Facts) -> tuple[int, ...]:
    length = ceil(data.sides[0] / _first_stride(data))
    return (FIRST_FILTERS, *[LATER_FILTERS] * clip(log2(length / (SHORTEST + 1)), 2, 8))


def _is_small(data: Facts) -> bool:
    return data.n_rows < maps.MANY_ROWS and not data.is_stream


def _early_stopping(data: Facts) -> bool:
    """Also for noisy labels, which a network would learn in spite of augmentation."""
    has_rows = data.n_rows >= maps.FEWEST_ROWS_FOR_FOLDS
    return has_rows and (not data.is_classification or data.kinship() < LEAST_KINSHIP)


RULES: Rules = maps.RULES | {
    "filters": _filters,
    "kernel_size": 5,
    "first_stride": _first_stride,
    "unpooled_stages": (-1,),
    "multiscale": True,
    "n_networks": lambda data: 2 if _is_small(data) else 1,
    "label_smoothing": lambda data: 0.1 if _is_small(data) else 0.0,
    "random_shift": lambda data: data.sample.sides[0] // 10 if data.is_classification else 0,
    "random_zoom": lambda data: 0.2 if data.is_classification else 0.0,
    "random_flip": False,
    "average_flips": False,
    "learning_rate_init": 0.015,
    "weight_decay": lambda data: round(min(0.05, 8 / sqrt(data.n_rows)), 3),
    "batch_size": lambda data: maps.batch_size(data, _first_stride(data), FIRST_FILTERS),
    "max_iter": lambda data: clip(
        (1400 if data.is_classification else 700) / sqrt(data.n_rows), 3, 160
    ),
    "early_stopping": _early_stopping,
}
