"""The pass that lets signals of unequal lengths share a batch, each as if it were alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import GlobalPooling, Node, Sliding
from skdnn._plan.rewriting import LOWEST_FLOAT, Border, is_max_pooling


@dataclass(frozen=True, kw_only=True)
class Mask(Node):
    ends: np.ndarray = field(compare=False)  # where a signal of each length ends here
    value: float = 0.0
    keeps_mean: bool = False


def find_ends(nodes: Iterable[Node], length: int) -> dict[str, np.ndarray]:
    """For each node, where a signal of each length up to this one ends in its output."""
    ends = {INPUT: np.arange(length + 1, dtype=np.intp)}
    for node in nodes:
        end = ends[node.inputs[0]]
        if isinstance(node, Sliding):
            end = (end + sum(node.padding[1]) - node.reach[1] - 1) // node.strides[1] + 1
        elif isinstance(node, Border):
            end = end + sum(node.margins[1])
        ends[node.name] = np.maximum(end, 1)
    return ends


def add_masks(nodes: list[Node], length: int) -> list[Node]:
    """Whatever looks along a signal must find, past its end, what its own padding would hold."""
    ends = find_ends(nodes, length)
    result: list[Node] = []
    for node in nodes:
        if not isinstance(node, Sliding | GlobalPooling):
            result.append(node)
            continue
        mask = Mask(
            name=f"{node.name}/mask",
            inputs=node.inputs,
            input_shapes=node.input_shapes,
            ends=ends[node.inputs[0]],
            value=LOWEST_FLOAT if is_max_pooling(node) else 0.0,
            keeps_mean=isinstance(node, GlobalPooling) and not is_max_pooling(node),
        )
        result += [mask, replace(node, inputs=(mask.name,))]
        # The lowest float must go no farther.
        if isinstance(node, Sliding) and is_max_pooling(node):
            raw = result[-1] = replace(result[-1], name=f"{node.name}/raw")
            shapes, after = (node.output,), ends[node.name]
            result.append(Mask(name=node.name, inputs=(raw.name,), input_shapes=shapes, ends=after))
    return result
