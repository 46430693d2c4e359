"""The rules for a network that starts from a pretrained body, which settles the others."""

from math import prod, sqrt

from skdnn._defaults import shared, stack
from skdnn._defaults.convolutional import sides_read
from skdnn._defaults.facts import Facts, Params, Rules, clip, has_l1
from skdnn._graph.nodes import Affine, Convolution

SMALLEST_SIDE, LARGEST_SIDE = 64, 224
BATCH_PIXELS = 8 * 224 * 224  # ResNet-18 then trains in about a gigabyte


def _image_size(p: Params, data: Facts) -> tuple[int, ...]:
    side = clip(3 * sqrt(prod(data.sample.sides)), SMALLEST_SIDE, LARGEST_SIDE)
    return (side // 32 * 32,) * 2  # the network halves it five times


def _freeze(p: Params, data: Facts) -> int:
    """A large network's first layers suit any photograph, and cost most to go back through."""
    if not (data.is_timm and data.body):
        return 0
    early = data.body.shapes["input"].plane[0] // 8
    layers = data.body.of_kind(Affine)
    return sum(isinstance(x, Convolution) and x.output.plane[0] > early for x in layers)


def _batch_size(p: Params, data: Facts) -> int:
    if not data.sample.sides:
        return clip(data.n_rows / 20, 16, 256)
    return clip(BATCH_PIXELS / prod(sides_read(p, data)), 8, 32)


def _step_size(p: Params, data: Facts) -> float:
    step = shared.PEAK_STEP_SIZES[p["solver"]] / (1 if p["freeze"] == "all" else 3)
    return step / 4 if p["learning_rate"] == "constant" else step


def _max_iter(p: Params, data: Facts) -> int:
    return (
        clip(140 / sqrt(data.n_rows), 1, 12)
        if data.is_timm
        else clip(600 / sqrt(data.n_rows), 3, 60)
    )


RULES: Rules = (
    {"alpha": lambda p, data: 1e-4 if has_l1(p) else 0.0}
    | shared.PLAIN
    | {name: stack.RULES[name] for name in ("random_flip", "average_flips", "random_zoom")}
    | {
        "image_size": _image_size,
        "freeze": _freeze,
        "output_init_scale": lambda p, data: 0.1,
        "random_shift": stack.RULES["random_shift"],
        "dropout": lambda p, data: 0.0,
        "batch_size": _batch_size,
        "max_iter": _max_iter,
    }
    | shared.RULES
    | {"learning_rate_init": _step_size}
)
