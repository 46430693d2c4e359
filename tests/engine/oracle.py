"""Every layer, every loss and the reader's scaling in plain float64 NumPy.

Tensors are (rows, height, width, channels). A layer's function returns its output and a function
that takes the output's gradient to the gradients of the input and of the layer's arrays. A
junction's input, and so that gradient, is a list.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special
from scipy.sparse import issparse

from skdnn._graph import nodes
from skdnn._graph.graph import INPUT, OUTPUT

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
OVER_PIXELS = (0, 1, 2)


@dataclass
class Training:
    """What a training step adds to prediction."""

    weights: np.ndarray  # one for each row
    noise: dict  # by node's name: uniform draws like its input, or each row's `Move`


class Move(NamedTuple):
    down: int = 0
    right: int = 0
    mirrored: bool = False
    degrees: float = 0.0
    zoom: float = 1.0


def scale(scaling, X):
    X = np.array(X.toarray() if issparse(X) else X, dtype=np.float64)
    missing = np.isnan(X)
    if scaling.medians is not None:
        X = np.where(missing, scaling.medians, X)
    z = (X - scaling.center) / scaling.scale
    if scaling.soft_clip:
        z = z / np.sqrt(1 + (z / 3) ** 2)
    return np.concatenate([z, missing[..., scaling.indicated]], axis=-1)


def dense(layer, x, weights, bias):
    def backward(dy):
        return dy @ weights.T, [x[:, 0, 0].T @ dy[:, 0, 0], dy.sum(OVER_PIXELS)]

    return (x[:, 0, 0] @ weights + bias)[:, None, None], backward


def taps(shape, window, strides, dilation=(1, 1)):
    """For each place in a window, in C order, the index of the inputs that it sees."""
    rows, columns = (
        [slice(i * gap, length - (size - 1 - i) * gap, stride) for i in range(size)]
        for length, size, stride, gap in zip(shape[1:3], window, strides, dilation, strict=True)
    )
    return [(slice(None), row, column) for row in rows for column in columns]


def convolution(layer, x, weights, bias):
    padded = np.pad(x, ((0, 0), *layer.padding, (0, 0)))
    places = taps(padded.shape, layer.window, layer.strides, layer.dilation)
    pairs = list(zip(places, weights.reshape(-1, *weights.shape[-2:]), strict=True))

    def backward(dy):
        dx, dw = np.zeros_like(padded), []
        for place, matrix in pairs:
            dx[place] += dy @ matrix.T
            dw.append(np.tensordot(padded[place], dy, (OVER_PIXELS, OVER_PIXELS)))
        (top, _), (left, _) = layer.padding
        dx = dx[:, top : top + x.shape[1], left : left + x.shape[2]]
        return dx, [np.reshape(dw, weights.shape), dy.sum(OVER_PIXELS)]

    return sum(padded[place] @ matrix for place, matrix in pairs) + bias, backward


def value_and_slope(name, x, negative_slope):
    if name == "identity":
        return x, np.ones_like(x)
    if name == "sigmoid":
        return special.expit(x), special.expit(x) * special.expit(-x)
    if name == "tanh":
        return np.tanh(x), 1 - np.tanh(x) ** 2
    if name in ("relu", "leaky_relu", "prelu", "rrelu"):
        slope = np.where(x > 0, 1.0, 0.0 if name == "relu" else negative_slope)
        return x * slope, slope
    if name in ("elu", "selu"):
        gain, alpha = (SELU_SCALE, SELU_ALPHA) if name == "selu" else (1, 1)
        negative = alpha * np.expm1(np.minimum(x, 0))
        return gain * np.where(x > 0, x, negative), gain * np.where(x > 0, 1, negative + alpha)
    if name == "gelu":
        return x * special.ndtr(x), special.ndtr(x) + x * np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
    assert name == "silu", f"The oracle lacks {name}."
    return x * special.expit(x), special.expit(x) * (1 + x * special.expit(-x))


def activation(layer, x, slopes=None, *, noise=None):
    negative_slope = layer.negative_slope if slopes is None else slopes
    if noise is not None:
        lower, upper = layer.slope_bounds
        negative_slope = lower + (upper - lower) * noise
    y, slope = value_and_slope(layer.function, x, negative_slope)

    def backward(dy):
        return dy * slope, [] if slopes is None else [(dy * np.minimum(x, 0)).sum(OVER_PIXELS)]

    return y, backward


def first_largest(candidates):
    """One where the first largest along the last axis lies, else zero."""
    return np.arange(candidates.shape[-1]) == candidates.argmax(-1)[..., None]


def maxout(layer, x):
    pieces = x.reshape(*x.shape[:3], -1, layer.pieces)
    return pieces.max(-1), lambda dy: ((dy[..., None] * first_largest(pieces)).reshape(x.shape), [])


def pooling(layer, x):
    (top, _), (left, _) = layer.padding
    border = -np.inf if layer.reduction == "max" else 0
    padded = np.pad(x, ((0, 0), *layer.padding, (0, 0)), constant_values=border)
    places = taps(padded.shape, layer.window, layer.strides)
    windows = np.stack([padded[place] for place in places], axis=-1)
    if layer.reduction == "max":
        y, shares = windows.max(-1), first_largest(windows)
    elif layer.reduction == "l2":
        y = np.sqrt((windows**2).sum(-1))
        shares = windows / np.where(y > 0, y, 1)[..., None]
    else:
        shares = np.full(windows.shape, {"sum": 1, "average": 1 / len(places)}[layer.reduction])
        y = (shares * windows).sum(-1)

    def backward(dy):
        dx = np.zeros_like(padded)
        for number, place in enumerate(places):
            dx[place] += dy * shares[..., number]
        return dx[:, top : top + x.shape[1], left : left + x.shape[2]], []

    return y, backward


def global_pooling(layer, x):
    whole = {"window": x.shape[1:3], "strides": (1, 1), "padding": ((0, 0), (0, 0))}
    return pooling(SimpleNamespace(reduction=layer.reduction, **whole), x)


def add(layer, xs):
    return sum(xs), lambda dy: ([dy] * len(xs), [])


def concatenate(layer, xs):
    ends = np.cumsum([x.shape[-1] for x in xs])
    return np.concatenate(xs, -1), lambda dy: (np.split(dy, ends[:-1], -1), [])


def undisturbed(x, is_gradient=False):
    return x


def batch_statistics(x, weights):
    """Each value's share, and the weighted mean and variance of each channel."""
    share = weights[:, None, None, None] / (weights.sum() * x.shape[1] * x.shape[2])
    mean = (share * x).sum(OVER_PIXELS)
    return share, mean, (share * (x - mean) ** 2).sum(OVER_PIXELS)


