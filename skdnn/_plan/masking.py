"""The pass that lets signals of unequal lengths share a batch, each as if it were alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import GlobalPooling, Node, Sliding
from skdnn._plan.rewriting import LOWEST_FLOAT, is_max_pooling


@dataclass(frozen=True, kw_only=True)
class Mask(Node):
    ends: np.ndarray = field(compare=False)  # where a signal of each length ends here
    value: float = 0.0
    keeps_mean: bool = False


def add_masks(nodes: list[Node], length: int) -> list[Node]:
    """Whatever looks along a signal must find, past its end, what its own padding would hold."""
    ends = {INPUT: np.arange(length + 1, dtype=np.intp)}
    result: list[Node] = []
    for node in nodes:
        before = ends[node.name] = ends[node.inputs[0]]
        if not isinstance(node, Sliding | GlobalPooling):
            result.append(node)
            continue
        mask = Mask(
            name=f"{node.name}/mask",
            inputs=node.inputs,
            input_shapes=node.input_shapes,
            ends=before,
            value=LOWEST_FLOAT if is_max_pooling(node) else 0.0,
            keeps_mean=isinstance(node, GlobalPooling) and not is_max_pooling(node),
        )
        result += [mask, replace(node, inputs=(mask.name,))]
        if isinstance(node, GlobalPooling):
            continue
        after = (before + sum(node.padding[1]) - node.reach[1] - 1) // node.strides[1] + 1
        after = ends[node.name] = np.maximum(after, 1)
        if is_max_pooling(node):  # the lowest float must go no farther
            raw = result[-1] = replace(result[-1], name=f"{node.name}/raw")
            shapes = (node.output,)
            result.append(Mask(name=node.name, inputs=(raw.name,), input_shapes=shapes, ends=after))
    return result
