"""Turns a blueprint into layers, and refuses a network that cannot exist."""

from math import prod

from skdnn._network import limits
from skdnn._network.blueprint import Blueprint, Extent
from skdnn._network.layers import (
    Activation,
    Affine,
    Augmentation,
    BatchNorm,
    Convolution,
    Dense,
    Dropout,
    Embedding,
    Flatten,
    Layer,
    Maxout,
    Pair,
    Pooling,
    Shape,
)

INITIAL_PRELU_SLOPE = 0.25


def build_layers(blueprint: Blueprint) -> tuple[Layer, ...]:
    """The last layer is the dense output layer."""
    hidden_sizes = blueprint.hidden_layer_sizes if blueprint.head == "fc" else ()
    per_stage = blueprint.convs_per_stage + blueprint.mlpconv_layers
    depth = len(blueprint.filters) * per_stage + len(hidden_sizes) + 1
    if depth > limits.MAX_LAYERS:
        raise ValueError(f"The network has {depth:,} layers; the limit is {limits.MAX_LAYERS:,}.")

    stack = _Stack(blueprint)
    if blueprint.filters:
        stack.add_stages()
    elif blueprint.embedded_columns:
        stack.add_embedding()
    for size in hidden_sizes:
        stack.add_hidden(Dense(stack.shape, size * stack.pieces, not blueprint.batch_norm))
        stack.add_dropout()
    stack.add(Dense(stack.shape, blueprint.n_outputs, trains_bias=True))
    return tuple(stack.layers)


def _same_padding(length: int, kernel: int, stride: int, dilation: int) -> Pair:
    """Keras's rule: ceil(length / stride) outputs, with any odd zero at the end."""
    total = max(0, (length - 1) // stride * stride + (kernel - 1) * dilation + 1 - length)
    return total // 2, total - total // 2


def check_sample_size(sample_shape: tuple[int, ...]) -> None:
    _check_size(Shape(*(1, 1, *sample_shape)[-3:]), "X")


def _check_size(shape: Shape, what: str) -> None:
    if shape.size > limits.MAX_SAMPLE_VALUES:
        raise ValueError(
            f"{what} has {shape} = {shape.size:,} values for one sample; the limit is "
            f"{limits.MAX_SAMPLE_VALUES:,}."
        )


class _Stack:
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self.layers: list[Layer] = []
        self.shape = Shape(*(1, 1, *blueprint.sample_shape)[-3:])
        self.is_signal = len(blueprint.sample_shape) == 2
        self.pieces = blueprint.maxout_pieces if blueprint.activation == "maxout" else 1
        self.n_affine = self.n_parameters = 0
        check_sample_size(blueprint.sample_shape)

    def add(self, layer: Layer) -> None:
        self.n_affine += isinstance(layer, Affine)
        name = f"Layer {self.n_affine} ({type(layer).__name__.lower()})"
        self.n_parameters += sum(prod(array.shape) for array in layer.arrays)
        if self.n_parameters > limits.MAX_PARAMETERS:
            raise ValueError(
                f"{name}, with weights of shape {layer.arrays[0].shape}, takes the network to "
                f"{self.n_parameters:,} weights; the limit is {limits.MAX_PARAMETERS:,}. Reduce "
                f"hidden_layer_sizes{', filters or kernel_size' if self.blueprint.filters else ''}."
            )
        if isinstance(layer, Convolution):
            if min(layer.output) < 1:
                raise ValueError(
                    f"{name} has kernel_size={layer.kernel} and dilation={layer.dilation}, which "
                    f"is larger than its {layer.input.height}×{layer.input.width} input. Use "
                    f"padding='same', a smaller kernel or fewer stages in filters."
                )
            padded = layer.padded_input._replace(channels=max(layer.input.channels, layer.units))
            _check_size(padded, f"{name}, padded for its kernel_size and dilation,")
        _check_size(layer.output, name)
        self.layers.append(layer)
        self.shape = layer.output

    def add_hidden(self, layer: Affine) -> None:
        blueprint = self.blueprint
        self.add(layer)
        if blueprint.batch_norm:
            self.add(BatchNorm(self.shape))
        if blueprint.activation == "maxout":
            self.add(Maxout(self.shape, self.pieces))
            return
        slope = {
            "leaky_relu": blueprint.negative_slope,
            "prelu": INITIAL_PRELU_SLOPE,
            "rrelu": sum(blueprint.rrelu_bounds) / 2,
        }.get(blueprint.activation, 0.0)
        bounds = blueprint.rrelu_bounds if blueprint.activation == "rrelu" else None
        self.add(Activation(self.shape, blueprint.activation, slope, bounds))

    def add_dropout(self) -> None:
        if self.blueprint.dropout:
            self.add(Dropout(self.shape, self.blueprint.dropout))

    def add_embedding(self) -> None:
        blueprint, columns = self.blueprint, self.blueprint.embedded_columns
        if not 0 <= min(columns) <= max(columns) < self.shape.channels:
            raise ValueError("An embedded column lies outside X.")
        sizes = blueprint.embedding_frequencies, blueprint.embedding_features
        self.add(Embedding(self.shape, columns, *sizes))

    def add_stages(self) -> None:
        blueprint, one = self.blueprint, (1, 1)
        kernel = self.pair("kernel_size", blueprint.kernel_size)
        strides = self.pair("strides", blueprint.strides)
        dilation = self.pair("dilation", blueprint.dilation)
        if blueprint.random_shift or blueprint.random_flip:
            self.add(Augmentation(self.shape, blueprint.random_shift, blueprint.random_flip))
        for filters in blueprint.filters:
            for number in range(blueprint.convs_per_stage):
                self.add_convolution(filters, kernel, one if number else strides, dilation)
            for _ in range(blueprint.mlpconv_layers):
                self.add_convolution(filters, one, one, one)
            if blueprint.pooling is not None:
                self.add_pooling(blueprint.pooling)
        if blueprint.head == "gap":
            self.add(Pooling(self.shape, "average", (self.shape.height, self.shape.width), one))
        else:
            self.add(Flatten(self.shape))
        self.add_dropout()

    def add_convolution(self, filters: int, kernel: Pair, strides: Pair, dilation: Pair) -> None:
        vertical, horizontal = (
            _same_padding(self.shape[axis], kernel[axis], strides[axis], dilation[axis])
            if self.blueprint.padding == "same"
            else (0, 0)
            for axis in (0, 1)
        )
        geometry = kernel, strides, dilation, (vertical, horizontal), self.is_signal
        units = filters * self.pieces
        self.add_hidden(Convolution(self.shape, units, not self.blueprint.batch_norm, *geometry))

    def add_pooling(self, kind: str) -> None:
        size = self.pair("pool_size", self.blueprint.pool_size)
        strides = self.pair("pool_stride", self.blueprint.pool_stride or self.blueprint.pool_size)
        window = min(size[0], self.shape.height), min(size[1], self.shape.width)
        self.add(Pooling(self.shape, kind, window, strides))

    def pair(self, name: str, extent: Extent) -> Pair:
        lengths = (extent,) if isinstance(extent, int) else extent
        if self.is_signal and len(lengths) == 2 and lengths[0] != 1:
            raise ValueError(
                f"{name}={extent} gives a height and a width, but the samples are read as signals. "
                f"Give one number, or say that they are images with input_shape or conv_dims=2."
            )
        return 1 if self.is_signal else lengths[0], lengths[-1]
