"""Chooses each column's encoding, and learns it from the training rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from skdnn._inputs.columns.category import Category, count_levels, learn_category, needs_statistics
from skdnn._inputs.columns.cells import Kind, read_cell
from skdnn._inputs.columns.column import Column
from skdnn._inputs.columns.encoder import Encoder
from skdnn._inputs.columns.encodings import Encoding, hash_rows
from skdnn._inputs.columns.folds import learn_folds
from skdnn._inputs.columns.measuring import kinds_in
from skdnn._inputs.columns.messages import naming, quote
from skdnn._inputs.columns.misreadings import describe_misreading
from skdnn._inputs.columns.moment import learn_moment
from skdnn._inputs.columns.number import Number
from skdnn._inputs.columns.selection import find_listed, lists_any, read_listing
from skdnn._inputs.columns.spelling import parse, spell
from skdnn._inputs.columns.statistics import FoldedTargets, narrow_targets
from skdnn._inputs.columns.tables import (
    as_frame_or_array,
    holds_only_numbers,
    is_all_text,
    open_table,
)
from skdnn._warnings import warn


def learn_encoder(
    X: Any, categorical_features: Any, targets: np.ndarray, weights: np.ndarray | None, seed: int
) -> Encoder | None:
    """The encoder for X, or None if X is plain numbers, or is no table and the caller's to judge.

    The columns in `categorical_features` are categories in addition to those that are by their
    dtype or their text; None allows no category at all. `targets` holds class numbers (n,) or
    outputs (n, k). Only the ratios of `weights` matter, and a row of weight 0 is not even read.
    """
    listing = read_listing(categorical_features)
    if not lists_any(listing) and (getattr(X, "ndim", 2) != 2 or holds_only_numbers(X)):
        return None
    data = as_frame_or_array(X)
    if len(data.shape) != 2 or 0 in data.shape:
        return None
    if not lists_any(listing) and holds_only_numbers(data):  # it had no dtype until it was opened
        return None
    rows, targets, weights = _keep_weighted_rows(len(data), targets, weights)
    table = open_table(data, rows)
    listed = find_listed(listing, table.labels)
    allows_categories = categorical_features is not None
    parses_text = not allows_categories or is_all_text(X)

    encodings: list[Encoding] = []
    awaiting_statistics: dict[int, Category] = {}
    for position, (label, column) in enumerate(zip(table.labels, table.columns, strict=True)):
        with naming(label, "X"):
            kinds = set() if position in listed else kinds_in(column, parses_text)
            is_declared = position in listed or _is_category_by_dtype(column, kinds)
            is_measurable = len(kinds) == 1 and "text" not in kinds
            if is_measurable and not (is_declared and allows_categories):
                encodings.append(learn_moment(column) if "date" in kinds else Number(*kinds))
                continue
            if kinds and not allows_categories:
                raise _no_categories(column)
            counts = count_levels(column)
        if not is_declared and (misreading := describe_misreading(counts)):
            _warn(label, misreading)
        encodings.append(category := learn_category(counts))
        if needs_statistics(counts):
            awaiting_statistics[position] = category

    if not awaiting_statistics:
        return Encoder(tuple(encodings), folds=None)
    hashes = hash_rows(encodings, table)
    folds = learn_folds(hashes, seed)
    folded = FoldedTargets(narrow_targets(targets, seed), weights, folds.assign(hashes))
    for position, category in awaiting_statistics.items():
        levels = category.find_levels(table.columns[position])
        statistics = folded.learn_statistics(levels, len(category.levels))
        encodings[position] = replace(category, statistics=statistics)
    return Encoder(tuple(encodings), folds)


def _keep_weighted_rows(
    n_rows: int, targets: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
    """The rows of positive weight, or None for all of them, with their targets and weights."""
    weights = np.ones(n_rows) if weights is None else np.asarray(weights, np.float64)
    if not n_rows == targets.shape[0] == len(weights):
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: X has {n_rows}, y has "
            f"{targets.shape[0]} and the weights have {len(weights)}."
        )
    rows = np.flatnonzero(weights)
    if not len(rows):
        raise ValueError("All the weights are zero.")
    return (None, targets, weights) if weights.all() else (rows, targets[rows], weights[rows])


def _is_category_by_dtype(column: Column, kinds: set[Kind]) -> bool:
    return column.is_category and not (column.is_ordered and kinds == {"number"})


def _no_categories(column: Column) -> ValueError:
    def is_number(cell: Any) -> bool:
        kind, value = read_cell(cell)
        return (parse(value)[0] if isinstance(value, str) else kind) in ("number", "missing")

    example = next(spell(cell) for cell in column.cells().values if not is_number(cell))
    return ValueError(
        f"{quote(example)} is not a number, and categorical_features=None allows no categories. "
        f"Convert the column, or pass categorical_features='from_dtype'."
    )


def _warn(label: Any, misreading: str) -> None:
    warn(
        f"Column {quote(label)} of X is read as categories, though it looks like {misreading}. "
        f"If it does hold categories, list it in categorical_features."
    )