def batch_norm(layer, x, scales, offsets, mean, variance, *, weights=None, disturb=undisturbed):
    share = 0
    if weights is not None and x[..., 0].size > 1:
        share, mean, variance = batch_statistics(x, weights)
    if disturb is not undisturbed:  # a rounded mean leaves close values off centre
        mean = mean.astype(np.float32)
    deviation = np.sqrt(variance + layer.epsilon)
    z = (x - mean) / deviation

    def backward(dy):
        d_scales, d_offsets = (dy * z).sum(OVER_PIXELS), dy.sum(OVER_PIXELS)
        # The two terms may all but cancel, which leaves the rounding of each.
        dx = (
            scales
            / deviation
            * (disturb(dy, is_gradient=True) - share * (d_offsets + z * d_scales))
        )
        return dx, [d_scales, d_offsets, None, None]

    return z * scales + offsets, backward


def dropout(layer, x, *, noise=None):
    factor = 1 if noise is None else (noise >= np.float32(layer.rate)) / (1 - layer.rate)
    return x * factor, lambda dy: (dy * factor, [])


def flatten(layer, x):
    return x.reshape(len(x), 1, 1, -1), lambda dy: (dy.reshape(x.shape), [])


def resample(sample, plane, move, smooths=True):
    """One (height, width, channels) sample on another plane, by SciPy's bilinear interpolation.

    Where it shrinks and `smooths`, it is averaged under a triangle as wide as two new pixels.
    """
    sides, angle = np.array(sample.shape[:2]), np.radians(move.degrees)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = turn * (sides / plane * (1, -1 if move.mirrored else 1) / move.zoom)
    offset = (sides - 1) / 2 - matrix @ (np.subtract(plane, 1) / 2) - (move.down, move.right)
    if smooths and (sides > plane).any():
        places = (matrix @ np.indices(plane).reshape(2, -1) + offset[:, None])[..., None]
        down, across = (
            np.maximum(max(1, side / new) - abs(np.arange(side) - place.clip(0, side - 1)), 0)
            for place, side, new in zip(places, sides, plane, strict=True)
        )
        sums = np.einsum("pi,pj,ijc->pc", down, across, sample)
        return (sums / (down.sum(1) * across.sum(1))[:, None]).reshape(*plane, -1)
    options = {"output_shape": plane, "order": 1, "mode": "nearest"}
    channels = np.moveaxis(sample, -1, 0)
    return np.dstack([ndimage.affine_transform(x, matrix, offset, **options) for x in channels])


