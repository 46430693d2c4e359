"""Runs a model forward over any number of rows in bounded memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._engine.memory import Capacity
from skdnn._engine.predictor import Link, Predictor
from skdnn._engine.team import Team
from skdnn._graph.graph import OUTPUT
from skdnn._inputs.signals import Padded
from skdnn._plan.lengths import as_one_part, split_by_length
from skdnn._plan.model import Model
from skdnn._plan.network import build_network
from skdnn._plan.threads import team_for

CHUNK_ROWS = 96
CHUNK_VALUES = 2**19  # a thread's activations
TEAM_VALUES = 2**22  # all the threads'
MULTIPLY_ADDS_PER_THREAD = 10**7  # less does not repay starting one
SHARING_ROWS = 4  # of a network whose weights outweigh a row's activations
# Python sees a slab of rows at a time, so that temporary arrays stay small.
SLAB_VALUES = 2**19

_CALLER_ALONE = Team(1)


class NonFiniteError(ArithmeticError):
    """An input or an output was not finite. The caller knows enough to say why."""


def build_predictor(model: Model, n_threads: int, sparse: bool, target: str = OUTPUT) -> Predictor:
    values = min(CHUNK_VALUES, TEAM_VALUES // n_threads)
    unread = model.graph.input.size if sparse and model.reads_only_entries else 0
    rows = values // (model.n_networks * model.n_views * max(1, model.values_per_row - unread))
    is_heavy = model.network_size > model.values_per_row
    rows = max(SHARING_ROWS if is_heavy and not sparse else 1, min(CHUNK_ROWS, rows))
    capacity = Capacity(model.instruction_set, rows=rows * n_threads, threads=n_threads)
    return Predictor(build_network(model, capacity, sparse=sparse, target=target))


def count_useful_threads(model: Model, n_rows: int) -> int:
    work = n_rows * model.n_networks * model.n_views * model.multiply_adds
    return min(n_rows, work // MULTIPLY_ADDS_PER_THREAD)


def predict(
    model: Model,
    X: Any,
    dtype: Any,
    n_threads: int | None,
    *,
    link: Link = Link.IDENTITY,
    target: str = OUTPUT,
    finish: Callable[[np.ndarray, Any], np.ndarray] | None = None,
) -> np.ndarray:
    """The output of the node named `target` for each row, flattened.

    X is what the engine's reader takes, `Padded` or a canonical CSR matrix. `finish` maps each slab
    of outputs, and its rows of X, to its rows of the result.
    """
    if isinstance(X, Padded):
        is_map = bool(model.graph.shapes[target].sides)
        parts = [as_one_part(model, X)] if is_map else split_by_length(model, X)
        results = [
            predict(x.model, x.X, dtype, n_threads, link=link, target=target, finish=finish)
            for x in parts
        ]
        return np.concatenate(results)[np.concatenate([x.rows for x in parts]).argsort()]
    n_rows, is_sparse = X.shape[0], not isinstance(X, np.ndarray)
    stays_sparse = is_sparse and model.takes_sparse_rows
    if (useful_threads := count_useful_threads(model, n_rows)) > 1:
        with team_for(useful_threads, n_threads) as team:
            predictor = build_predictor(model, team.size, stays_sparse, target)
            return _run_slabs(model, predictor, team, X, stays_sparse, dtype, link, finish)

    # Building a predictor takes far longer than a few rows do, so small calls share a pool.
    idle = model.idle_predictors.setdefault((stays_sparse, target), [])
    try:
        predictor = idle.pop()
    except IndexError:
        predictor = build_predictor(model, 1, stays_sparse, target)
    if n_rows <= CHUNK_ROWS and not is_sparse:
        result = _run(predictor, _CALLER_ALONE, X, dtype, link)
        result = result if finish is None else finish(result, X)
    else:
        result = _run_slabs(model, predictor, _CALLER_ALONE, X, stays_sparse, dtype, link, finish)
    idle.append(predictor)
    return result


def _run(predictor: Predictor, team: Team, X: Any, dtype: Any, link: Link) -> np.ndarray:
    outputs = np.empty((X.shape[0], predictor.count_columns(link)), dtype)
    if not predictor.write_outputs(team, X, link, outputs):
        raise NonFiniteError
    return outputs


def _run_slabs(
    model: Model,
    predictor: Predictor,
    team: Team,
    X: Any,
    stays_sparse: bool,
    dtype: Any,
    link: Link,
    finish: Callable | None,
) -> np.ndarray:
    n_rows, values_per_row = X.shape[0], predictor.count_columns(link)
    if issparse(X):
        values_per_row += X.nnz // n_rows if stays_sparse else X.shape[1]
    slab_rows = max(1, SLAB_VALUES // values_per_row)
    result = None
    for start in range(0, n_rows, slab_rows):
        slab = rows = X[start : start + slab_rows]
        if issparse(X):
            slab = model.scaling.apply_to_sparse(slab) if stays_sparse else slab.toarray()
        outputs = _run(predictor, team, slab, dtype, link)
        outputs = outputs if finish is None else finish(outputs, rows)
        if result is None:
            result = np.empty((n_rows, *outputs.shape[1:]), outputs.dtype)
        result[start : start + slab_rows] = outputs
    assert result is not None
    return result
