"""How much a table's network leans on each column."""

import numpy as np

from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import Concatenation, Dense, Embedding, Maxout
from skdnn._plan.model import Model


def weight_shares(model: Model, columns: np.ndarray, n_columns: int) -> np.ndarray:
    """Each column's share of the norms of the weights that first read it or its derived values.

    `columns` has the user's column for each one that the model reads.
    """
    # For each node's channels, the column that they come from; past a dense layer, `n_columns`.
    owners = {INPUT: np.append(columns, columns[model.scaling.indicated])}
    squares = np.zeros(n_columns + 1)
    arrays = [network.arrays_by_node() for network in model.networks()]
    for node in model.graph.nodes:
        sources = [owners[name] for name in node.inputs]
        match node:
            case Dense():
                for own in arrays:
                    weights = own[node.name][0]
                    norms = np.einsum("ij,ij->i", weights, weights, dtype=float)
                    if node.inputs == ("input_gains",):
                        norms *= own["input_gains"][0] ** 2
                    squares += np.bincount(sources[0], norms, n_columns + 1)
                owners[node.name] = np.full(node.units, n_columns)
            case Embedding(feature_columns=embedded):
                owners[node.name] = np.append(sources[0], sources[0][list(embedded)])
            case Concatenation():
                owners[node.name] = np.concatenate(sources)
            case Maxout(pieces=pieces):
                owners[node.name] = sources[0][::pieces]
            case _:
                owners[node.name] = np.min(sources, axis=0)
    norms = np.sqrt(squares[:-1])
    return norms / (norms.sum() or 1)
