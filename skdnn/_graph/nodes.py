"""The kinds of node. Saved models hold their names and fields, so neither may change."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import ClassVar

import numpy as np

from skdnn._graph.activations import ACTIVATION
from skdnn._graph.shapes import Array, Margins, Pair, Shape
from skdnn._rules import (
    BOOLEAN,
    LARGEST_SIZE,
    NONE,
    RATE,
    SIZE,
    TEXT,
    integer,
    one_of,
    real,
    ruled,
    sequence,
)

_COUNT = integer(0, LARGEST_SIZE)
_FINITE = real("(-3e38, 3e38)")
_PAIR = sequence(SIZE, 2, 2)
_MARGINS = sequence(sequence(_COUNT, 2, 2), 2, 2)


class ShapeError(ValueError):
    """A node cannot take its inputs. The message goes on from the node's name."""


@dataclass(frozen=True, kw_only=True)
class Node:
    name: str = ruled(TEXT)
    inputs: tuple[str, ...] = ruled(sequence(TEXT, 1))
    input_shapes: tuple[Shape, ...]

    @classmethod
    def kind(cls) -> str:
        """Such as "batch_norm"."""
        return re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    @property
    def input(self) -> Shape:
        return self.input_shapes[0]

    @property
    def output(self) -> Shape:
        return self.input

    @property
    def arrays(self) -> tuple[Array, ...]:
        return ()

    @property
    def n_parameters(self) -> int:
        """How many numbers the solver learns."""
        return sum(prod(array.shape) for array in self.arrays if array.rate_factor)

    @property
    def multiply_adds(self) -> int:
        """For one sample, going forward."""
        return 0

    @property
    def largest_shape(self) -> Shape:
        """Of anything that it holds for one sample."""
        return self.output

    def check(self) -> None:
        """Raise a `ShapeError` unless it can take its inputs."""


@dataclass(frozen=True, kw_only=True)
class Affine(Node):
    """A node with `coefs_` and `intercepts_`."""

    units: int = ruled(SIZE)
    trains_bias: bool = ruled(BOOLEAN)  # batch normalisation would cancel it

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return (self.input.channels, self.units)

    @property
    def arrays(self) -> tuple[Array, ...]:
        return (
            Array("coefs", self.weight_shape, penalised=True),
            Array("intercepts", (self.units,), rate_factor=float(self.trains_bias)),
        )

    @property
    def multiply_adds(self) -> int:
        return self.output.size * prod(self.weight_shape[:-1])


@dataclass(frozen=True, kw_only=True)
class Dense(Affine):
    @property
    def output(self) -> Shape:
        return Shape((), self.units)

    def check(self) -> None:
        if self.input.sides:
            raise ShapeError(f"needs a vector, but its input is a {self.input} map.")


