"""Fits the linear model that turns a table's text into scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from skdnn._data.rows import Folds
from skdnn._data.statistics import quantiles
from skdnn._inputs.columns.aims import Aimed
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.kinds.text import Text
from skdnn._inputs.columns.levels import FEWEST_ROWS, find_levels
from skdnn._inputs.columns.ridge import solve_ridges

OTHERS_SCALE = 0.7  # of the features beside the text, whose range is then about this
RELEVANCE_POWER, LEAST_RELEVANCE = 0.7, 0.3
RELEVANCE_SMOOTHING = 2  # rows
LEAST_GAIN = 1.0  # standard errors


def cross_fit_texts(
    texts: Sequence[tuple[Text, Column]], others: np.ndarray, aimed: Aimed, folds: Folds
) -> list[tuple[Text, np.ndarray]]:
    """Each text with its slopes, and its rows' scores from slopes that never saw their fold.

    One ridge regression takes all the texts and the `others`, so that none repeats another.
    """
    parts = [text.tf_idf(column) for text, column in texts]
    ends = np.cumsum([part.shape[1] for part in parts])
    X = sparse.hstack([*parts, _bounded(others, aimed)], format="csr", dtype=np.float32)
    del parts
    slopes, residuals = _fit_best_ridges(X, ends[-1], aimed, folds)
    results = []
    for (text, column), end in zip(texts, ends, strict=True):
        own = slice(end - len(text.terms), end)
        scores = _score_held_out(X[:, own], slopes[own], folds)
        gains = (aimed.weights * scores * (scores + 2 * residuals)).sum(axis=1)
        gains[_recall_rare_values(column, folds)] = 0
        if gains.mean() > LEAST_GAIN * gains.std() / np.sqrt(len(gains)):
            results.append((replace(text, slopes=slopes[own, -1].copy()), scores))
        else:  # its slopes would hold nothing but the noise of single rows
            results.append((Text(text.terms[:0], text.rarities[:0], slopes[:0, -1]), 0 * scores))
    return results


def _fit_best_ridges(
    X: sparse.csr_matrix, n_terms: int, aimed: Aimed, folds: Folds
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes (columns, folds + 1, aims), the last from all rows, and the held-out residuals."""
    n_rows, n_aims = aimed.values.shape
    fits = [*(split.training for split in folds.splits), np.arange(n_rows)]
    targets, weights = np.zeros((2, n_rows, len(fits), n_aims), np.float32)
    for k, rows in enumerate(fits):
        targets[:, k], weights[rows, k] = aimed.values - aimed.mean(rows), aimed.weights[rows]
    variances = np.ones((X.shape[1], len(fits), n_aims), np.float32)
    variances[:n_terms] = _relevances(X[:, :n_terms], targets, weights)[..., None]
    variances = variances.reshape(len(variances), -1)
    duals = solve_ridges(X, targets.reshape(n_rows, -1), weights.reshape(n_rows, -1), variances)

    def outcome(dual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slopes = (variances * (X.T @ dual)).reshape(-1, len(fits), n_aims)
        return slopes, aimed.values - _score_held_out(X, slopes, folds)

    return min(map(outcome, duals), key=lambda x: np.sum(aimed.weights * x[1] ** 2))


def _relevances(X: sparse.csr_matrix, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(terms, fits) that average one. A term whose rows have unusual targets weighs more."""
    has_term, shares = X.sign().T, weights.max(axis=2)
    sums = has_term @ (weights * targets).reshape(len(targets), -1)
    masses, counts = X.power(2).T @ shares, has_term @ shares + RELEVANCE_SMOOTHING
    strengths = (sums**2).reshape(*counts.shape, targets.shape[2]).sum(axis=2) / counts**2
    floor = LEAST_RELEVANCE * strengths.sum(axis=0) / max(len(strengths), 1)
    relevances = (strengths + floor) ** RELEVANCE_POWER
    return relevances * masses.sum(axis=0) / ((masses * relevances).sum(axis=0) + 1e-30)


def _score_held_out(X: sparse.csr_matrix, slopes: np.ndarray, folds: Folds) -> np.ndarray:
    scores = np.zeros((X.shape[0], slopes.shape[2]), np.float32)
    for k, split in enumerate(folds.splits):
        scores[split.held_out] = X[split.held_out] @ slopes[:, k]
    return scores


def _recall_rare_values(column: Column, folds: Folds) -> np.ndarray:
    """The rows whose rare text was also trained on. To know those again is no reason to keep it."""
    _, sizes, levels = column.once(find_levels)
    recalls = np.zeros(len(levels), bool)
    for training, held_out in folds.splits:
        recalls[held_out] = np.isin(levels[held_out], levels[training])
    return recalls & (sizes[levels] < FEWEST_ROWS)


def _bounded(X: np.ndarray, aimed: Aimed) -> sparse.csr_matrix:
    rows = np.flatnonzero(aimed.weights.any(axis=1))
    with np.errstate(all="ignore"):
        low, median, high = quantiles(X, rows, None, np.array([0.01, 0.5, 0.99]))
        scaled = np.nan_to_num((X - median) / np.where(high > low, high - low, 1), copy=False)
    return OTHERS_SCALE * sparse.csr_matrix(scaled.clip(-1, 1, out=scaled), dtype=np.float32)
