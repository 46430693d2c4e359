"""Finds the rows that must share a fold, so that validation does not reward memorising.

They are copies, near copies, and rows with one identifier. Each kind gives links between rows, and
a group is whatever the links join.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix, issparse
from scipy.sparse.csgraph import connected_components

from skdnn._data.arrays import chunks_of
from skdnn._data.blas import one_blas_thread
from skdnn._data.neighbours import Unlikeness, link_near_copies, sketch
from skdnn._data.statistics import sample_of

# Fewer or larger groups are the kinds of row that there are, and new rows will be of them too.
FEWEST_GROUPS, LARGEST_SHARE = 24, 0.2
FEWEST_IDENTIFIERS = 30
MOST_CHANCE = 0.01  # the share of equal pairs that independent columns may explain
MOST_UNLIKENESS = 0.4  # of the targets of one identifier, beside those of the next
USUAL_SIZE = 10  # rows of one identifier
LEAST_MEMORISED = 0.1  # of the unlikeness of two rows at random
SAMPLE_VALUES = 2**19


def find_groups(X: Any, rows: np.ndarray, targets: Any, keys: Sequence[np.ndarray]) -> np.ndarray:
    """A group for each of the rows, numbered in the order of first appearance.

    `targets` are class numbers or outputs. `keys` number the levels of categories, or are -1.
    """
    everyone = groups = np.arange(len(rows))
    if len(rows) < 2 * FEWEST_GROUPS:
        return groups
    originals = find_originals(X, rows)
    if len(distinct := np.flatnonzero(originals == everyone)) < FEWEST_GROUPS:
        return groups
    if len(distinct) < len(rows) and _are_copies(X, rows, originals):
        groups = _join(groups, everyone, originals)
    with one_blas_thread(), np.errstate(all="ignore"):
        links = _find_links(X, rows[distinct], targets, keys)
    for first, second in (distinct[x] for x in links if x is not None):
        groups = _join(groups, np.append(first, everyone), np.append(second, originals))
    return groups


def _find_links(
    X: Any, rows: np.ndarray, targets: Any, keys: Sequence[np.ndarray]
) -> list[np.ndarray | None]:
    """(2, links) places among the distinct rows, for each kind of relation."""
    points, values = sketch(X, rows), _one_value_each(targets[rows])
    unlike = _unlikeness(values, are_classes=targets.ndim == 1)

    def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return ((points[first] - points[second]) ** 2).sum(axis=-1)

    def columns(chosen: np.ndarray) -> np.ndarray:
        levels = [np.where(key[rows[chosen]] < 0, np.nan, key[rows[chosen]]) for key in keys]
        return np.vstack([np.asarray(X[rows[chosen]], np.float64).T, *levels])

    # A regressor can lose only what it memorises. A classifier's log loss has no such bound.
    links = [link_near_copies(points, unlike, 0 if targets.ndim == 1 else LEAST_MEMORISED)]
    if X.ndim == 2 and not issparse(X):
        links.append(_link_identifiers(columns, len(rows), X.shape[1], unlike))
    # A real-valued target that belongs to the customer names the customer too.
    return [*links, _link_identifiers(lambda chosen: values[None, chosen], len(rows), 32, distance)]


def find_originals(X: Any, rows: np.ndarray) -> np.ndarray:
    """For each of the rows, the place among them of the first with the same features."""
    rng = np.random.default_rng(0)
    if issparse(X):
        digests = (X @ rng.random(X.shape[1]))[rows]
    else:
        factors = rng.integers(2**63, size=X[:1].size, dtype=np.uint64) * 2 + 1
        parts = (_bits(X[chunk]).reshape(len(chunk), -1) for chunk in chunks_of(rows, X))
        digests = np.concatenate([part @ factors for part in parts])
    return first_places(digests)


def first_places(labels: np.ndarray) -> np.ndarray:
    """For each label, where it first appears."""
    _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return firsts[numbers]


def number_in_order(labels: np.ndarray) -> np.ndarray:
    """From zero, by first appearance, so that the labels' own values make no difference."""
    return np.unique(first_places(labels), return_inverse=True)[1]


def _bits(values: np.ndarray) -> np.ndarray:
    """The same for both zeros, and for every NaN."""
    values = np.asarray(values).astype(np.float64) + 0.0
    values[np.isnan(values)] = np.nan
    bits = values.view(np.uint64)
    return bits ^ (bits >> np.uint64(32))  # round numbers differ only in their high bits


