"""The parameters that describe a network, and the layers that they stand for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from skdnn._graph import limits
from skdnn.layers import (
    Activation,
    BatchNorm,
    Conv,
    Dense,
    Dropout,
    GlobalPool,
    Layer,
    Pool,
    Residual,
)

Extent = int | tuple[int, ...]  # one length for every axis, or one for each


@dataclass(frozen=True)
class Flatten(Layer):
    """Only the "fc" head needs it spelt out, so that its dropout falls on the vector."""


@dataclass(frozen=True)
class Architecture:
    """Each field means what the estimators' parameter of its name does, and none is "auto"."""

    layers: tuple[Layer, ...] | None = None
    hidden_layer_sizes: tuple[int, ...] = ()
    activation: str | tuple[str, ...] = "relu"
    negative_slope: float = 0.01
    rrelu_bounds: tuple[float, float] = (1 / 8, 1 / 3)
    maxout_pieces: int = 2
    batch_norm: bool = False
    dropout: float | tuple[float, ...] = 0.0
    residual: bool = False
    embedding: str | None = None
    input_gains: bool = False
    output_init_scale: float = 1.0
    n_networks: int = 1

    filters: tuple[int, ...] = ()
    kernel_size: Extent = 3
    strides: Extent = 1
    dilation: Extent = 1
    padding: str = "same"
    convs_per_stage: int = 1
    mlpconv_layers: int = 0
    pooling: str | None = "max"
    pool_size: Extent = 2
    pool_stride: Extent | None = None
    head: str = "fc"
    random_shift: int = 0
    random_flip: bool = False
    random_rotation: float = 0.0
    random_zoom: float = 0.0
    image_size: Extent | None = None
    average_flips: bool = False

    @property
    def moves(self) -> dict[str, Any]:
        """The augmentation's fields that may change between calls."""
        return {
            "max_shift": self.random_shift,
            "flips": self.random_flip,
            "max_degrees": self.random_rotation,
            "max_zoom": self.random_zoom,
        }

    @property
    def dense_sizes(self) -> tuple[int, ...]:
        return self.hidden_layer_sizes if self.head == "fc" else ()

    @property
    def last_activation(self) -> str:
        return self.activation[-1] if isinstance(self.activation, tuple) else self.activation

    @property
    def dropout_rates(self) -> Sequence[float] | None:
        """One for each stage and hidden dense layer. None if `layers` holds its own."""
        if self.layers is not None:
            return None
        rates = self._for_each_entry("dropout", self.dropout)
        if isinstance(self.dropout, tuple):
            return rates
        n_early_stages = max(0, len(self.filters) - 1)
        return [0.0] * n_early_stages + rates[n_early_stages:]

    def hidden_layers(self) -> Sequence[Layer]:
        if self.layers is not None:
            return self.layers
        per_stage = self.convs_per_stage + self.mlpconv_layers
        depth = len(self.filters) * per_stage + len(self.dense_sizes) + 1
        if depth > limits.MAX_LAYERS:
            raise ValueError(
                f"The network has {depth:,} layers; the limit is {limits.MAX_LAYERS:,}."
            )
        return list(self._stack())

    def _stack(self) -> Iterator[Layer]:
        functions = iter(self._for_each_entry("activation", self.activation))
        rates = iter(self.dropout_rates or ())
        width = None  # of the layer before, where that is known to be a hidden one
        for number, filters in enumerate(self.filters, 1):
            yield from self._stage(filters, width, next(functions))
            if number == len(self.filters):
                yield GlobalPool() if self.head == "gap" else Flatten()
            yield Dropout(next(rates))
            width = filters
        width = None
        for size in self.dense_sizes:
            body = [*self._unit(Dense(size), next(functions)), Dropout(next(rates))]
            yield from self._with_skip(body, [] if size == width else [Dense(size)])
            width = size

    def _stage(self, filters: int, width: int | None, function: str) -> Iterator[Layer]:
        for number in range(self.convs_per_stage + self.mlpconv_layers):
            strides = 1 if number else self.strides
            layer = Conv(filters, 1)
            if number < self.convs_per_stage:
                geometry: dict[str, Any] = {"dilation": self.dilation, "padding": self.padding}
                layer = Conv(filters, self.kernel_size, strides=strides, **geometry)
            if layer.padding == "valid":  # only the same geometry shrinks the map alike
                shortcut = [layer]
            elif strides != 1 or (number == 0 and filters != width):
                shortcut = [Conv(filters, 1, strides=strides)]
            else:
                shortcut = []
            yield from self._with_skip(self._unit(layer, function), shortcut)
        yield Pool(size=self.pool_size, strides=self.pool_stride)

    def _unit(self, layer: Layer, function: str) -> list[Layer]:
        return [layer, *[BatchNorm()] * self.batch_norm, Activation(function)]

    def _with_skip(self, body: list[Layer], shortcut: Sequence[Layer]) -> list[Layer]:
        return [Residual(body, shortcut)] if self.residual else body

    def _for_each_entry(self, name: str, value: Any) -> list[Any]:
        n_stages, n_dense = len(self.filters), len(self.dense_sizes)
        if not isinstance(value, tuple):
            return [value] * (n_stages + n_dense)
        if len(value) != n_stages + n_dense:
            stages = f"{n_stages} stage(s) and then " if n_stages else ""
            raise ValueError(
                f"{name} has {len(value)} entries, but needs {n_stages + n_dense}: one for each of "
                f"the network's {stages}{n_dense} hidden dense layer(s)."
            )
        return list(value)
