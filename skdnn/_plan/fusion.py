"""Finds the ReLUs that the node before can apply at no cost."""

from typing import NamedTuple

from skdnn._graph.graph import find_readers
from skdnn._graph.nodes import Activation, BatchNorm, Dense, Dropout, Node
from skdnn._plan.rewriting import is_max_pooling, without


class Fusion(NamedTuple):
    nodes: list[Node]  # without those ReLUs
    rectifying: set[str]  # the nodes that end in one
    gating: set[str]  # the dense nodes that apply its derivative to their input's gradient


def fuse_rectifiers(nodes: list[Node]) -> Fusion:
    followers = {name: x[0] for name, x in find_readers(nodes).items() if len(x) == 1}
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
    return Fusion(without(nodes, absorbed), rectifying, gating)
