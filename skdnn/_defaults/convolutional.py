"""The rules for a convolutional network."""

from math import log2

from skdnn._defaults.facts import Facts, Params, Rules, clip
from skdnn._defaults.shared import allows_noise, count_epochs

LONG_SIGNAL = 64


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
        "gap" if _is_long_signal(data) and p["hidden_layer_sizes"] == "auto" else "fc"
    ),
    "hidden_layer_sizes": lambda p, data: (256,) if p["head"] == "fc" else (),
    "scaling": lambda p, data: "standard",
    "batch_norm": allows_noise,
    "dropout": lambda p, data: 0.3 if allows_noise(p, data) and p["head"] == "fc" else 0.0,
    "random_shift": _random_shift,
    "batch_size": lambda p, data: 16 * clip(data.n_rows / 1024, 1, 4),
    "max_iter": lambda p, data: count_epochs(p, data, 3000, 150 if _is_signal(data) else 40),
}