@dataclass(frozen=True, kw_only=True)
class Sliding(Node):
    """A node that slides a window over a map."""

    window: Pair = ruled(_PAIR)
    strides: Pair = ruled(_PAIR)
    dilation: Pair = ruled(_PAIR, (1, 1))
    padding: Margins = ruled(_MARGINS)

    @property
    def reach(self) -> Pair:
        """From the window's first tap to its last."""
        return (self.window[0] - 1) * self.dilation[0], (self.window[1] - 1) * self.dilation[1]

    @property
    def output(self) -> Shape:
        plane = self.input.padded(self.padding).plane
        return self.input.with_plane(
            *((plane[axis] - self.reach[axis] - 1) // self.strides[axis] + 1 for axis in (0, 1))
        )

    @property
    def largest_shape(self) -> Shape:
        channels = max(self.input.channels, self.output.channels)
        return self.input.padded(self.padding)._replace(channels=channels)

    def check(self) -> None:
        if not self.input.sides:
            raise ShapeError(
                f"needs a signal or an image, but its input is a flat vector of {self.input} "
                f"values. Put it before any Dense or GlobalPool, in a CNN."
            )
        if len(self.input.sides) == 1 and (self.window[0], self.padding[0]) != (1, (0, 0)):
            raise ShapeError(f"has a height, but its input is a {self.input} signal.")
        if min(self.output.lengths) < 1:
            raise ShapeError(
                f"has kernel_size={self.window} and dilation={self.dilation}, which is larger "
                f"than its {'×'.join(map(str, self.input.plane))} input. Use padding='same', a "
                f"smaller kernel or fewer layers."
            )


@dataclass(frozen=True, kw_only=True)
class Convolution(Affine, Sliding):
    @property
    def output(self) -> Shape:
        return super().output._replace(channels=self.units)

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return (*self.window[-len(self.input.sides) :], self.input.channels, self.units)


@dataclass(frozen=True, kw_only=True)
class Pooling(Sliding):
    reduction: str = ruled(one_of("max", "average", "sum", "l2"))

    def check(self) -> None:
        super().check()
        if self.dilation != (1, 1):
            raise ShapeError("cannot be dilated.")
        if any(max(self.padding[axis]) >= self.window[axis] for axis in (0, 1)):
            raise ShapeError(
                f"has windows that hold only padding, on its {self.input} input. Make padding "
                f"smaller than size."
            )


@dataclass(frozen=True, kw_only=True)
class GlobalPooling(Node):
    reduction: str = ruled(one_of("max", "average"))

    @property
    def output(self) -> Shape:
        return Shape((), self.input.channels)

    def check(self) -> None:
        if not self.input.sides:
            raise ShapeError(f"needs a map, but its input is a flat vector of {self.input} values.")


@dataclass(frozen=True, kw_only=True)
class Flatten(Node):
    @property
    def output(self) -> Shape:
        return Shape((), self.input.size)


@dataclass(frozen=True, kw_only=True)
class Activation(Node):
    """Any elementwise activation. For RReLU, `negative_slope` is the one that prediction uses."""

    function: str = ruled(ACTIVATION)
    negative_slope: float = ruled(real("(-inf, inf)"), 0.0)
    slope_bounds: tuple[float, float] | None = ruled(NONE | sequence(RATE, 2, 2), None)

    @property
    def arrays(self) -> tuple[Array, ...]:
        return (Array("slopes", (self.input.channels,)),) if self.function == "prelu" else ()

    def check(self) -> None:
        if self.function == "maxout":
            raise ShapeError("cannot be maxout, which is not elementwise.")


@dataclass(frozen=True, kw_only=True)
class Maxout(Node):
    pieces: int = ruled(SIZE)

    @property
    def output(self) -> Shape:
        return self.input._replace(channels=self.input.channels // self.pieces)

    def check(self) -> None:
        if self.input.channels % self.pieces:
            raise ShapeError(
                f"cannot split the channels of its {self.input} input into groups of "
                f"maxout_pieces={self.pieces}."
            )


@dataclass(frozen=True, kw_only=True)
class Differences(Node):
    def check(self) -> None:
        if len(self.input.sides) != 1:
            raise ShapeError(f"needs a signal, but its input has the shape {self.input}.")


@dataclass(frozen=True, kw_only=True)
class BatchNorm(Node):
    epsilon: ClassVar[float] = 1e-5

    @property
    def arrays(self) -> tuple[Array, ...]:
        shape = (self.input.channels,)
        return (
            Array("batch_norm_scales", shape),
            Array("batch_norm_offsets", shape),
            Array("batch_norm_means", shape, rate_factor=0.0),
            Array("batch_norm_variances", shape, rate_factor=0.0),
        )


@dataclass(frozen=True, kw_only=True)
class Dropout(Node):
    rate: float = ruled(RATE)


@dataclass(frozen=True, kw_only=True)
class Junction(Node):
    """A node of several inputs. The others have one."""


@dataclass(frozen=True, kw_only=True)
class Sum(Junction):
    def check(self) -> None:
        if len(set(self.input_shapes)) > 1:
            raise ShapeError(
                f"adds outputs of unequal shapes: {' and '.join(map(str, self.input_shapes))}. "
                f"Give it a shortcut that ends in the body's shape."
            )


@dataclass(frozen=True, kw_only=True)
class Concatenation(Junction):
    @property
    def output(self) -> Shape:
        return self.input._replace(channels=sum(shape.channels for shape in self.input_shapes))

    def check(self) -> None:
        if len({shape.sides for shape in self.input_shapes}) > 1:
            shapes = " and ".join(map(str, dict.fromkeys(self.input_shapes)))
            raise ShapeError(f"joins outputs that differ in more than their channels: {shapes}.")


@dataclass(frozen=True, kw_only=True)
class Front(Node):
    """A node that passes no gradient back, so must read the network's input."""


@dataclass(frozen=True, kw_only=True)
class Augmentation(Front):
    """Resizes a map to any `size` and, in training, moves it at random."""

    max_shift: int = ruled(_COUNT, 0)
    flips: bool = ruled(BOOLEAN, False)
    max_degrees: float = ruled(real("[0, 180]"), 0.0)
    max_zoom: float = ruled(RATE, 0.0)
    size: Pair | None = ruled(NONE | _PAIR, None)
    averages_flips: bool = ruled(BOOLEAN, False)  # a prediction is the mean with the mirror image's
    smooths: bool = ruled(BOOLEAN, True)  # where it shrinks; in format 2 it skipped pixels

    @property
    def output(self) -> Shape:
        return self.input.with_plane(*self.size or self.input.plane)

    def without_noise(self) -> "Augmentation":
        return replace(self, max_shift=0, flips=False, max_degrees=0.0, max_zoom=0.0)

    def check(self) -> None:
        if not self.input.sides:
            raise ShapeError("needs a signal or an image.")
        if len(self.input.sides) == 1 and self.max_degrees:
            raise ShapeError("cannot turn a signal: random_rotation is for images.")


@dataclass(frozen=True, kw_only=True)
class Embedding(Front):
    """Passes a table's row on, and appends features of some `columns`."""

    columns: tuple[int, ...] = ruled(sequence(_COUNT, 1))

    @property
    def feature_columns(self) -> tuple[int, ...]:
        """The column that each appended feature comes from."""
        raise NotImplementedError

    @property
    def n_appended(self) -> int:
        raise NotImplementedError

    @property
    def output(self) -> Shape:
        return Shape((), self.input.channels + self.n_appended)

    def check(self) -> None:
        columns = set(self.columns)
        if self.input.sides or len(columns) < len(self.columns) or max(columns) >= self.input.size:
            raise ShapeError(f"must cover distinct columns of a table; its input is {self.input}.")


@dataclass(frozen=True, kw_only=True)
class PeriodicEmbedding(Embedding):
    """Multiplies the `columns` by their gains. With x for those columns before the gain,

    feature[e, j] = Σ_f weights[e, f, j] · cos(2π · frequencies[f, j] · x[j] + phases[f, j]).
    """

    n_frequencies: int = ruled(SIZE)
    n_features: int = ruled(SIZE)

    @property
    def feature_columns(self) -> tuple[int, ...]:
        return self.columns * self.n_features

    @property
    def n_appended(self) -> int:
        return self.n_features * len(self.columns)

    @property
    def arrays(self) -> tuple[Array, ...]:
        waves = (self.n_frequencies, len(self.columns))
        return (
            Array("embedding_gains", waves[1:], rate_factor=6.0),
            Array("embedding_frequencies", waves, rate_factor=0.3),
            Array("embedding_phases", waves),
            Array("embedding_weights", (self.n_features, *waves), penalised=True),
        )


@dataclass(frozen=True, kw_only=True)
class PiecewiseEmbedding(Embedding):
    """With share[b, j](x) for how much of column j's bin b lies below x,

    feature[j, e] = Σ_b increments[b, 4j + e] · (share[b, j](x[j]) - share[b, j](0)).
    """

    n_features: ClassVar[int] = 4
    edges: tuple[tuple[float, ...], ...] = ruled(sequence(sequence(_FINITE, 2, 1024), 1))

    @property
    def feature_columns(self) -> tuple[int, ...]:
        return tuple(column for column in self.columns for _ in range(self.n_features))

    @property
    def n_appended(self) -> int:
        return self.n_features * len(self.columns)

    @cached_property
    def bins(self) -> tuple[np.ndarray, np.ndarray]:
        """Their starts and inverse widths, as float32 [bin][column]. Unused ones have zeros."""
        shape = max(map(len, self.edges)) - 1, len(self.edges)
        starts, inverse_widths = np.zeros((2, *shape), dtype=np.float32)
        for column, edges in enumerate(self.edges):
            starts[: len(edges) - 1, column] = edges[:-1]
            inverse_widths[: len(edges) - 1, column] = 1 / np.maximum(np.diff(edges), 1e-30)
        return starts, inverse_widths

    @property
    def arrays(self) -> tuple[Array, ...]:
        shape = max(map(len, self.edges)) - 1, self.n_appended
        return (Array("embedding_increments", shape, penalised=True),)

    def check(self) -> None:
        super().check()
        if len(self.edges) != len(self.columns) or any(x != tuple(sorted(x)) for x in self.edges):
            raise ShapeError("must have rising edges for each of its columns.")


@dataclass(frozen=True, kw_only=True)
class Gains(Node):
    """A factor for each channel. It learns fast, so that useless inputs soon fade."""

    @property
    def arrays(self) -> tuple[Array, ...]:
        return (Array("input_gains", (self.input.channels,), rate_factor=6.0),)


KINDS = {
    kind.kind(): kind
    for kind in (
        *(Dense, Convolution, Pooling, GlobalPooling, Flatten, Activation, Maxout, Differences),
        *(BatchNorm, Dropout, Sum, Concatenation, Augmentation, Gains),
        *(PeriodicEmbedding, PiecewiseEmbedding),
    )
}
