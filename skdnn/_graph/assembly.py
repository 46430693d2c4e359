"""Turns an architecture into a graph, and says where one that cannot exist goes wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import Any

from skdnn import layers
from skdnn._graph import limits, nodes
from skdnn._graph.activations import ACTIVATION
from skdnn._graph.architecture import Architecture, Extent, Flatten
from skdnn._graph.graph import INPUT, OUTPUT, Graph, GraphBuilder
from skdnn._graph.nodes import ShapeError
from skdnn._graph.shapes import Margins, Pair, Shape
from skdnn._rules import RATE, brief, check_fields

INITIAL_PRELU_SLOPE = 0.25

# The kind of a table's embedding, and its fields.
EmbeddingChoice = tuple[type[nodes.Embedding], Mapping[str, Any]]


def build_graph(
    architecture: Architecture,
    sample: Shape,
    n_outputs: int,
    embedding: EmbeddingChoice | None = None,
) -> Graph:
    assembly = _Assembly(architecture, sample)
    builder, x = assembly.builder, INPUT
    try:
        if sample.sides:
            x = assembly.add_augmentation(sample)
        elif embedding:
            x = builder.add(embedding[0], x, name="embedding", **embedding[1])
        if architecture.input_gains:
            x = builder.add(nodes.Gains, x, name="input_gains")
        x = assembly.add_path(
            architecture.hidden_layers(len(sample.sides) == 1), x, "layers", depth=0
        )
        assembly.place = "The output layer"
        builder.add(nodes.Dense, assembly.flat(x), name=OUTPUT, units=n_outputs, trains_bias=True)
    except ShapeError as error:
        raise ValueError(f"{assembly.place} {error}") from None
    return builder.graph()


def head_of(graph: Graph) -> str:
    """The value of `head` that says how it turns its maps into a vector."""
    return "gap" if graph.input.sides and not graph.of_kind(nodes.Flatten) else "fc"


def nodes_under_head(body: Graph, head: str) -> list[nodes.Node]:
    """All but its output layer, or only as far as its last maps if it has the other head."""
    if head == head_of(body):
        return list(body.nodes[:-1])
    return body.up_to([node for node in body.nodes if node.output.sides][-1].name)


def build_on_body(architecture: Architecture, body: Graph, sample: Shape, n_outputs: int) -> Graph:
    """Another graph's nodes, without its noise, under a new head."""
    kept = nodes_under_head(body, architecture.head)
    dropout = layers.Dropout(RATE.check("dropout", architecture.dropout))
    head: list[layers.Layer] = [dropout]
    if kept and kept[-1].output.sides:
        head.insert(0, layers.GlobalPool() if architecture.head == "gap" else Flatten())
    for size in architecture.dense_sizes:
        head += [layers.Dense(size), layers.Activation(architecture.last_activation), dropout]
    assembly = _Assembly(replace(architecture, layers=tuple(head)), sample)
    builder, names = assembly.builder, {INPUT: INPUT}
    try:
        for node in kept:
            inputs = [names[name] for name in node.inputs]
            if isinstance(node, nodes.Augmentation):
                names[node.name] = assembly.add_augmentation(sample)
            elif isinstance(node, nodes.Dropout):
                names[node.name] = inputs[0]
            else:
                assembly.place = f"The pretrained layer {node.name}"
                names[node.name] = builder.add_like(node, *inputs)
                if builder.nodes[-1].arrays != node.arrays:
                    raise ShapeError(
                        f"takes {node.input} values, but samples of shape {sample} give it "
                        f"{builder.nodes[-1].input}. Resize them, with image_size for images."
                    )
        x = assembly.add_path(head, names[kept[-1].name if kept else INPUT], "head", depth=0)
        assembly.place = "The output layer"
        builder.add(nodes.Dense, x, name=OUTPUT, units=n_outputs, trains_bias=True)
    except ShapeError as error:
        raise ValueError(f"{assembly.place} {error}") from None
    return builder.graph()


