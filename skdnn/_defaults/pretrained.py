"""The rules for fine-tuning. The body itself settles the parameters that shape it."""

from math import inf, prod, sqrt

from skdnn._defaults.facts import Facts, Rules, clip
from skdnn._graph.assembly import head_of
from skdnn._graph.nodes import Affine, Convolution

SMALLEST_SIDE, LARGEST_SIDE = 64, 224
BATCH_PIXELS = 8 * 224 * 224  # ResNet-18 then trains in about a gigabyte


def adapt(rules: Rules, data: Facts) -> Rules:
    """The data's own rules, of which the augmentation is kept."""
    return rules | _RULES | (_TIMM if data.is_timm else {})


def _image_size(data: Facts) -> tuple[int, ...]:
    side = clip(3 * sqrt(prod(data.sample.sides)), SMALLEST_SIDE, LARGEST_SIDE)
    return (side // 32 * 32,) * 2  # the network halves it five times


def _freeze(data: Facts) -> int:
    """A large network's first layers suit any photograph, and cost most to go back through."""
    assert data.body is not None
    early = data.body.shapes["input"].plane[0] // 8
    layers = data.body.of_kind(Affine)
    return sum(isinstance(x, Convolution) and x.output.plane[0] > early for x in layers)


def _batch_size(data: Facts) -> int:
    if not data.sample.sides:
        return clip(data.n_rows / 20, 16, 256)
    return clip(BATCH_PIXELS / prod(data.sides), 8, 32)


_RULES: Rules = {
    "head": lambda data: data.body and head_of(data.body),  # which keeps all of the body
    "hidden_layer_sizes": (),
    "solver": "adam",
    "n_networks": 1,
    "linear_trend": False,
    "label_smoothing": 0.0,
    "dropout": 0.0,
    "weight_decay": 0.0,
    "average_weights": False,
    "batch_size": _batch_size,
    "max_iter": lambda data: clip(600 / sqrt(data.n_rows), 3, 60),
    "early_stopping": False,
    "n_iter_no_change": inf,
    "calibrate": False,
}
_TIMM: Rules = {
    "image_size": _image_size,
    "freeze": _freeze,
    "max_iter": lambda data: clip(140 / sqrt(data.n_rows), 1, 12),
}
