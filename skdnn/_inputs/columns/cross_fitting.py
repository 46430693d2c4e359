"""Encodes the rows that are trained on, so that none is shown a score made from its own target."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from skdnn._data.rows import Folds
from skdnn._inputs.columns.aims import Aimed, Aims
from skdnn._inputs.columns.encoder import Encoder, Part
from skdnn._inputs.columns.kinds.category import Category
from skdnn._inputs.columns.kinds.text import Text
from skdnn._inputs.columns.levels import find_levels
from skdnn._inputs.columns.scores import cross_fit_texts
from skdnn._inputs.columns.statistics import (
    choose_hidden,
    cross_fit_statistics,
    learn_statistics,
    may_identify,
)
from skdnn._inputs.columns.tables import Table

SURE_EXCESS = 3  # standard errors


class Teaching(NamedTuple):
    """What one call knows beside its table."""

    targets: Any  # class numbers (n,), or outputs (n, k)
    weights: np.ndarray
    seed: int
    is_stream: bool
    plan_folds: Callable[[np.ndarray, Sequence[np.ndarray]], Folds]


def teach(encoder: Encoder, table: Table, teaching: Teaching) -> tuple[Encoder, np.ndarray]:
    """The encoder with its statistics and slopes, and the matrix of the first call's rows."""
    blocks = list(encoder.blocks(table))
    if not any(_needs_targets(part) for part in encoder.parts):
        return encoder, encoder.join(blocks, table.n_rows)
    aims = Aims.learn(teaching.targets, teaching.weights)
    aimed, parts = aims.of(teaching.targets, teaching.weights), list(encoder.parts)
    folds, features = _plan(encoder, table, blocks, aimed, teaching)
    for k, (owner, encoding) in enumerate(parts):
        if isinstance(encoding, Category) and encoding.has_many_levels:
            parts[k] = Part(owner, learn_statistics(encoding, table.columns[owner], aimed, folds))
    parts, scores = _cross_fit(parts, table, features, aimed, folds, teaching.seed)
    for k, (owner, encoding) in enumerate(parts):
        if isinstance(encoding, Text):
            blocks[k] = encoding.tf_idf(table.columns[owner]) @ encoding.slopes
        elif _needs_targets(parts[k]):
            blocks[k] = encoding.encode(table.columns[owner])
    stored = _scores_in(parts, blocks)
    agreements = np.array([_agreement(x, aimed)[0] for x in (scores, stored)])
    encoder = Encoder(encoder.n_columns, tuple(parts), aims if scores else None, agreements)
    return encoder, _show(encoder, table, blocks, scores, teaching)


def teach_again(encoder: Encoder, table: Table, teaching: Teaching) -> np.ndarray:
    """The matrix of a later call's rows. What the encoder has stored stays as it is.

    New rows are best shown the stored scores, but the rows that those were learnt from must be
    cross-fitted afresh. Nothing is kept of them: they are known by scores that fit too well.
    """
    blocks = list(encoder.blocks(table))
    if not (any(map(_needs_targets, encoder.parts)) and teaching.weights.any()):
        return encoder.join(blocks, table.n_rows)
    aims = encoder.aims or Aims.learn(teaching.targets, teaching.weights)
    aimed = aims.of(teaching.targets, teaching.weights)
    scores: dict[int, np.ndarray] = {}
    if encoder.aims and _fit_too_well(encoder, blocks, aimed):
        folds, features = _plan(encoder, table, blocks, aimed, teaching)
        scores = _cross_fit(encoder.parts, table, features, aimed, folds, teaching.seed)[1]
    elif not teaching.is_stream:  # a fit validates on the plan, which must see the keys
        _plan(encoder, table, blocks, aimed, teaching)
    return _show(encoder, table, blocks, scores, teaching)


def _fit_too_well(encoder: Encoder, blocks: list[np.ndarray], aimed: Aimed) -> bool:
    agreement, error = _agreement(_scores_in(encoder.parts, blocks), aimed)
    honest, leaked = encoder.agreements
    is_first_table = math.isclose(agreement, leaked, rel_tol=1e-5)
    return is_first_table or agreement - honest > max((leaked - honest) / 2, SURE_EXCESS * error)


