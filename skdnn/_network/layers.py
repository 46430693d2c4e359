"""Specifications of layers. The engine, inspection and ONNX export all read these."""

from dataclasses import dataclass
from math import prod
from typing import ClassVar, NamedTuple

Pair = tuple[int, int]  # vertical, horizontal


class Shape(NamedTuple):
    """One sample between two layers. A signal has height one, and a vector width one too."""

    height: int
    width: int
    channels: int

    @property
    def size(self) -> int:
        return prod(self)

    def __str__(self) -> str:
        return "×".join(map(str, self))


class Array(NamedTuple):
    """An array that a layer owns. Its role names the fitted attribute that shows it."""

    role: str
    shape: tuple[int, ...]
    penalised: bool = False
    rate_factor: float = 1.0  # times the step size; zero if the solver leaves it alone


@dataclass(frozen=True)
class Layer:
    input: Shape

    @property
    def output(self) -> Shape:
        return self.input

    @property
    def arrays(self) -> tuple[Array, ...]:
        return ()


@dataclass(frozen=True)
class Affine(Layer):
    """A layer with `coefs_` and `intercepts_`."""

    units: int
    trains_bias: bool  # batch normalisation would cancel it

    @property
    def weight_shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    @property
    def arrays(self) -> tuple[Array, ...]:
        return (
            Array("coefs", self.weight_shape, penalised=True),
            Array("intercepts", (self.units,), rate_factor=float(self.trains_bias)),
        )

    @property
    def multiply_adds(self) -> int:
        """For one sample, going forward."""
        return self.output.size * prod(self.weight_shape[:-1])


@dataclass(frozen=True)
class Dense(Affine):
    @property
    def output(self) -> Shape:
        return Shape(1, 1, self.units)

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return (self.input.channels, self.units)


@dataclass(frozen=True)
class Convolution(Affine):
    kernel: Pair
    strides: Pair
    dilation: Pair
    padding: tuple[Pair, Pair]  # (top, bottom), (left, right)
    is_signal: bool

    @property
    def padded_input(self) -> Shape:
        height, width = (self.input[axis] + sum(self.padding[axis]) for axis in (0, 1))
        return Shape(height, width, self.input.channels)

    @property
    def output(self) -> Shape:
        height, width = (
            (length - (kernel - 1) * dilation - 1) // stride + 1
            for length, kernel, stride, dilation in zip(
                self.padded_input[:2], self.kernel, self.strides, self.dilation, strict=True
            )
        )
        return Shape(height, width, self.units)

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return (
            *(self.kernel[1:] if self.is_signal else self.kernel),
            self.input.channels,
            self.units,
        )


@dataclass(frozen=True)
class Activation(Layer):
    """Any elementwise activation. For RReLU, `negative_slope` is the one that prediction uses."""

    name: str
    negative_slope: float = 0.0
    slope_bounds: tuple[float, float] | None = None  # RReLU's, in training

    @property
    def arrays(self) -> tuple[Array, ...]:
        return (Array("slopes", (self.input.channels,)),) if self.name == "prelu" else ()


@dataclass(frozen=True)
class Maxout(Layer):
    pieces: int

    @property
    def output(self) -> Shape:
        return self.input._replace(channels=self.input.channels // self.pieces)


@dataclass(frozen=True)
class Pooling(Layer):
    kind: str
    window: Pair
    strides: Pair

    @property
    def output(self) -> Shape:
        height, width = ((self.input[i] - self.window[i]) // self.strides[i] + 1 for i in (0, 1))
        return Shape(height, width, self.input.channels)


@dataclass(frozen=True)
class BatchNorm(Layer):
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


@dataclass(frozen=True)
class Dropout(Layer):
    rate: float


@dataclass(frozen=True)
class Flatten(Layer):
    @property
    def output(self) -> Shape:
        return Shape(1, 1, self.input.size)


@dataclass(frozen=True)
class Augmentation(Layer):
    max_shift: int
    flips: bool


@dataclass(frozen=True)
class Embedding(Layer):
    """Multiplies the `columns` by their gains, and appends `n_features` blocks of features:

    feature[e, j] = Σ_f weights[e, f, j] · cos(2π · frequencies[f, j] · x[j] + phases[f, j]),

    where x is those columns before the gain.
    """

    columns: tuple[int, ...]
    n_frequencies: int
    n_features: int

    @property
    def output(self) -> Shape:
        return Shape(1, 1, self.input.channels + self.n_features * len(self.columns))

    @property
    def arrays(self) -> tuple[Array, ...]:
        waves = (self.n_frequencies, len(self.columns))
        return (
            Array("embedding_gains", waves[1:], rate_factor=6.0),
            Array("embedding_frequencies", waves, rate_factor=0.3),
            Array("embedding_phases", waves),
            Array("embedding_weights", (self.n_features, *waves), penalised=True),
        )
