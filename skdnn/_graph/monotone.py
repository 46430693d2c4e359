"""The signs of weights that make a network monotonic in some of its inputs.

Each unit has a sign too: it rises as those inputs go their ways, falls, or is blind to them. With
rising units alone a ReLU network would be convex, and falling ones let it bend the other way
(Sartor et al. 2025). What a blind unit passes on is free, so the other inputs lose nothing.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from skdnn._graph.graph import INPUT, OUTPUT, Graph
from skdnn._graph.nodes import Activation, BatchNorm, Dense, Gains, Maxout, PiecewiseEmbedding

# Every hidden layer's units take these in turn, so a skip connection adds like to like. Saved
# models carry on training under them, so they may not change.
UNIT_SIGNS = np.array([1, -1, 0], np.int8)

Arrays = Mapping[str, Sequence[np.ndarray]]  # by node


def bound_weights(graph: Graph, input_signs: np.ndarray, low: Arrays, high: Arrays) -> None:
    """Put zero in `low` where a weight may not be negative, and in `high` where not positive.

    The graph is a stack of dense layers, whose activations never fall.
    """
    signs = {INPUT: input_signs}
    for node in graph.nodes:
        given = own = signs[node.inputs[0]]
        match node:
            case Dense():
                own = _unit_signs(graph, node)
                is_bound, agreement = given[:, None] != 0, np.outer(given, own)
                low[node.name][0][is_bound & (agreement >= 0)] = 0
                high[node.name][0][is_bound & (agreement <= 0)] = 0
            case PiecewiseEmbedding():
                features = given[list(node.feature_columns)]
                low[node.name][0][:, features != 0] = 0
                own = np.append(given, features)
            case Gains() | BatchNorm() | Activation(function="prelu"):  # a factor for each channel
                low[node.name][0][given != 0] = 0
            case Maxout():
                own = given[:: node.pieces]
        signs[node.name] = own


def _unit_signs(graph: Graph, node: Dense) -> np.ndarray:
    if node.name == OUTPUT:
        return np.ones(node.units, np.int8)
    end = graph.blocks[node.name][-1]
    pieces = end.pieces if isinstance(end, Maxout) else 1
    return np.resize(UNIT_SIGNS.repeat(pieces), node.units)