def augmentation(layer, x, *, noise=None):
    if noise is None and layer.output == layer.input:
        return x, lambda dy: (0, [])
    pairs = zip(x, noise or [Move()] * len(x), strict=True)
    y = np.array(
        [resample(sample, layer.output.plane, move, layer.smooths) for sample, move in pairs]
    )
    return y, lambda dy: (0, [])


def periodic_embedding(layer, x, gains, frequencies, phases, weights):
    x, columns = x[:, 0, 0], list(layer.columns)
    chosen = x[:, None, columns]
    angles = 2 * np.pi * frequencies * chosen + phases
    passed = x.copy()
    passed[:, columns] *= gains
    features = np.einsum("efj,nfj->nej", weights, np.cos(angles))

    def backward(dy):
        dy = dy[:, 0, 0]
        d_features = dy[:, x.shape[1] :].reshape(features.shape)
        d_angles = -np.sin(angles) * np.einsum("efj,nej->nfj", weights, d_features)
        return 0, [
            (dy * np.pad(x, ((0, 0), (0, features[0].size))))[:, columns].sum(0),
            (d_angles * 2 * np.pi * chosen).sum(0),
            d_angles.sum(0),
            np.einsum("nej,nfj->efj", d_features, np.cos(angles)),
        ]

    return np.hstack([passed, features.reshape(len(x), -1)])[:, None, None], backward


def shares_below(x, edges, n_bins):
    """How much of each bin lies below each value. A bin of no width is a step."""
    shares = np.clip((x[:, None] - edges[:-1]) / np.maximum(np.diff(edges), 1e-30), 0, 1)
    return np.pad(shares, ((0, 0), (0, n_bins - shares.shape[1])))


def piecewise_embedding(layer, x, increments):
    x, n_bins = x[:, 0, 0], len(increments)
    shares = [
        shares_below(x[:, column], edges, n_bins) - shares_below(np.zeros(1), edges, n_bins)
        for column, edges in zip(layer.columns, layer.edges, strict=True)
    ]
    features = np.einsum("jnb,bje->nje", shares, increments.reshape(n_bins, len(shares), -1))

    def backward(dy):
        d_features = dy[:, 0, 0, x.shape[1] :].reshape(features.shape)
        return 0, [np.einsum("jnb,nje->bje", shares, d_features).reshape(increments.shape)]

    return np.hstack([x, features.reshape(len(x), -1)])[:, None, None], backward


def gains(layer, x, factors):
    return x * factors, lambda dy: (dy * factors, [(dy * x).sum(OVER_PIXELS)])


def differences(layer, x):
    matrix = np.diff(np.eye(x.shape[2]), axis=0, prepend=np.eye(x.shape[2])[:1])
    return matrix @ x, lambda dy: (matrix.T @ dy, [])


FUNCTIONS = {
    nodes.Differences: differences,
    nodes.Dense: dense,
    nodes.Convolution: convolution,
    nodes.Activation: activation,
    nodes.Maxout: maxout,
    nodes.Pooling: pooling,
    nodes.BatchNorm: batch_norm,
    nodes.Dropout: dropout,
    nodes.Flatten: flatten,
    nodes.Augmentation: augmentation,
    nodes.PeriodicEmbedding: periodic_embedding,
    nodes.PiecewiseEmbedding: piecewise_embedding,
    nodes.Gains: gains,
    nodes.GlobalPooling: global_pooling,
    nodes.Sum: add,
    nodes.Concatenation: concatenate,
}


