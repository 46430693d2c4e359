"""Specifications of layers, for the estimators' `layers` parameter.

They are immutable values that hold no weights: one may be used twice, and gets separate weights
each time. As with an estimator's parameters, it is `fit` that checks them.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from skdnn import _rules as rules
from skdnn.layers._specification import Layer

__all__ = [
    "Activation",
    "BatchNorm",
    "Concatenate",
    "Conv",
    "Dense",
    "Differences",
    "Dropout",
    "GlobalPool",
    "Layer",
    "Pool",
    "Residual",
]

_ZEROS = rules.integer(0, rules.LARGEST_SIZE)
_MARGIN = _ZEROS | rules.sequence(_ZEROS, 1, 2)
_LIST = rules.instance("a list", tuple)  # a specification holds its lists as tuples


@dataclass(frozen=True, repr=False)
class Dense(Layer):
    """A fully connected layer, with no activation. It flattens a map first.

    Parameters
    ----------
    units : int
        Its outputs. Before a maxout activation, each has several pieces.
    """

    units: int = rules.ruled(rules.SIZE)


@dataclass(frozen=True, repr=False)
class Conv(Layer):
    """A convolution of a signal or an image, with no activation.

    Parameters
    ----------
    filters : int
        Its output channels. Before a maxout activation, each has several pieces.
    kernel_size : int or (height, width), default=3
        The size of its kernel.
    strides : int or (height, width), default=1
        The step between the kernel's positions.
    dilation : int or (height, width), default=1
        The distance between the kernel's taps.
    padding : {"same", "valid", "causal"}, int or (height, width), default="same"
        ``"same"`` gives ``ceil(length / stride)`` outputs, with any odd zero at the end, and
        ``"valid"`` does not pad. ``"causal"`` pads a signal's start alone, so that no output sees a
        later input. A number puts that many zeros on each side.
    """

    filters: int = rules.ruled(rules.SIZE)
    kernel_size: int | Sequence[int] = rules.ruled(rules.EXTENT, 3)
    _: KW_ONLY
    strides: int | Sequence[int] = rules.ruled(rules.EXTENT, 1)
    dilation: int | Sequence[int] = rules.ruled(rules.EXTENT, 1)
    padding: str | int | Sequence[int] = rules.ruled(
        rules.one_of("same", "valid", "causal") | _MARGIN, "same"
    )


@dataclass(frozen=True, repr=False)
class Activation(Layer):
    """An activation function.

    Parameters
    ----------
    name : str, default=None
        Any value of the estimators' `activation`. None is the estimator's own, so that a search
        over that reaches this layer. ``"maxout"`` widens the dense or convolution layer before it
        by `maxout_pieces`; after any other layer, it divides the channels by that.
    """

    name: str | None = rules.ruled(rules.NONE | rules.TEXT, None)


@dataclass(frozen=True, repr=False)
class Pool(Layer):
    """Pooling over windows of a signal or an image. Output sizes round down.

    Parameters
    ----------
    kind : {"max", "average", "sum", "l2"}, default=None
        None is the estimator's `pooling`. If that is None too, the layer is left out.
    size : int or (height, width), default=2
        The window. One that is larger than its input shrinks to fit.
    strides : int or (height, width), default=None
        The step between windows. None is `size`.
    padding : int or (height, width), default=0
        The zeros on each side, fewer than `size`. Max pooling ignores them.
    """

    kind: str | None = rules.ruled(rules.one_of("max", "average", "sum", "l2", None), None)
    size: int | Sequence[int] = rules.ruled(rules.EXTENT, 2)
    _: KW_ONLY
    strides: int | Sequence[int] | None = rules.ruled(rules.NONE | rules.EXTENT, None)
    padding: int | Sequence[int] = rules.ruled(_MARGIN, 0)


@dataclass(frozen=True, repr=False)
class GlobalPool(Layer):
    """Reduces each channel of a signal or an image to one number.

    Parameters
    ----------
    kind : {"average", "max"}, default="average"
        Which number.
    """

    kind: str = rules.ruled(rules.one_of("average", "max"), "average")


@dataclass(frozen=True, repr=False)
class BatchNorm(Layer):
    """Batch normalisation of each unit or channel."""


@dataclass(frozen=True, repr=False)
class Differences(Layer):
    """Each position of a signal minus the one before it, and zero at the first."""


@dataclass(frozen=True, repr=False)
class Dropout(Layer):
    """Drops values at random in training, and scales the others up.

    Parameters
    ----------
    rate : float
        The share to drop, in [0, 1).
    """

    rate: float = rules.ruled(rules.RATE)


@dataclass(frozen=True, repr=False)
class Residual(Layer):
    """The sum of two paths from one input. Their outputs must have the same shape.

    Parameters
    ----------
    layers : list of Layer
        The body.
    shortcut : list of Layer, default=()
        The other path, by default the input itself. Its weights follow the body's in `coefs_`.
    """

    layers: Sequence[Layer] = rules.ruled(_LIST)
    shortcut: Sequence[Layer] = rules.ruled(_LIST, ())


@dataclass(frozen=True, repr=False)
class Concatenate(Layer):
    """Joins the outputs of several paths from one input, along the channels.

    Parameters
    ----------
    branches : list of list of Layer
        The paths. An empty one is the input itself.
    """

    branches: Sequence[Sequence[Layer]] = rules.ruled(rules.sequence(_LIST, 1))


Layer.__module__ = __name__
