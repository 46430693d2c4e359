"""The rules for signals and images whose network the user has not described."""

from math import ceil, log2, prod, sqrt
from typing import Any

from skdnn._defaults import convolutional, shared
from skdnn._defaults.convolutional import largest_batch, sides_read
from skdnn._defaults.facts import Facts, Params, Rules, clip, has_l1, is_penalised
from skdnn.layers import (
    Activation,
    BatchNorm,
    Concatenate,
    Conv,
    Dense,
    Differences,
    Dropout,
    GlobalPool,
    Layer,
    Pool,
)

# The first convolution's stride brings a sample down to these, and pooling to the next two.
LONGEST_SIGNAL, WIDEST_IMAGE = 2048, 64
SHORTEST_SIGNAL, NARROWEST_IMAGE = 12, 5
IMAGE_FILTERS = (24, 48, 48, 96, 96, 128)
SMALL_IMAGE_FILTERS = 24, 48, 96
UNPOOLED_IMAGE_BLOCK = 2
SIGNAL_FILTERS = 32, 48
SIGNAL_KERNEL = 5
MOST_HANDEDNESS = 0.6
LEAST_KINSHIP = 0.45
MANY_ROWS = 2048
FEWEST_ROWS_FOR_FOLDS = 100

# The stack has no place for these, so any other value gets the stages of a described network.
_GEOMETRY = {
    "strides": 1,
    "dilation": 1,
    "padding": "same",
    "convs_per_stage": 1,
    "mlpconv_layers": 0,
    "pool_size": 2,
    "pool_stride": None,
    "residual": False,
}


def suits(p: Params) -> bool:
    has_tuples = isinstance(p["activation"], tuple) or isinstance(p["dropout"], tuple)
    return not has_tuples and all(p[name] == value for name, value in _GEOMETRY.items())


def write_layers(p: Params, data: Facts) -> tuple[Layer, ...]:
    blocks = _write_blocks(p, data)
    ends: list[list[Layer]] = [[GlobalPool()]]
    if _is_signal(data):
        ends.append([GlobalPool("max")])
    if p["head"] == "fc":
        dense: list[Layer] = [Dense(*p["hidden_layer_sizes"]), Activation()]
        ends = [dense, *ends] if _is_signal(data) else [dense]
    path = ends[0] if len(ends) == 1 else [Concatenate(ends)]
    for number, block in reversed(list(enumerate(blocks))):
        # Each of a signal's levels reaches the output, since its classes may differ at any scale.
        is_tapped = _is_signal(data) and 0 < number < len(blocks) - 1
        path = [*block, *([Concatenate([[GlobalPool()], path])] if is_tapped else path)]
    return (*path, Dropout(p["dropout"]))


def _write_blocks(p: Params, data: Facts) -> list[list[Layer]]:
    """Pooling comes first in a block, which leaves the other layers fewer values."""
    stride, blocks = _first_stride(p, data), []
    side = ceil(min(sides_read(p, data)) / stride)
    for number, filters in enumerate(p["filters"]):
        convolution: Layer = Conv(filters, p["kernel_size"])
        if number == 0:
            convolution = _first_layer(filters, p["kernel_size"], stride, _is_signal(data))
        pools = number < len(p["filters"]) - 1
        if not _is_signal(data):
            pools = pools and side > NARROWEST_IMAGE and number != UNPOOLED_IMAGE_BLOCK
        side //= 1 + pools
        blocks.append(
            [convolution, *[Pool()] * pools, *[BatchNorm()] * p["batch_norm"], Activation()]
        )
    return blocks