def loss(kind, z, targets, smoothing=0.0, power=1.5, levels=(0.5,)):
    """Each row's loss, and its gradient. `kind` is the name of a `LossKind`."""
    t = targets.astype(np.float64)
    if np.isnan(t).any():  # each output by itself, where it is known
        levels = np.broadcast_to(levels, t.shape[1])
        each = [
            loss(kind, z[:, [j]], np.nan_to_num(t[:, [j]], nan=1), smoothing, power, levels[[j]])
            for j in range(t.shape[1])
        ]
        losses, gradients = (np.column_stack(x) * ~np.isnan(t) for x in zip(*each, strict=True))
        return losses.sum(1), gradients
    if kind.startswith("SOFTMAX"):
        t = (1 - smoothing) * (t == np.arange(z.shape[1])) + smoothing / z.shape[1]
        p = special.softmax(z, axis=1)
        if kind == "SOFTMAX_LOG_LOSS":
            return -(t * special.log_softmax(z, axis=1)).sum(1), p - t
        return ((p - t) ** 2).sum(1) / 2, p * (p - t - (p * (p - t)).sum(1, keepdims=True))
    if kind.startswith("LOGISTIC"):
        t, p = (1 - smoothing) * t + smoothing / 2, special.expit(z)
        if kind == "LOGISTIC_LOG_LOSS":
            return (np.logaddexp(0, z) - t * z).sum(1), p - t
        return ((p - t) ** 2).sum(1) / 2, (p - t) * p * (1 - p)
    if kind == "HUBER":
        return special.huber(1.0, z - t).sum(1), np.clip(z - t, -1, 1)
    if kind == "POISSON":
        return (special.xlogy(t, t) - t * z - t + np.exp(z)).sum(1), np.exp(z) - t
    if kind == "GAMMA":
        return (z - np.log(t) + t / np.exp(z) - 1).sum(1), 1 - t / np.exp(z)
    if kind == "TWEEDIE":
        mean, a, b = np.exp(z), 1 - power, 2 - power
        return (t**b / (a * b) - t * mean**a / a + mean**b / b).sum(1), (mean - t) * mean**a
    if kind == "ABSOLUTE_ERROR":
        return np.abs(z - t).sum(1), np.sign(z - t)
    if kind == "QUANTILE":
        slope = (z > t) * (1 - np.array(levels)) - (z < t) * np.array(levels)
        return (slope * (z - t)).sum(1), slope
    assert kind == "SQUARED_ERROR", f"The oracle lacks {kind}."
    return ((z - t) ** 2).sum(1) / 2, z - t


def loss_under(objective, z, targets):
    settings = objective.label_smoothing, objective.power, objective.levels
    return loss(objective.kind.name, z, targets, *settings)


def arrays_of(model, buffer=None):
    """Float64 copies of each node's arrays, from the model's buffer or one of its layout."""
    views = model.arrays_by_node(buffer)
    return {name: [view.astype(np.float64) for view in own] for name, own in views.items()}


def forward(model, arrays, X, training=None, disturb=None):
    """The scaled input and each node's output, and each node's backward function, by name."""
    disturb, sample = disturb or undisturbed, model.graph.input
    values = {INPUT: disturb(scale(model.scaling, X).reshape(-1, *sample.plane, sample.channels))}
    backwards = {}
    for node in model.graph.nodes:
        extras = {}
        if training and node.name in training.noise:
            extras["noise"] = training.noise[node.name]
        if (
            training
            and isinstance(node, nodes.BatchNorm)
            and node.name not in model.fixed_statistics
        ):
            extras = {"weights": training.weights, "disturb": disturb}
        xs = [values[name] for name in node.inputs]
        x = xs if isinstance(node, nodes.Junction) else xs[0]
        y, backwards[node.name] = FUNCTIONS[type(node)](node, x, *arrays[node.name], **extras)
        assert y.shape[1:] == (*node.output.plane, node.output.channels)
        values[node.name] = disturb(y)
    return values, backwards


class Step(NamedTuple):
    loss: float
    gradients: dict  # like `arrays_of`, with None for running statistics
    values: dict


def differentiate(model, arrays, X, targets, objective, training, disturb=None):
    """The mean weighted loss of one batch, without a penalty, and its gradients."""
    values, backwards = forward(model, arrays, X, training, disturb)
    logits = values[OUTPUT][:, 0, 0]
    losses, dz = loss_under(objective, logits, targets)
    shares = training.weights / len(logits)
    incoming, gradients = {OUTPUT: (shares[:, None] * dz)[:, None, None]}, {}
    for node in reversed(model.graph.nodes):
        dx, gradients[node.name] = backwards[node.name](incoming[node.name])
        dxs = dx if isinstance(node, nodes.Junction) else [dx]
        for name, part in zip(node.inputs, dxs, strict=True):
            incoming[name] = incoming.get(name, 0) + part
    return Step(shares @ losses, gradients, values)
