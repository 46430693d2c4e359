"""Chooses a few rows of a large background to stand for all of it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skdnn.inspection._game import SLAB_VALUES, Game
from skdnn.inspection._mixing import Mixtures

HALVINGS = 4  # from the pool of candidates to the sample
MOST_BALANCED = 64  # further columns are added to these


class Sample(NamedTuple):
    rows: np.ndarray  # one for each walk
    weights: np.ndarray  # they add up to one
    correction: np.ndarray | float = 0.0  # to add to the values of every explained row


def draw_sample(game: Game, size: int, rng: np.random.Generator) -> Sample:
    """All of the background if it fits, and otherwise a part of a far larger pool.

    In that part each column has nearly the mean effect that it has in the pool. The difference is
    the correction, so an additive model's values are those of the whole pool.
    """
    background = game.background
    if len(background) <= 1.25 * size:  # a little more work spares all error from choosing
        rows = background.repeat(max(1, size // len(background)))
        return Sample(rows, np.full(len(rows), 1 / len(rows)))
    rows, weights = _draw_pool(game, size << HALVINGS, rng)
    distinct, places = np.unique(rows, return_inverse=True)
    owners, columns, effects = _effects(game, distinct)

    traits = _traits(game, distinct, owners, columns, effects @ rng.normal(size=effects.shape[1]))
    traits, kept = traits[places] * weights[:, None], np.arange(len(rows))
    for _ in range(HALVINGS):
        kept = kept[_balanced_half(traits[kept], rng)]

    shares = weights[kept] / weights[kept].sum()
    excess = np.bincount(places[kept], shares, len(distinct)) - np.bincount(places, weights)
    correction = np.zeros((game.mixer.n_columns, effects.shape[1]))
    np.add.at(correction, columns, effects * excess[owners, None])
    return Sample(rows[kept], shares, correction)


def _draw_pool(game: Game, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows spread evenly over the range of the outputs, in that order, and their weights.

    A few extreme rows can make up much of the mean, so they are drawn more often and weigh less.
    """
    rows = game.background[np.argsort(game.ends[game.background, 0], kind="stable")]
    distances = abs(game.ends[rows] - game.base_value).sum(axis=1)
    chances = 1 + distances / (distances.mean() or 1)
    edges = np.cumsum(chances)
    drawn = np.searchsorted(edges[:-1], (np.arange(size) + rng.random()) * edges[-1] / size)
    return rows[drawn], 1 / chances[drawn] / np.sum(1 / chances[drawn])


def _effects(game: Game, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How far each cell of these rows moves a typical row's outputs: (rows, columns, moves)."""
    outputs = game.ends[game.background]
    typical = game.background[abs(outputs - np.median(outputs, axis=0)).sum(axis=1).argmin()]
    size = max(1, SLAB_VALUES // game.mixer.values_per_row)
    parts = [game.mixer.differences(typical, rows[i : i + size]) for i in range(0, len(rows), size)]
    owners, columns = sparse.vstack(parts).nonzero()
    singles = sparse.identity(game.mixer.n_columns, np.int8, "csr")
    first, steps = np.full(len(owners), typical), np.zeros_like(owners)
    moved = game.outputs(Mixtures(first, rows[owners], columns, steps, singles))
    return owners, columns, moved - game.ends[typical]


def _traits(
    game: Game, rows: np.ndarray, owners: np.ndarray, columns: np.ndarray, effects: np.ndarray
) -> np.ndarray:
    """What the sample is to match the pool in: effects, outputs, and a constant for the weights."""
    traits = np.zeros((len(rows), min(game.mixer.n_columns, MOST_BALANCED)))
    np.add.at(traits, (owners, columns % MOST_BALANCED), effects)
    traits = np.c_[traits, game.ends[rows, :MOST_BALANCED]]
    traits = traits[:, np.ptp(traits, axis=0) > 0]
    return np.c_[(traits - traits.mean(axis=0)) / traits.std(axis=0), np.ones(len(rows))]


def _balanced_half(traits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One row of each pair, such that both halves have nearly the same sums.

    The idea is that of kernel halving (Dwivedi and Mackey 2021).
    """
    gaps = traits[::2] - traits[1::2]
    imbalance, takes_second = np.zeros(traits.shape[1]), np.empty(len(gaps), bool)
    for pair in rng.permutation(len(gaps)):
        takes_second[pair] = imbalance @ gaps[pair] > 0
        imbalance += -gaps[pair] if takes_second[pair] else gaps[pair]
    # Either half will do, and a coin gives every row the same chance.
    return 2 * np.arange(len(gaps)) + (takes_second ^ (rng.random() < 0.5))
