"""The rules for signals: stages that halve the length, each of which reaches the output."""

from math import ceil, log2, sqrt

from skdnn._defaults import maps
from skdnn._defaults.facts import Facts, Rules, clip

# The first stride brings a signal down to one length, and pooling to about the other.
LONGEST, SHORTEST = 2048, 12
FIRST_FILTERS, LATER_FILTERS = 32, 48
MANY_ROWS = 2048


def _first_stride(data: Facts) -> int:
    return ceil(data.sides[0] / LONGEST)


def _filters(data: Facts) -> tuple[int, ...]:
    length = ceil(data.sides[0] / _first_stride(data))
    return (FIRST_FILTERS, *[LATER_FILTERS] * clip(log2(length / (SHORTEST + 1)), 2, 8))


def _is_small(data: Facts) -> bool:
    return data.n_rows < MANY_ROWS and not data.is_stream


def _n_networks(data: Facts) -> int:
    """One small fold would pick a lucky epoch, and calibrate it as if it were good."""
    return 2 if data.is_classification and _is_small(data) and maps.holds_out(data) else 1


def _max_iter(data: Facts) -> int:
    epochs = (3000 if data.is_classification else 1900) / data.n_rows ** (2 / 3)
    return clip(epochs / _n_networks(data), 3, 140)


def _label_smoothing(data: Facts) -> float:
    """It raises a rare class's probability, but by a tenth at most."""
    if not _is_small(data):
        return 0.0
    return round(min(0.1, 0.1 * data.rarest_share / (1.001 - data.rarest_share)), 3)


RULES: Rules = maps.RULES | {
    "filters": _filters,
    "kernel_size": 5,
    "first_stride": _first_stride,
    "unpooled_stages": (-1,),
    "multiscale": True,
    "n_networks": _n_networks,
    "label_smoothing": _label_smoothing,
    "random_shift": lambda data: maps.shift(data, 1 / 10),
    "random_zoom": lambda data: 0.2 * maps.allows(data, "zoom", 0.2),
    "random_flip": False,
    "average_flips": False,
    "learning_rate_init": 0.025,
    "weight_decay": lambda data: round(min(0.05, 8 / sqrt(data.n_rows)), 3),
    "batch_size": lambda data: maps.batch_size(
        data, _first_stride(data), FIRST_FILTERS, (1024, 2048)
    ),
    "max_iter": _max_iter,
}
