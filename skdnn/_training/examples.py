"""Rows in the form that the engine trains on."""

from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from skdnn._data.rows import Data
from skdnn._graph.graph import INPUT
from skdnn._inputs.signals import Padded
from skdnn._plan.frozen import run_frozen_layers
from skdnn._plan.model import Model
from skdnn._plan.prediction import NonFiniteError, predict
from skdnn._plan.training import Examples
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted

# Training gathers its rows again in every epoch, so an array this small is worth a copy.
SMALL_BYTES = 2**25


def examples_of(fitted: Fitted, data: Data, mean_weight: float) -> Examples:
    with np.errstate(over="ignore"):
        targets = fitted.targets.scale(data.codes, data.X)
        targets = targets if issparse(targets) else np.ascontiguousarray(targets, dtype=np.float32)
        weights = None if data.weights is None else data.weights / mean_weight
        if weights is None and mean_weight != 1:
            weights = np.full(targets.shape[0], 1 / mean_weight)
        weights = None if weights is None else weights.astype(np.float32)
    if not issparse(targets) and (np.isinf(targets).any(axis=1)[data.rows].any()):
        raise ValueError("y contains values too large for float32 arithmetic; rescale it.")
    if weights is not None and not np.isfinite(weights).all():
        raise ValueError("sample_weight is too large beside the weights of the first call.")
    X = data.X
    if not (issparse(X) or isinstance(X, Padded)) and X.nbytes <= SMALL_BYTES:
        X = np.ascontiguousarray(X)
    return Examples(X, targets, weights, data.rows)


def work_in_advance(model: Model, examples: Examples, settings: Settings) -> tuple[Model, Examples]:
    """Do once what every epoch would, and give a view of the model that takes the result."""
    if model.frozen and settings.max_iter > 1:
        model, X = run_frozen_layers(model, examples.X, settings.n_threads)
        examples = replace(examples, X=X)
    return _scale_in_advance(model, examples, settings)


def _scale_in_advance(
    model: Model, examples: Examples, settings: Settings
) -> tuple[Model, Examples]:
    X = examples.X
    if issparse(X):
        if model.n_networks == 1 or not model.takes_sparse_rows:
            return model, examples
        return model.for_scaled_rows(), replace(examples, X=model.scaling.apply_to_sparse(X))
    passes = settings.max_iter * model.n_networks
    if X.ndim > 2 or passes < 8 or 4 * X.size > SMALL_BYTES or not model.scaling.soft_clip:
        return model, examples
    try:
        X = predict(model.networks()[0], X, np.float32, settings.n_threads, target=INPUT)
    except NonFiniteError:  # if it is in a row that counts, training will say so
        return model, examples
    return model.for_scaled_rows(), replace(examples, X=X)
