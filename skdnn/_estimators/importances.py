"""How much a table's network leans on each column."""

import numpy as np

from skdnn._graph.graph import INPUT
from skdnn._graph.nodes import Concatenation, Dense, Embedding, Maxout
from skdnn._plan.model import Model
from skdnn._plan.prediction import predict
from skdnn._targets.values import Values
from skdnn._training.state import Fitted

MOST_MULTIPLY_ADDS = 2 * 10**10
FEWEST_ROWS, MOST_ROWS = 34, 510


def importances(fitted: Fitted) -> np.ndarray:
    """One for each of the user's columns. They add up to one."""
    model, n_columns, columns = fitted.model, fitted.n_features, fitted.reader.owners
    n_rows = MOST_MULTIPLY_ADDS // (n_columns * model.n_networks * model.multiply_adds)
    if fitted.profile is None or n_rows < FEWEST_ROWS:
        effects = _weight_norms(model, columns, n_columns)
    else:
        effects = _effects(fitted, columns, min(n_rows, MOST_ROWS))
    return effects / (effects.sum() or 1)


def _effects(fitted: Fitted, columns: np.ndarray, n_rows: int) -> np.ndarray:
    """How far the outputs move when a column is drawn anew, on rows drawn from the profile."""
    assert fitted.profile is not None
    scaling, rng, profile = fitted.model.scaling, np.random.default_rng(0), fitted.profile.copy()
    profile[-1] += scaling.scale * (profile[-1] == profile[0])  # it may have missed a rare value
    X, redrawn = (
        rng.permuted(np.resize(profile, (n_rows, len(columns))), axis=0) for _ in range(2)
    )
    redrawn[:: len(profile), scaling.indicated] = np.nan

    def outputs(rows: np.ndarray) -> np.ndarray:
        values = predict(fitted.model, rows, np.float64, fitted.params["n_threads"])
        if isinstance(targets := fitted.targets, Values) and targets.trend:
            return values + targets.trend.of(rows) / targets.spread
        return values - values.mean(axis=1, keepdims=True) * (targets.activation == "softmax")

    before = outputs(X)
    changes = (
        outputs(np.where(columns == j, redrawn, X)) - before for j in range(fitted.n_features)
    )
    return np.array([np.sqrt(np.mean(change**2)) for change in changes])


def _weight_norms(model: Model, columns: np.ndarray, n_columns: int) -> np.ndarray:
    """Of the weights that first read each column or its derived values.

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
    return np.sqrt(squares[:-1])
