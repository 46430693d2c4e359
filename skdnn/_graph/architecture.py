"""The parameters that describe a network, and the layers that they stand for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skdnn._graph import limits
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
    first_stride: int = 1
    pool_first: bool = False
    unpooled_stages: tuple[int, ...] = ()
    multiscale: bool = False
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

    def hidden_layers(self, is_signal: bool) -> Sequence[Layer]:
        if self.layers is not None:
            return self.layers
        per_stage = self.convs_per_stage + self.mlpconv_layers
        depth = len(self.filters) * per_stage + len(self.dense_sizes) + 1
        if depth > limits.MAX_LAYERS:
            raise ValueError(
                f"The network has {depth:,} layers; the limit is {limits.MAX_LAYERS:,}."
            )
        functions = self._for_each_entry("activation", self.activation)
        entries = list(zip(functions, self.dropout_rates or (), strict=True))
        n_stages, dense = len(self.filters), list(self._dense_layers(entries[len(self.filters) :]))
        if not n_stages:
            return dense
        path = self._head(dense, entries[n_stages - 1][1])
        for number, (function, rate) in reversed(list(enumerate(entries[:n_stages]))):
            if number < n_stages - 1:
                path = self._join_scales(number, [Dropout(rate), *path])
            path = [*self._stage(number, function, is_signal), *path]
        return [*path, Dropout(entries[-1][1])] if self.head == "gap" else path

    def _head(self, dense: list[Layer], rate: float) -> list[Layer]:
        pooled = [[GlobalPool()], [GlobalPool("max")]]
        if self.head == "gap":
            return [Concatenate(pooled) if self.multiscale else GlobalPool()]
        flat = [Flatten(), Dropout(rate), *dense]
        return [Concatenate([flat, *pooled])] if self.multiscale else flat

    def _join_scales(self, number: int, rest: list[Layer]) -> list[Layer]:
        """Classes may differ at any scale. The first stage's features are too plain to show it."""
        is_joined = self.multiscale and 0 < number < limits.MAX_NESTING // 2
        return [Concatenate([[GlobalPool()], rest])] if is_joined else rest

    def _dense_layers(self, entries: list[tuple[str, float]]) -> Iterator[Layer]:
        width = None  # of the layer before, where that is known to be a hidden one
        for size, (function, rate) in zip(self.dense_sizes, entries, strict=True):
            body = [Dense(size * self._pieces(function)), *self._finish(function), Dropout(rate)]
            yield from self._with_skip(body, [] if size == width else [Dense(size)])
            width = size

    def _stage(self, number: int, function: str, is_signal: bool) -> Iterator[Layer]:
        filters, count = self.filters[number], self.convs_per_stage + self.mlpconv_layers
        is_unpooled = number and {number, number - len(self.filters)} & {*self.unpooled_stages}
        pool = [] if is_unpooled else [Pool(size=self.pool_size, strides=self.pool_stride)]
        for place in range(count):
            conv, is_first = self._convolution(number, place, is_signal), number == place == 0
            changes_shape = place == 0 and (is_first or filters != self.filters[number - 1])
            if conv.padding == "valid":  # only the same geometry shrinks the map alike
                shortcut = [conv]
            elif changes_shape or np.any(np.not_equal(conv.strides, 1)):
                shortcut = [Conv(filters, 1, strides=conv.strides)]
            else:
                shortcut = []
            layer: Layer = replace(conv, filters=filters * self._pieces(function))
            if is_first and is_signal and self.multiscale and filters > 1:
                layer = _beside_differences(conv, self._pieces(function))
            early = pool if self.pool_first and place == count - 1 else []
            yield from self._with_skip(
                [layer, *early, *self._finish(function)], [*shortcut, *early]
            )
        yield from [] if self.pool_first else pool

    def _convolution(self, number: int, place: int, is_signal: bool) -> Conv:
        if place >= self.convs_per_stage:
            return Conv(self.filters[number], 1)
        kernel, strides = self.kernel_size, 1 if place else self.strides
        if number == place == 0:
            # The kernel grows with the stride, so that it skips no position.
            step, factor = self.first_stride, 2 if is_signal and self.multiscale else 1
            least = 1 if step == 1 else 2 * step if is_signal else step + 1
            kernel = _each(kernel, lambda size: max(factor * (size - 1) + 1, least), is_signal)
            strides = _each(strides, lambda stride: stride * step, is_signal)
        geometry: dict[str, Any] = {"dilation": self.dilation, "padding": self.padding}
        return Conv(self.filters[number], kernel, strides=strides, **geometry)

    def _pieces(self, function: str) -> int:
        return self.maxout_pieces if function == "maxout" else 1

    def _finish(self, function: str) -> list[Layer]:
        return [*[BatchNorm()] * self.batch_norm, Activation(function)]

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


def _beside_differences(conv: Conv, pieces: int) -> Layer:
    """A smooth signal's level would drown its slopes in every filter, so half see only those."""
    half = conv.filters // 2
    plain, sloped = (replace(conv, filters=x * pieces) for x in (conv.filters - half, half))
    return Concatenate([[plain], [Differences(), sloped]])


def _each(extent: Extent, change: Callable[[int], int], is_signal: bool) -> Extent:
    """A signal's height, if it is spelt out, stays as it is."""
    if isinstance(extent, int):
        return change(extent)
    return (*extent[:-1], change(extent[-1])) if is_signal else tuple(map(change, extent))
