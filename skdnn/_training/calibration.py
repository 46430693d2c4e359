"""Fits a factor on the logits (Guo et al. 2017) and an offset for each class to validation rows.

A network often ranks rows better and better while it grows too sure of them. Judged at its best
factor, it is not stopped for a fault that one number cures. The offsets keep the classes' base
rates, which the factor alone would move.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import issparse
from scipy.special import expit, log_softmax, logit, softmax

from skdnn._data.arrays import chunks_of
from skdnn._data.blas import one_blas_thread
from skdnn._data.rows import Data
from skdnn._data.statistics import sample_of
from skdnn._graph.graph import OUTPUT
from skdnn._plan.model import Model
from skdnn._plan.prediction import predict
from skdnn._training.state import Fitted

TRIAL_FACTORS = 2 ** (0.4 - 0.3 * np.arange(8))
FACTOR_BOUNDS = 0.05, 2**0.4
MOST_LOGITS = 2**17  # that are fitted
COMPARED_ROWS = 2048


def calibrate(fitted: Fitted, training: Data, validation: Sequence[Data]) -> None:
    """One fit serves all the networks, since a single fold is too small for its own."""
    model, is_softmax = fitted.model, fitted.targets.activation == "softmax"
    judged = model.networks() if len(validation) > 1 else [model]
    most = max(64, MOST_LOGITS // (model.n_outputs * len(validation)))
    parts = []
    for network, data in zip(judged, validation, strict=True):
        rows = sample_of(data.rows, most)
        weights = np.ones(len(rows)) if data.shares is None else data.shares[rows]
        parts.append((_logits(fitted, network, data, rows), _dense(data.codes[rows]), weights))
    logits, codes, weights = map(np.concatenate, zip(*parts, strict=True))
    if fitted.targets.has_strata and validation[0].codes is training.codes:
        # A fold has a row of even the rarest class, so may hold more than its share.
        wanted = np.bincount(training.codes[:, 0], training.shares)
        weights = weights * (wanted[codes[:, 0]] / np.bincount(codes[:, 0], weights)[codes[:, 0]])
    smoothing = fitted.targets.goal.label_smoothing
    targets = codes == np.arange(model.n_outputs) if is_softmax else codes
    targets = targets * (1 - smoothing) + smoothing / (model.n_outputs if is_softmax else 2)
    with one_blas_thread():
        factor, offsets = _fit(logits, targets, weights / weights.mean(), is_softmax)
    if len(judged) > 1:
        rows = sample_of(training.rows, min(COMPARED_ROWS, most))
        each = np.array([_logits(fitted, network, training, rows) for network in judged])
        offsets += _averaging_offsets(factor * each + offsets, is_softmax)
    model.idle_predictors.clear()
    for network in model.networks():
        weights, bias = network.arrays_by_node()[OUTPUT]
        weights *= np.float32(factor)
        bias[:] = factor * bias + offsets


def _dense(codes: np.ndarray) -> np.ndarray:
    return codes.toarray() if issparse(codes) else codes  # type: ignore[attr-defined]


def _logits(fitted: Fitted, network: Model, data: Data, rows: np.ndarray) -> np.ndarray:
    network = replace(fitted, model=network).model_for(data.X)
    parts = [rows] if issparse(data.X) else chunks_of(rows, data.X)
    logits = [predict(network, data.X[x], np.float64, fitted.params["n_threads"]) for x in parts]
    return np.concatenate(logits)


def _fit(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray, is_softmax: bool
) -> tuple[float, np.ndarray]:
    """The least log loss. The logits are centred, so that the factor leaves their level alone."""
    is_known, targets = ~np.isnan(targets), np.nan_to_num(targets)
    center = weights @ logits / len(logits)
    centred, is_seen = logits - center, targets.any(axis=0)
    # Steps in these units change the loss about equally.
    units = 1 / np.sqrt(1 + np.append(len(logits) / 8, weights @ targets))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        change, offsets = np.split(point * units, [1])
        z = logits + change * centred + offsets
        if is_softmax:
            logs = log_softmax(z, axis=1)
            losses, errors = -targets * logs, np.exp(logs) - targets
        else:
            losses, errors = np.logaddexp(0, z) - targets * z, expit(z) - targets
        losses, errors = losses * is_known, errors * is_known
        slopes = np.append(
            weights @ (errors * centred).sum(axis=1), (weights @ errors + offsets / 4) * is_seen
        )
        return float(weights @ losses.sum(axis=1) + offsets @ offsets / 8), slopes * units

    bounds = [(np.array(FACTOR_BOUNDS) - 1) / units[0], *[(None, None)] * len(center)]
    options = {"gtol": 0.01}
    point = minimize(loss, np.zeros(len(units)), jac=True, bounds=bounds, options=options).x * units
    return 1 + point[0], point[1:] - point[0] * center


def _averaging_offsets(logits: np.ndarray, is_softmax: bool) -> np.ndarray:
    """The mean of (networks, rows, outputs) logits gives a rare class less than each of them."""
    link = (lambda z: softmax(z, axis=-1)) if is_softmax else expit
    wanted, mean = link(logits).mean(axis=(0, 1)).clip(1e-12, 1 - 1e-12), logits.mean(axis=0)
    offsets = np.zeros(len(wanted))
    for _ in range(4):
        rates = link(mean + offsets).mean(axis=0).clip(1e-12, 1 - 1e-12)
        offsets += np.log(wanted / rates) if is_softmax else logit(wanted) - logit(rates)
    return offsets
