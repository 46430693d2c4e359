"""The rules for a convolutional network that the user has described."""

from math import log2, prod

from skdnn._defaults.facts import Facts, Params, Rules, clip
from skdnn._defaults.shared import allows_noise, count_epochs, has_fair_batches

LONG_SIGNAL = 64
BATCH_VALUES = 2**25  # in one map; training holds some tens of times as many


def largest_batch(values_per_sample: int) -> int:
    return max(4, BATCH_VALUES // values_per_sample)


def sides_read(p: Params, data: Facts) -> tuple[int, ...]:
    """Those of a sample after any resizing."""
    size, count = p["image_size"], len(data.sample.sides)
    return (
        data.sample.sides
        if size is None
        else (size,) * count
        if isinstance(size, int)
        else size[-count:]
    )


def _widest_map(p: Params, data: Facts) -> int:
    return data.widest or prod(sides_read(p, data)) * p["filters"][0] * p["convs_per_stage"]


def _is_signal(data: Facts) -> bool:
    return len(data.sample.sides) == 1


def _is_long_signal(data: Facts) -> bool:
    return _is_signal(data) and data.sample.sides[0] >= LONG_SIGNAL


def _filters(p: Params, data: Facts) -> tuple[int, ...]:
    if _is_signal(data):
        return (32, 64, 64) if _is_long_signal(data) else (32, 64)
    n_stages = clip(int(log2(min(data.sample.sides))) - 2, 2, 5)
    return (32, 64, 128, 128, 128)[:n_stages]


def _random_shift(p: Params, data: Facts) -> int:
    # A regression target may well be a position.
    suits = allows_noise(p, data) and data.is_classification and not _is_signal(data)
    return min(data.sample.sides) // 16 if suits else 0


RULES: Rules = {
    "alpha": lambda p, data: 1e-4,
    "filters": _filters,
    "kernel_size": lambda p, data: 9 if _is_long_signal(data) else 3,
    "head": lambda p, data: (
        "gap"
        if (_is_long_signal(data) or data.has_unequal_lengths) and p["hidden_layer_sizes"] == "auto"
        else "fc"
    ),
    "hidden_layer_sizes": lambda p, data: (256,) if p["head"] == "fc" else (),
    "scaling": lambda p, data: "standard",
    "batch_norm": lambda p, data: allows_noise(p, data) and has_fair_batches(p, data),
    "dropout": lambda p, data: 0.3 if allows_noise(p, data) and p["head"] == "fc" else 0.0,
    "random_shift": _random_shift,
    "batch_size": lambda p, data: min(
        16 * clip(data.n_rows / 1024, 1, 4), largest_batch(_widest_map(p, data))
    ),
    "max_iter": lambda p, data: count_epochs(p, data, 3000, 150 if _is_signal(data) else 40),
}