def _needs_targets(part: Part) -> bool:
    return isinstance(part.encoding, Text) or getattr(part.encoding, "has_many_levels", False)


def _plan(
    encoder: Encoder, table: Table, blocks: list[np.ndarray], aimed: Aimed, teaching: Teaching
) -> tuple[Folds, np.ndarray]:
    """The folds, and the features that were not learnt from targets."""
    plain = [
        x[:, : x.shape[1] - part.encoding.n_scores]
        for part, x in zip(encoder.parts, blocks, strict=True)
    ]
    has_any = any(block.size for block in plain)
    features = np.hstack(plain, dtype=np.float64) if has_any else np.zeros((table.n_rows, 1))
    owners = dict.fromkeys(part.owner for part in encoder.parts if _needs_targets(part))
    levels = [table.columns[owner].once(find_levels) for owner in owners]
    keys = [x.key for x in levels if may_identify(x, aimed)]
    texts = [(x, table.columns[owner]) for owner, x in encoder.parts if isinstance(x, Text)]
    telling = features
    if texts and 2 * len(np.unique(np.nan_to_num(features).sum(axis=1))) < table.n_rows:
        # Nothing else tells the rows apart, so copies must be found by their text.
        telling = np.hstack([features, *(text.sketch(column) for text, column in texts)])
    return teaching.plan_folds(telling, keys), features


def _cross_fit(
    parts: Sequence[Part], table: Table, features: np.ndarray, aimed: Aimed, folds: Folds, seed: int
) -> tuple[list[Part], dict[int, np.ndarray]]:
    """The parts with their texts' slopes, and the out-of-fold scores of each that has any."""
    parts, scores, texts = list(parts), {}, {}
    rng = np.random.default_rng([seed, 2])
    for k, (owner, encoding) in enumerate(parts):
        column = table.columns[owner]
        if isinstance(encoding, Text):
            texts[k] = encoding, column
        elif isinstance(encoding, Category) and encoding.n_scores:
            scores[k] = cross_fit_statistics(encoding, column, aimed, folds, rng)
    results = cross_fit_texts(list(texts.values()), features, aimed, folds) if texts else []
    for k, (text, scores[k]) in zip(texts, results, strict=True):
        parts[k] = parts[k]._replace(encoding=text)
    return parts, scores


def _scores_in(parts: Sequence[Part], blocks: list[np.ndarray]) -> dict[int, np.ndarray]:
    return {k: blocks[k][:, -x.n_scores :] for k, (_, x) in enumerate(parts) if x.n_scores}


def _agreement(scores: dict[int, np.ndarray], aimed: Aimed) -> tuple[float, float]:
    """The mean product of the scores and the targets, and its standard error were it zero."""
    shares = aimed.weights.max(axis=1)
    products = (sum(scores.values(), np.zeros(1)) * aimed.values).sum(axis=1)
    mean = np.average(products, weights=shares) if shares.any() else 0.0
    return mean, np.sqrt(np.sum((shares * products) ** 2)) / max(shares.sum(), 1)


def _show(
    encoder: Encoder,
    table: Table,
    blocks: list[np.ndarray],
    scores: dict[int, np.ndarray],
    teaching: Teaching,
) -> np.ndarray:
    """The matrix, with these scores in place of the stored ones, and some identifiers hidden."""
    rows, rng = np.flatnonzero(teaching.weights), np.random.default_rng([teaching.seed, 3])
    for k, (owner, encoding) in enumerate(encoder.parts):
        if k in scores:
            blocks[k][rows, -encoding.n_scores :] = scores[k][rows]
        if isinstance(encoding, Category) and encoding.n_scores:
            hidden = choose_hidden(encoding, table.columns[owner], rows, rng)
            blocks[k][hidden] = encoding.encode_levels(np.array([len(encoding.levels)]))
    return encoder.join(blocks, table.n_rows)