class _Assembly:
    def __init__(self, architecture: Architecture, sample: Shape) -> None:
        self.architecture, self.builder = architecture, GraphBuilder(sample)
        self.place = "The embedding"  # what an error's message starts with
        self.n_seen = 0

    def add_augmentation(self, sample: Shape) -> str:
        architecture, size = self.architecture, self.architecture.image_size
        self.place = "The reader"
        return self.builder.add(
            nodes.Augmentation,
            INPUT,
            size=size and _pair(sample, "image_size", size),
            averages_flips=architecture.average_flips,
            **architecture.moves,
        )

    def add_path(self, path: Sequence[Any], x: str, position: str, depth: int) -> str:
        """Add layers one after another, from the node `x`. Return the last node's name."""
        if depth > limits.MAX_NESTING:
            raise ShapeError(f"is nested too deeply; the limit is {limits.MAX_NESTING} levels.")
        # One specification may be in a list many times over. An empty branch passes its input on.
        self.n_seen += max(1, len(path))
        if self.n_seen > limits.MAX_NODES:
            self.place = position
            raise ShapeError(f"is past the limit of {limits.MAX_NODES:,} layers of all kinds.")
        for index, layer in enumerate(path):
            x = self.add_layer(layer, x, path[index + 1 :], f"{position}[{index}]", depth)
        return x

    def add_layer(self, layer: Any, x: str, rest: Sequence[Any], position: str, depth: int) -> str:
        """`rest` is what follows the layer in its path."""
        values = self.check(layer, position)
        add, architecture = self.builder.add, self.architecture
        match layer:
            case layers.Dense():
                return add(nodes.Dense, self.flat(x), **self.affine(values["units"], rest))
            case layers.Conv():
                geometry = self.convolution_geometry(self.builder.shapes[x], **values)
                return add(nodes.Convolution, x, **self.affine(values["filters"], rest), **geometry)
            case layers.Activation():
                return self.add_activation(x, self.function_of(layer))
            case layers.Pool():
                if (reduction := values.pop("kind") or architecture.pooling) is None:
                    return x
                geometry = self.pooling_geometry(self.builder.shapes[x], **values)
                return add(nodes.Pooling, x, reduction=reduction, **geometry)
            case layers.GlobalPool():
                return add(nodes.GlobalPooling, x, reduction=values["kind"])
            case layers.Residual():
                paths = {f"{position}.{name}": path for name, path in values.items()}
                return self.add_junction(nodes.Sum, paths, x, depth)
            case layers.Concatenate():
                paths = {f"{position}.branches[{i}]": x for i, x in enumerate(values["branches"])}
                return self.add_junction(nodes.Concatenation, paths, x, depth)
        # Any other specification is a node of the same name and fields.
        return add(getattr(nodes, type(layer).__name__), x, **values)

    def check(self, layer: Any, position: str) -> dict[str, Any]:
        """The layer's fields as plain values. From now on, errors name its position."""
        kind = type(layer)
        if kind is not Flatten and (kind is layers.Layer or kind.__module__ != layers.__name__):
            raise ValueError(
                f"{position} is {brief(layer)}, which is no layer. The 'layers' parameter must be "
                f"a list of specifications from skdnn.layers, such as Dense(64) or BatchNorm()."
            )
        self.place = f"{position} ({kind.__name__})"
        if self.architecture.layers is None:
            number = self.builder.counts[nodes.Affine] + (kind in (layers.Dense, layers.Conv))
            word = "convolution" if kind is layers.Conv else kind.__name__.lower()
            self.place = f"Layer {number} ({word})"
        try:
            return check_fields(layer, vars(layer))
        except ValueError as error:
            raise ShapeError(f"is not valid. {error}") from None

    def add_junction(
        self, kind: type[nodes.Junction], paths: dict[str, Sequence[Any]], x: str, depth: int
    ) -> str:
        place = self.place
        ends = [self.add_path(path, x, position, depth + 1) for position, path in paths.items()]
        self.place = place
        return self.builder.add(kind, *ends)

    def flat(self, x: str) -> str:
        return self.builder.add(nodes.Flatten, x) if self.builder.shapes[x].sides else x

    def affine(self, units: int, rest: Sequence[Any]) -> dict[str, Any]:
        """Maxout's sizes count its units, and batch normalisation has a bias of its own."""
        later = dropwhile(lambda x: isinstance(x, layers.BatchNorm | layers.Dropout), rest)
        first = next(later, None)
        is_maxout = isinstance(first, layers.Activation) and self.function_of(first) == "maxout"
        if is_maxout and self.architecture.layers is not None:  # the builder has widened its own
            units *= self.architecture.maxout_pieces
        return {"units": units, "trains_bias": not (rest and type(rest[0]) is layers.BatchNorm)}

    def function_of(self, layer: layers.Activation) -> Any:
        return self.architecture.activation if layer.name is None else layer.name

    def add_activation(self, x: str, function: Any) -> str:
        architecture = self.architecture
        if not ACTIVATION.accepts(function):
            raise ShapeError(f"needs one activation: {ACTIVATION.description}; got {function!r}.")
        if function == "maxout":
            return self.builder.add(nodes.Maxout, x, pieces=architecture.maxout_pieces)
        slopes = {
            "leaky_relu": architecture.negative_slope,
            "prelu": INITIAL_PRELU_SLOPE,
            "rrelu": sum(architecture.rrelu_bounds) / 2,
        }
        return self.builder.add(
            nodes.Activation,
            x,
            function=ACTIVATION.plain(function),
            negative_slope=slopes.get(function, 0.0),
            slope_bounds=architecture.rrelu_bounds if function == "rrelu" else None,
        )

    def convolution_geometry(self, shape: Shape, padding: Any, **values: Any) -> dict[str, Any]:
        window, strides, dilation = (
            _pair(shape, name, values[name]) for name in ("kernel_size", "strides", "dilation")
        )
        reach = [(window[axis] - 1) * dilation[axis] for axis in (0, 1)]
        if padding == "same":
            margins = tuple(map(_same_padding, shape.plane, reach, strides))
        elif padding == "causal":
            if len(shape.sides) == 2:
                raise ShapeError(f"has padding='causal', which is for signals, on a {shape} image.")
            margins = (0, 0), (reach[1], 0)
        else:
            margins = _margins(shape, 0 if padding == "valid" else padding)
        return {"window": window, "strides": strides, "dilation": dilation, "padding": margins}

    def pooling_geometry(
        self, shape: Shape, size: Extent, strides: Extent | None, padding: Extent
    ) -> dict[str, Any]:
        names = ("size", "strides") if self.architecture.layers else ("pool_size", "pool_stride")
        margins = _margins(shape, padding)
        return {
            "window": tuple(map(min, _pair(shape, names[0], size), shape.padded(margins).plane)),
            "strides": _pair(shape, names[1], strides or size),
            "padding": margins,
        }


def _same_padding(length: int, reach: int, stride: int) -> Pair:
    """Keras's rule: ceil(length / stride) outputs, with any odd zero at the end."""
    total = max(0, (length - 1) // stride * stride + reach + 1 - length)
    return total // 2, total - total // 2


def _margins(shape: Shape, zeros: Extent) -> Margins:
    vertical, horizontal = _pair(shape, "padding", zeros, absent=0)
    return (vertical, vertical), (horizontal, horizontal)


def _pair(shape: Shape, name: str, extent: Extent, absent: int = 1) -> Pair:
    """`absent` is the value for the height that a signal lacks."""
    lengths = (extent,) if isinstance(extent, int) else extent
    if len(shape.sides) != 1:
        return lengths[0], lengths[-1]
    if len(lengths) == 2 and lengths[0] != absent:
        raise ShapeError(
            f"cannot take its input: {name}={extent} gives a height and a width, but the samples "
            f"are read as signals. Give one number, or say that they are images with input_shape "
            f"or conv_dims=2."
        )
    return absent, lengths[-1]
