"""The Shapley values of a game: exact if it is small, and otherwise sampled.

A walk goes from a background row to the explained one, a column at a time (Štrumbelj and Kononenko
2014). Each order of the columns is also walked in reverse, which is exact for interactions of two
columns (Mitchell et al. 2022).
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import comb

from skdnn.inspection._background import Sample, draw_sample
from skdnn.inspection._game import SLAB_VALUES, Game
from skdnn.inspection._mixing import Mixtures

# Of the model, for each explained row. With few columns, the larger budget is often enough to be
# exact. The smaller one explains a hundred rows in seconds.
NARROW_EVALUATIONS, EVALUATIONS = 2**16, 2**14
MOST_NARROW_COLUMNS = 8
FEWEST_WALKS, MOST_WALKS = 16, 2**13


def shapley_solver(game: Game, rng: np.random.Generator) -> Callable[[int], np.ndarray]:
    """A function from an explained row's number to its values, as (columns, outputs).

    All that is random is drawn here, so that a row's values do not depend on the rows beside it.
    """
    n_columns = game.mixer.n_columns
    budget = NARROW_EVALUATIONS if n_columns <= MOST_NARROW_COLUMNS else EVALUATIONS
    if len(game.background) << n_columns <= budget:
        return lambda row: _enumerate(game, row)
    n_walks = min(max(budget // (2 * _usual_steps(game)), FEWEST_WALKS), MOST_WALKS)
    sample, seed = draw_sample(game, n_walks, rng), rng.integers(2**63)

    def solve(row: int) -> np.ndarray:
        values = _walk(game, row, sample, np.random.default_rng(seed)) + sample.correction
        # The sample's mean output is not quite the background's. Sharing the rest in proportion
        # makes the values add up, and leaves an unused column at zero.
        rest, total = game.ends[row] - game.base_value - values.sum(axis=0), abs(values).sum(axis=0)
        return values + rest * abs(values) / np.where(total > 0, total, 1)

    return solve


def _usual_steps(game: Game) -> int:
    """That a walk evaluates. Its ends are known, and sparse rows differ in few columns."""
    if sparse.issparse(table := game.mixer.table):
        entries = np.diff(table.indptr)[game.background].mean()
        return int(np.clip(2 * entries, 8, max(8, game.mixer.n_columns)))
    return max(1, game.mixer.n_columns - 1)


def _enumerate(game: Game, row: int) -> np.ndarray:
    n_columns, background = game.mixer.n_columns, game.background
    coalitions, bits = np.arange(2**n_columns), 1 << np.arange(n_columns)
    is_absent = coalitions[:, None] & bits == 0
    others, orders = np.tile(background, len(coalitions)), coalitions.repeat(len(background))
    own, steps = np.full_like(others, row), np.zeros_like(others)
    outputs = game.outputs(Mixtures(own, others, orders, steps, sparse.csr_matrix(is_absent)))
    worths = outputs.reshape(len(coalitions), len(background), -1).mean(axis=1)
    values = []
    for bit, lacks_it in zip(bits, is_absent.T, strict=True):
        without = coalitions[lacks_it]
        shares = 1 / (n_columns * comb(n_columns - 1, (~is_absent[without]).sum(axis=1)))
        values.append(shares @ (worths[without + bit] - worths[without]))
    return np.array(values)


def _walk(game: Game, row: int, sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Columns in which two rows agree change nothing, so a walk leaves them out."""
    values = np.zeros((game.mixer.n_columns, game.ends.shape[1]))
    size = max(1, SLAB_VALUES // (game.mixer.values_per_row * game.ends.shape[1]))
    for start in range(0, len(sample.rows), size):
        others, weights = sample.rows[start : start + size], sample.weights[start : start + size]
        changes = game.mixer.differences(row, others)
        lengths = np.diff(changes.indptr)
        walks = np.arange(len(others)).repeat(lengths)
        columns = changes.indices[np.lexsort((rng.random(len(walks)), walks))]
        steps = 1 + np.arange(len(walks)) - changes.indptr[walks]
        ranks = sparse.csr_matrix((steps, (walks, columns)), changes.shape)

        # After each step, the output on the way to the row less that on the way from it.
        spans = (game.ends[row] - game.ends[others])[walks]
        after, is_inner = spans.copy(), steps < lengths[walks]
        theirs, rest = others[walks[is_inner]], (walks[is_inner], steps[is_inner], ranks)
        own = np.full_like(theirs, row)
        after[is_inner] = game.outputs(Mixtures(own, theirs, *rest))
        after[is_inner] -= game.outputs(Mixtures(theirs, own, *rest))
        before = np.where(steps[:, None] == 1, -spans, np.roll(after, 1, axis=0))
        np.add.at(values, columns, (after - before) * weights[walks, None] / 2)
    return values