def _join(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The groups, joined by links between rows, except where that would make them too large."""
    n_rows, ends = len(groups), (groups[first], groups[second])
    links = coo_matrix((np.ones(len(first), bool), ends), (groups.max() + 1,) * 2)
    joined = connected_components(links, directed=False)[1][groups]
    sizes = np.bincount(joined)
    if len(sizes) < FEWEST_GROUPS:
        return groups
    is_too_large = sizes[joined] > LARGEST_SHARE * n_rows
    return number_in_order(np.where(is_too_large, n_rows + groups, joined))


def _are_copies(X: Any, rows: np.ndarray, originals: np.ndarray) -> bool:
    """Rows may also be equal by chance, because the columns have few values."""
    sizes = np.bincount(originals)
    if 2 * np.count_nonzero(sizes == 1) > np.count_nonzero(sizes):  # so most new rows are new
        return True
    (distinct,) = np.nonzero((sizes > 0) & (sizes <= LARGEST_SHARE * len(rows)))
    if not (n_pairs := sizes[distinct] @ (sizes[distinct] - 1.0)):
        return False
    count = 512 if issparse(X) else max(32, min(512, SAMPLE_VALUES // X[0].size))
    sample = X[sample_of(rows[distinct], count)]
    sample = sample[:, np.unique(sample.indices)[:1024]].toarray() if issparse(sample) else sample
    values = np.sort(_bits(sample).reshape(len(sample), -1), axis=0)
    places = np.arange(len(values))[:, None]
    starts = np.maximum.accumulate(places * (values != np.roll(values, 1, axis=0)))
    chances = (2 * (places - starts).sum(axis=0) + len(values)) / len(values) ** 2  # of a tie
    has_many_values = chances.min(initial=1) < 1.25 / len(values)  # a value for nearly every row
    share = n_pairs / sizes[distinct].sum() ** 2
    return bool(has_many_values or np.log(chances).sum() < np.log(MOST_CHANCE * share))


def _one_value_each(targets: Any) -> np.ndarray:
    """A mixture stands for several outputs."""
    if targets.ndim == 1:
        return targets
    mixture = np.random.default_rng(0).uniform(0.5, 1, targets.shape[1]) / targets.shape[1]
    return targets @ mixture if issparse(targets) else (np.nan_to_num(targets) * mixture).sum(1)


def _unlikeness(values: np.ndarray, are_classes: bool) -> Unlikeness:
    if are_classes:
        return lambda first, second: (values[first] != values[second]).astype(np.float32)
    # By rank, so that a wild target counts no more than another.
    scale = np.sort(values[sample_of(np.arange(len(values)), 1024)])
    ranks = (np.searchsorted(scale, values) + np.searchsorted(scale, values, "right")) / len(scale)
    ranks /= np.sqrt(2 * ranks.var()) or 1
    return lambda first, second: (ranks[first] - ranks[second]) ** 2


def _link_identifiers(
    columns: Callable[[np.ndarray], np.ndarray], n_rows: int, width: int, unlike: Unlikeness
) -> np.ndarray | None:
    """An identifier is a column whose equal values have like rows, and whose near ones do not.

    A customer's number is one, and so is the customer's income. Only the surest column is used.
    `columns` gives about `width` values for each of some rows, as (columns, rows).
    """
    everyone, count = np.arange(n_rows), max(1024, SAMPLE_VALUES // width)
    sample = np.random.default_rng(0).permutation(sample_of(everyone, count))  # X may be sorted
    values = columns(sample)
    steps = np.diff(np.sort(values))
    # Each value counts once, or a common one, such as zero, would speak for all.
    ends_tie = (steps == 0) & (np.roll(steps, -1, axis=1) != 0)
    (candidates,) = np.nonzero(ends_tie.sum(axis=1) >= FEWEST_IDENTIFIERS)
    if not len(candidates):
        return None
    neighbours = sample[np.argsort(values[candidates], kind="stable")]
    differences = unlike(neighbours[:, 1:], neighbours[:, :-1])
    doubt = np.quantile(differences, 0.9, method="higher") + 1e-9  # a few pairs prove little
    within, between = (
        ((differences * pairs).sum(axis=1) + doubt) / pairs.sum(axis=1)
        for pairs in (ends_tie[candidates], steps[candidates] > 0)
    )
    # The more rows a value has, the likelier it is to come again, as a city does.
    sizes = len(sample) / (1 + np.count_nonzero(steps[candidates] > 0, axis=1))
    if not (ratios := within / between * np.maximum(1, sizes / USUAL_SIZE)).min() < MOST_UNLIKENESS:
        return None
    best = candidates[ratios.argmin()]
    column = np.concatenate(
        [columns(x)[best] for x in np.array_split(everyone, 1 + n_rows // count)]
    )
    order = np.argsort(column, kind="stable")
    return np.array([order[:-1], order[1:]])[:, np.diff(column[order]) == 0]
