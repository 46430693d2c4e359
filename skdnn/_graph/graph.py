"""The graph: the one description of a network, which everything else reads."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from math import prod
from typing import Any, TypeVar

from skdnn._graph import limits
from skdnn._graph.nodes import (
    Activation,
    Affine,
    Augmentation,
    BatchNorm,
    Convolution,
    Dropout,
    Flatten,
    Front,
    Junction,
    Maxout,
    Node,
    ShapeError,
)
from skdnn._graph.shapes import Shape
from skdnn._rules import brief

INPUT, OUTPUT = "input", "output"

Kind = TypeVar("Kind", bound=Node)
Block = tuple[Node, ...]  # a node, with the batch normalisation and the activation that follow it


@dataclass(frozen=True)
class Graph:
    """Each node comes after those that it reads, and the last is the dense output layer."""

    input: Shape
    nodes: tuple[Node, ...]

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [node for node in self.nodes if isinstance(node, kind)]

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return {INPUT: self.input} | {node.name: node.output for node in self.nodes}

    @cached_property
    def readers(self) -> dict[str, list[Node]]:
        return find_readers(self.nodes)

    def chain_from(self, node: Node) -> Iterator[Node]:
        """The nodes that follow it, until the path forks."""
        while len(readers := self.readers.get(node.name, [])) == 1:
            (node,) = readers
            yield node

    @cached_property
    def blocks(self) -> dict[str, Block]:
        """What users know as layers, by the names of their first nodes."""
        blocks: dict[str, Block] = {}
        absorbed: set[str] = set()
        for node in self.nodes:
            if node.name in absorbed or is_idle(node):
                continue
            block = [node]
            for follower in self.chain_from(node) if isinstance(node, _BLOCK_HEADS) else ():
                if not isinstance(follower, BatchNorm | Activation | Maxout):
                    break
                block.append(follower)
                absorbed.add(follower.name)
            blocks[node.name] = tuple(block)
        return blocks

    def end_of_layer(self, name: str | None, parameter: str) -> str:
        """The last node of the named block. None asks for what feeds the output layer."""
        if name is None:
            return self.nodes[-1].inputs[0]
        if not isinstance(name, str) or name not in self.blocks:
            raise ValueError(
                f"The {parameter!r} parameter must be None or the name of a layer: one of "
                f"{brief(list(self.blocks))}, which summary() lists; got {brief(name)}."
            )
        return self.blocks[name][-1].name

    def up_to(self, name: str) -> list[Node]:
        """The named node and all that it depends on, in order."""
        wanted, found = {name}, []
        for node in reversed(self.nodes):
            if node.name in wanted:
                wanted.update(node.inputs)
                found.append(node)
        return found[::-1]

    def with_noise(self, rates: Sequence[float] | None, moves: Mapping[str, Any]) -> "Graph":
        """With other fields for its augmentation and, if given, another rate for each dropout."""
        changed: list[Node] = [replace(node, **moves) for node in self.of_kind(Augmentation)]
        if rates is not None:
            pairs = zip(self.of_kind(Dropout), rates, strict=True)
            changed += [replace(node, rate=rate) for node, rate in pairs]
        return self._with_nodes(changed)

    def without_noise(self) -> "Graph":
        """One that trains as it predicts, but for its batch statistics, and on one view."""
        views = [x.without_noise() for x in self.of_kind(Augmentation)]
        return self._with_nodes(
            [replace(x, averages_flips=False) for x in views]
            + [replace(x, rate=0.0) for x in self.of_kind(Dropout)]
            + [replace(x, slope_bounds=None) for x in self.of_kind(Activation)]
        )

    @property
    def averages_flips(self) -> bool:
        return any(node.averages_flips for node in self.of_kind(Augmentation))

    @property
    def takes_any_length(self) -> bool:
        """Whether it reads signals, and no weights are tied to a position."""
        resizes = any(node.size for node in self.of_kind(Augmentation))
        return len(self.input.sides) == 1 and not (resizes or self.of_kind(Flatten))

    def for_input(self, sample: Shape) -> "Graph":
        """The same nodes on samples of another shape."""
        builder = GraphBuilder(sample)
        for node in self.nodes:
            builder.add_like(node, *node.inputs)
        return builder.graph()

    def first_layers(self, count: int) -> frozenset[str]:
        """The nodes that come before the dense or convolution layer of this number."""
        return frozenset(
            x.name for x in self.nodes[: self.nodes.index(self.of_kind(Affine)[count])]
        )

    def _with_nodes(self, nodes: Iterable[Node]) -> "Graph":
        by_name = {node.name: node for node in nodes}
        return Graph(self.input, tuple(by_name.get(node.name, node) for node in self.nodes))


_BLOCK_HEADS = Affine, Junction, BatchNorm


def find_readers(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """A node that reads another twice is listed twice."""
    readers: dict[str, list[Node]] = {}
    for node in nodes:
        for name in node.inputs:
            readers.setdefault(name, []).append(node)
    return readers


def is_idle(node: Node) -> bool:
    """Whether it passes its input on as it is, even in training."""
    match node:
        case Activation(function="identity") | Dropout(rate=0):
            return True
        case Augmentation(max_shift=0, flips=False, max_degrees=0, max_zoom=0):
            return node.output == node.input
    return False


def check_sample_size(shape: Shape) -> None:
    if shape.size > limits.MAX_SAMPLE_VALUES:
        raise ValueError(f"X {_too_large(shape)}")


def check_total_weights(graph: Graph, n_networks: int) -> None:
    total = n_networks * sum(prod(array.shape) for node in graph.nodes for array in node.arrays)
    if total > limits.MAX_PARAMETERS:
        raise ValueError(
            f"n_networks={n_networks} makes {total:,} weights; the limit is "
            f"{limits.MAX_PARAMETERS:,}."
        )


def _too_large(shape: Shape) -> str:
    return (
        f"has {shape} = {shape.size:,} values for one sample; the limit is "
        f"{limits.MAX_SAMPLE_VALUES:,}."
    )


class GraphBuilder:
    """Takes a graph's nodes in order, and refuses one that cannot exist or passes a limit."""

    def __init__(self, sample: Shape) -> None:
        check_sample_size(sample)
        self.nodes: list[Node] = []
        self.shapes = {INPUT: sample}
        self.counts: Counter[type[Node]] = Counter()
        self.n_weights = 0

    def add(self, kind: type[Node], /, *inputs: str, name: str = "", **fields: Any) -> str:
        """Return the node's name. That of a dense or convolution node has its place in `coefs_`."""
        family = Affine if issubclass(kind, Affine) else kind
        name = name or f"{kind.kind()}_{self.counts[family]}"
        self.counts[family] += 1
        shapes = tuple(self.shapes[source] for source in inputs)
        node = kind(name=name, inputs=inputs, input_shapes=shapes, **fields)
        self._check_place(node)
        node.check()
        self._check_limits(node)
        self.nodes.append(node)
        self.shapes[name] = node.output
        return name

    def add_like(self, node: Node, *inputs: str, **changes: Any) -> str:
        own = {x.name: getattr(node, x.name) for x in fields(node) if x.metadata}
        del own["inputs"]
        return self.add(type(node), *inputs, **own | changes)

    def graph(self) -> Graph:
        return Graph(self.shapes[INPUT], tuple(self.nodes))

    def _check_place(self, node: Node) -> None:
        if node.name in self.shapes:
            raise ShapeError("has the name of another layer.")
        if len(node.inputs) > 1 and not isinstance(node, Junction):
            raise ShapeError("takes only one input.")
        if isinstance(node, Front) and node.inputs != (INPUT,):
            raise ShapeError("must come first.")

    def _check_limits(self, node: Node) -> None:
        self.n_weights += sum(prod(array.shape) for array in node.arrays)
        if self.n_weights > limits.MAX_PARAMETERS:
            raise ShapeError(
                f"has weights of shape {node.arrays[0].shape}, which take the network to "
                f"{self.n_weights:,} weights; the limit is {limits.MAX_PARAMETERS:,}. Reduce "
                f"hidden_layer_sizes, filters or kernel_size."
            )
        if node.largest_shape.size > limits.MAX_SAMPLE_VALUES:
            note = " That counts the padding for its kernel_size and dilation."
            raise ShapeError(_too_large(node.largest_shape) + note * isinstance(node, Convolution))
        for count, limit, things in (
            (self.counts[Affine], limits.MAX_LAYERS, "dense and convolution layers"),
            (len(self.nodes) + 1, limits.MAX_NODES, "layers of all kinds"),
        ):
            if count > limit:
                raise ShapeError(
                    f"takes the network to {count:,} {things}; the limit is {limit:,}."
                )
