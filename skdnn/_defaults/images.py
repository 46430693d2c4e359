"""The rules for images: a deep, narrow stack."""

from math import ceil, sqrt

from skdnn._defaults import maps
from skdnn._defaults.facts import Facts, Rules, clip

# The first stride brings an image down to one side, and pooling to about the other.
WIDEST, NARROWEST = 64, 5
FILTERS, SMALL_FILTERS = (24, 48, 48, 96, 96, 128), (24, 48, 96)
DEEPENING_STAGE = 2  # it keeps the maps' size, which buys depth where it is cheap
MOST_HANDEDNESS = 0.6


def _first_stride(data: Facts) -> int:
    return ceil(min(data.sides) / WIDEST)


def _first_side(data: Facts) -> int:
    return ceil(min(data.sides) / _first_stride(data))


def _filters(data: Facts) -> tuple[int, ...]:
    side = _first_side(data)
    return FILTERS[: 5 + (side > 40)] if side > 20 else SMALL_FILTERS


def _unpooled_stages(data: Facts) -> tuple[int, ...]:
    side, stages = _first_side(data) // 2, []
    for stage in range(1, len(_filters(data)) - 1):
        if side <= NARROWEST or stage == DEEPENING_STAGE:
            stages.append(stage)
        else:
            side //= 2
    return (*stages, -1)


def _random_flip(data: Facts) -> bool:
    """Only where a mirror image is as likely as the image, or it would be wasted."""
    is_natural = data.is_classification and data.handedness() < MOST_HANDEDNESS
    return is_natural and maps.allows(data, "flip", 1)


RULES: Rules = maps.RULES | {
    "filters": _filters,
    "kernel_size": 3,
    "first_stride": _first_stride,
    "unpooled_stages": _unpooled_stages,
    "multiscale": False,
    "n_networks": 1,
    "random_shift": lambda data: maps.shift(data, 1 / 16),
    "random_zoom": 0.0,
    "random_flip": _random_flip,
    # Its rows serve mostly for calibration, which needs few.
    "validation_fraction": lambda data: (
        round(min(0.15, max(0.02, 200 / data.n_rows)), 3) if data.is_classification else 0.15
    ),
    "average_flips": False,
    "learning_rate_init": 0.02,
    # A long fit gets no more decay in all than a short one.
    "weight_decay": lambda data: round(min(0.3, 8 / sqrt(data.n_rows)), 3),
    "batch_size": lambda data: maps.batch_size(
        data, _first_stride(data), FILTERS[0], (128, 2048, 32_768)
    ),
    "max_iter": lambda data: clip(12_000 / data.n_rows ** (2 / 3), 3, 40),
}
