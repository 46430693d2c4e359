"""Finds the ReLUs and batch normalisations that the node before can apply at no cost."""

from typing import NamedTuple

from skdnn._graph.graph import find_readers
from skdnn._graph.nodes import Activation, BatchNorm, Convolution, Dense, Dropout, Node
from skdnn._plan.rewriting import is_max_pooling, without


class Fusion(NamedTuple):
    nodes: list[Node]  # without those
    rectifying: set[str]  # the nodes that end in one
    gating: set[str]  # the dense nodes that apply its derivative to their input's gradient
    folding: dict[str, BatchNorm]  # the convolutions that take one into their weights


def fuse(nodes: list[Node], training: bool) -> Fusion:
    followers = _only_readers(nodes)
    folding = {
        node.name: norm
        for node in ([] if training else nodes)
        if isinstance(node, Convolution) and isinstance(norm := followers.get(node.name), BatchNorm)
    }
    nodes = without(nodes, {norm.name for norm in folding.values()})
    followers = _only_readers(nodes)
    absorbed, rectifying, gating = set(), set(), set()
    for node in nodes:
        relu = followers.get(node.name)
        if not (isinstance(relu, Activation) and relu.function == "relu"):
            continue
        later = followers.get(relu.name)
        while isinstance(later, Dropout):
            later = followers.get(later.name)
        if isinstance(node, Dense) and node.inputs and isinstance(later, Dense):
            gating.add(later.name)
        elif not (is_max_pooling(node) or isinstance(node, BatchNorm)):
            continue
        absorbed.add(relu.name)
        rectifying.add(node.name)
    return Fusion(without(nodes, absorbed), rectifying, gating, folding)


def _only_readers(nodes: list[Node]) -> dict[str, Node]:
    return {name: x[0] for name, x in find_readers(nodes).items() if len(x) == 1}
