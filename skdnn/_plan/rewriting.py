"""Passes that turn a graph's nodes into those that the engine runs. The last gives the output."""

from dataclasses import dataclass, replace

from skdnn._graph.activations import ACTIVATIONS
from skdnn._graph.graph import INPUT, OUTPUT, Graph, find_readers, is_idle
from skdnn._graph.nodes import (
    Activation,
    Augmentation,
    Concatenation,
    Convolution,
    Dense,
    Differences,
    Dropout,
    Flatten,
    Junction,
    Node,
    Sliding,
)
from skdnn._graph.shapes import NO_MARGINS, Margins, Shape

LOWEST_FLOAT = -3.4e38


@dataclass(frozen=True, kw_only=True)
class Border(Node):
    margins: Margins = NO_MARGINS
    value: float = 0.0

    @property
    def output(self) -> Shape:
        return self.input.padded(self.margins)


@dataclass(frozen=True, kw_only=True)
class Fork(Node):
    copies: bool


@dataclass(frozen=True, kw_only=True)
class Mean(Junction):
    pass


@dataclass(frozen=True, kw_only=True)
class Mirror(Augmentation):
    """It always flips."""


def in_network(number: int, name: str) -> str:
    """A node's name among those of several networks."""
    return name if name == INPUT else f"{number}/{name}"


def join_networks(graph: Graph, target: str, n_networks: int, training: bool) -> list[Node]:
    """Each network as far as `target`. Outputs are then averaged, and other vectors joined.

    Where the mirror image is predicted too, network i + `n_networks` is network i on that.
    """
    mirrors = graph.averages_flips and target == OUTPUT and not training
    count = n_networks * (1 + mirrors)
    nodes: list[Node] = []
    for i in range(count):
        for node in graph.up_to(target):
            if isinstance(node, Augmentation) and not training:
                node = node.without_noise()
                node = Mirror(**vars(replace(node, flips=True))) if i >= n_networks else node
            inputs = tuple(in_network(i, name) for name in node.inputs)
            nodes.append(replace(node, name=in_network(i, node.name), inputs=inputs))
    if count == 1:
        return nodes
    ends, shape = [in_network(i, target) for i in range(count)], graph.shapes[target]
    if shape.sides:
        nodes += [Flatten(name=f"{x}/flat", inputs=(x,), input_shapes=(shape,)) for x in ends]
        ends, shape = [node.name for node in nodes[-count:]], Shape((), shape.size)
    kind = Mean if target == OUTPUT else Concatenation
    return [*nodes, kind(name="all", inputs=tuple(ends), input_shapes=(shape,) * count)]


def without(nodes: list[Node], names: set[str]) -> list[Node]:
    """Whatever read one of the named nodes now reads that node's input."""
    sources: dict[str, str] = {}
    kept = []
    for node in nodes:
        inputs = tuple(sources.get(name, name) for name in node.inputs)
        if node.name in names:
            (sources[node.name],) = inputs
        else:
            kept.append(node if inputs == node.inputs else replace(node, inputs=inputs))
    return kept


def drop_idle_nodes(nodes: list[Node], training: bool) -> list[Node]:
    noise = () if training else Dropout
    return without(nodes, {x.name for x in nodes if is_idle(x) or isinstance(x, noise)})


def read_sparse_entries(nodes: list[Node]) -> list[Node]:
    """A dense node with no inputs reads X itself."""
    return [
        replace(node, inputs=()) if isinstance(node, Dense) and node.inputs == (INPUT,) else node
        for node in nodes
    ]


def is_max_pooling(node: Node) -> bool:
    return getattr(node, "reduction", None) == "max"


def pool_before_activating(nodes: list[Node]) -> list[Node]:
    """A function that never falls can follow max pooling, which leaves it fewer values."""
    nodes, readers = list(nodes), find_readers(nodes)
    for index in range(len(nodes) - 1):
        first, second = nodes[index : index + 2]
        if (
            isinstance(first, Activation)
            and ACTIVATIONS[first.function].never_falls
            and first.negative_slope >= 0
            and is_max_pooling(second)
            and readers[first.name] == [second]
        ):
            nodes[index] = replace(second, name=first.name, inputs=first.inputs)
            nodes[index + 1] = replace(
                first, name=second.name, inputs=(first.name,), input_shapes=(second.output,)
            )
    return nodes


def add_borders(nodes: list[Node], sample: Shape) -> list[Node]:
    """Pooling has no padding of its own, and a convolution's ends at its reach.

    A map is read with its few channels unpadded. A border of no width pads them for other nodes.
    """
    unpadded = {INPUT, *(x.name for x in nodes if isinstance(x, Augmentation))}
    result: list[Node] = []
    for node in nodes:
        margins, value = NO_MARGINS, LOWEST_FLOAT if is_max_pooling(node) else 0.0
        if isinstance(node, Sliding) and _overhangs(node):
            margins = node.padding
            node = replace(node, padding=NO_MARGINS)
        if isinstance(node, Differences) and node.inputs[0] in unpadded:
            unpadded.add(node.name)
        takes_any_stride = not sample.sides or isinstance(node, _TAKE_ANY_STRIDE)
        inputs, shapes = list(node.inputs), list(node.input_shapes)
        for index, name in enumerate(node.inputs):
            if margins != NO_MARGINS or (name in unpadded and not takes_any_stride):
                border = Border(
                    name=f"{node.name}/border_{index}",
                    inputs=(name,),
                    input_shapes=(shapes[index],),
                    margins=margins,
                    value=value,
                )
                inputs[index], shapes[index] = border.name, border.output
                result.append(border)
        if tuple(inputs) != node.inputs:
            node = replace(node, inputs=tuple(inputs), input_shapes=tuple(shapes))
        result.append(node)
    return result


_TAKE_ANY_STRIDE = Augmentation, Convolution, Concatenation, Differences, Flatten


def _overhangs(node: Sliding) -> bool:
    most = node.reach if isinstance(node, Convolution) else (0, 0)
    return any(max(node.padding[axis]) > most[axis] for axis in (0, 1))


def add_forks(nodes: list[Node], training: bool) -> list[Node]:
    """Give each reader of a tensor but the last a tensor of its own, unless it can do without."""
    readers = find_readers(nodes)
    result: list[Node] = []
    for node in nodes:
        inputs = list(node.inputs)
        for index, name in enumerate(node.inputs):
            later = readers[name] = readers[name][1:]
            copies = any(map(_works_in_place, [node, *later[-1:]]))
            if later and (training or copies):
                inputs[index] = f"{node.name}/fork_{index}"
                shapes = (node.input_shapes[index],)
                result.append(
                    Fork(name=inputs[index], inputs=(name,), input_shapes=shapes, copies=copies)
                )
        result.append(node if tuple(inputs) == node.inputs else replace(node, inputs=(*inputs,)))
    return result


def _works_in_place(node: Node) -> bool:
    return isinstance(node, Activation | Dropout) and not node.arrays