def _first_layer(filters: int, kernel: Any, stride: int, is_signal: bool) -> Layer:
    if isinstance(kernel, int):
        kernel = max(2 * kernel - 1, 2 * stride) if is_signal else max(kernel, stride + 1)
    if not is_signal:
        return Conv(filters, kernel, strides=stride)
    # A smooth signal's level would drown its slopes in every filter, so half see only the slopes.
    half = Conv(filters // 2, kernel, strides=stride)
    return Concatenate([[half], [Differences(), half]])


def _is_signal(data: Facts) -> bool:
    return len(data.sample.sides) == 1


def _first_stride(p: Params, data: Facts) -> int:
    return ceil(min(sides_read(p, data)) / (LONGEST_SIGNAL if _is_signal(data) else WIDEST_IMAGE))


def _filters(p: Params, data: Facts) -> tuple[int, ...]:
    side = ceil(min(sides_read(p, data)) / _first_stride(p, data))
    if not _is_signal(data):
        return IMAGE_FILTERS[: 5 + (side > 40)] if side > 20 else SMALL_IMAGE_FILTERS
    first, later = SIGNAL_FILTERS
    return (first, *[later] * clip(log2(side / (SHORTEST_SIGNAL + 1)), 2, 8))


def _augments(p: Params, data: Facts) -> bool:
    """A regression target may well be a position, a size or a frequency."""
    return data.is_classification and shared.allows_noise(p, data)


def _random_shift(p: Params, data: Facts) -> int:
    return min(data.sample.sides) // (10 if _is_signal(data) else 16) if _augments(p, data) else 0


def _random_flip(p: Params, data: Facts) -> bool:
    return _augments(p, data) and not _is_signal(data) and data.handedness() < MOST_HANDEDNESS


def _batch_size(p: Params, data: Facts) -> int:
    positions = prod(ceil(side / _first_stride(p, data)) for side in sides_read(p, data))
    usual = 16 if data.n_rows < 128 else 32 if data.n_rows < MANY_ROWS else 64
    return min(usual, largest_batch(max(data.sample.size, positions * p["filters"][0])))


def _step_size(p: Params, data: Facts) -> float:
    if p["solver"] != "muon":
        return shared.RULES["learning_rate_init"](p, data)
    step = (0.015 if _is_signal(data) else 0.02) if p["batch_norm"] else 0.005
    return step / 4 if p["learning_rate"] == "constant" else step


def _weight_decay(p: Params, data: Facts) -> float:
    """A long fit gets no more decay in all than a short one."""
    return (
        0.0
        if has_l1(p)
        else round(min(0.05 if _is_signal(data) else 0.3, 8 / sqrt(data.n_rows)), 3)
    )


def _early_stopping(p: Params, data: Facts) -> bool:
    """Where the noise would be learnt: without augmentation, or from labels that seem erratic."""
    if shared.asks_for_validation(p, data):
        return True
    if data.is_stream or data.n_rows < FEWEST_ROWS_FOR_FOLDS or p["validation_fraction"] == 0:
        return False
    return not data.is_classification or (_is_signal(data) and data.kinship() < LEAST_KINSHIP)


RULES: Rules = (
    {"alpha": lambda p, data: convolutional.RULES["alpha"](p, data) if has_l1(p) else 0.0}
    | shared.PLAIN
    | {
        "solver": lambda p, data: "adam" if is_penalised(p) or data.is_stream else "muon",
        "n_networks": lambda p, data: (
            2 if _is_signal(data) and data.n_rows < MANY_ROWS and not data.is_stream else 1
        ),
        "label_smoothing": lambda p, data: (
            0.1 if _is_signal(data) and data.n_rows < MANY_ROWS and not data.is_stream else 0.0
        ),
        "output_init_scale": lambda p, data: 0.1,
        "random_flip": _random_flip,
        "average_flips": lambda p, data: p["random_flip"],
        "random_zoom": lambda p, data: 0.2 if _augments(p, data) and _is_signal(data) else 0.0,
        "random_shift": _random_shift,
        "filters": _filters,
        "kernel_size": lambda p, data: SIGNAL_KERNEL if _is_signal(data) else 3,
        "head": lambda p, data: (
            "gap" if data.is_classification or data.has_unequal_lengths else "fc"
        ),
        "hidden_layer_sizes": lambda p, data: (128,) if p["head"] == "fc" else (),
        "scaling": convolutional.RULES["scaling"],
        "batch_norm": convolutional.RULES["batch_norm"],
        "dropout": lambda p, data: 0.0,
        "batch_size": _batch_size,
        "max_iter": lambda p, data: (
            clip((1400 if data.is_classification else 700) / sqrt(data.n_rows), 3, 160)
            if _is_signal(data)
            else clip(2800 / sqrt(data.n_rows), 3, 40)
        ),
    }
    | shared.RULES
    | {
        "learning_rate_init": _step_size,
        "weight_decay": _weight_decay,
        "early_stopping": _early_stopping,
        "calibrate": shared.calibrates,
        "n_iter_no_change": lambda p, data: p["max_iter"] if p["tol"] is None else 10,
        "validation_fraction": lambda p, data: 0.15 if p["early_stopping"] else 0.1,
    }
)
