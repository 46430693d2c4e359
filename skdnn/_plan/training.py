"""Sets the engine up to train a model on some rows."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._engine.layers.batch_norm import share_statistics
from skdnn._engine.loss import Loss
from skdnn._engine.memory import Capacity
from skdnn._engine.network import Network
from skdnn._engine.optimiser import Optimiser
from skdnn._engine.predictor import Predictor
from skdnn._engine.team import Team
from skdnn._engine.trainer import Trainer
from skdnn._graph.nodes import Convolution
from skdnn._inputs.signals import Padded
from skdnn._plan.lengths import as_one_part, split_by_length
from skdnn._plan.model import Model
from skdnn._plan.network import build_network
from skdnn._plan.prediction import SLAB_VALUES, build_predictor
from skdnn._plan.threads import team_for, usable_threads
from skdnn._targets.base import Objective

# A larger batch goes through in chunks, which bounds memory and the wait for Ctrl-C.
CHUNK_ROWS = 512
CHUNK_VALUES = 2**24
CHUNK_MULTIPLY_ADDS = 4 * 10**9

USUAL_SHARDS, MOST_SHARDS = 16, 32
SHARD_ROWS = 8
LARGE_SHARD_WORK, WORK_PER_COPIED_WEIGHT = 16_000_000, 350  # forward multiply-adds
BAGGED_SHARDS, BAGGED_SHARD_ROWS = 4, 128  # eight such networks can use 32 threads
WORK_PER_THREAD = 200_000  # forward multiply-adds in a step; less is lost to the barriers
UPDATE_ROWS = 8  # updating a weight costs about as much as this many more rows

_ONE = np.ones(1)


@dataclass(frozen=True)
class Examples:
    """Some rows of X, with a target and a weight for every row of X."""

    X: Any  # what the engine's reader takes, `Padded` or a canonical CSR matrix
    targets: Any  # float32 (n, n_outputs), a softmax's (n, 1) class numbers, or CSR labels
    weights: np.ndarray | None  # float32, about one on average over `rows`
    rows: np.ndarray  # int64

    def only(self, rows: np.ndarray, X: Any = None) -> "Examples":
        """These rows and no others. `X` may hold them in another form."""
        X, weights = self.X[rows] if X is None else X, self.weights
        weights = None if weights is None else weights[rows]
        return Examples(X, self.targets[rows], weights, np.arange(len(rows), dtype=np.int64))


@dataclass(frozen=True)
class Run:
    """The engine's objects for one network in one call, all working on the model's own buffer."""

    model: Model
    objective: Objective
    team: Team
    trainer: Trainer
    optimiser: Optimiser

    def full_gradient(self, step: int = 0) -> tuple[float, np.ndarray]:
        """The loss and its gradient, for a run of one batch whose optimiser has no rule."""
        return self.trainer.run_epoch(np.zeros(1), step, None), self.optimiser.gradient


class LossMeter:
    """Measures a model's present loss on some rows, as it predicts."""

    def __init__(self, model: Model, examples: Examples, objective: Objective, team: Team) -> None:
        self.team, self.objective, self.n_rows = team, objective, len(examples.rows)
        parts = [(model, examples)]
        if isinstance(examples.X, Padded):
            chosen = examples.only(examples.rows)
            parts = [(x.model, chosen.only(x.rows, x.X)) for x in split_by_length(model, chosen.X)]
        sparse = issparse(examples.X) and model.takes_sparse_rows
        self.parts = [(build_predictor(own, team.size, sparse), own, x) for own, x in parts]
        self.needs_dense_rows = issparse(examples.X) and not sparse
        self.bound = [] if self.needs_dense_rows else list(self._bind_in_turn())

    def measure(self, logit_scales: np.ndarray = _ONE) -> np.ndarray:
        losses = np.zeros(len(logit_scales))
        for predictor, loss, rows in self.bound or self._bind_in_turn():
            share = len(rows) / self.n_rows
            losses += share * predictor.mean_losses(self.team, loss, rows, logit_scales)
        return losses

    def _bind_in_turn(self) -> Iterator[tuple[Predictor, Loss, np.ndarray]]:
        for predictor, model, examples in self.parts:
            for slab in _dense_slabs(examples) if self.needs_dense_rows else [examples]:
                yield predictor, _bind(model, predictor.network, slab, self.objective), slab.rows


def _dense_slabs(examples: Examples) -> Iterator[Examples]:
    size = max(1, SLAB_VALUES // examples.X.shape[1])
    for start in range(0, len(examples.rows), size):
        rows = examples.rows[start : start + size]
        yield examples.only(rows, examples.X[rows].toarray())


@contextmanager
def training_runs(
    model: Model,
    examples: Sequence[Examples],
    objective: Objective,
    *,
    batch_size: int,
    seeds: Sequence[int],
    n_threads: int | None = None,
    bfloat16: bool = False,
) -> Iterator[list[Run]]:
    """A run for each of the model's networks, which has its own rows of one X and its own seed."""
    sparse = issparse(examples[0].X)
    batch_size = min(batch_size, max(len(x.rows) for x in examples))
    parts, numbers = _split(model, examples[0])
    rows = [_count_chunk_rows(own, min(batch_size, x.X.shape[0]), sparse) for own, x in parts]
    useful_threads = [_count_useful_threads(x, n) for (x, _), n in zip(parts, rows, strict=True)]
    shards = list(map(_count_shards, (own for own, _ in parts), rows, useful_threads))
    side_by_side = trains_side_by_side(model)
    with ExitStack() as stack:
        limit = usable_threads(n_threads)
        useful = model.n_networks if side_by_side else max(useful_threads)
        team = stack.enter_context(team_for(useful, n_threads))
        teams = [team] * model.n_networks
        if side_by_side:
            size = max(1, min(max(shards), limit // model.n_networks))
            teams = [stack.enter_context(Team(size)) for _ in teams]
        capacities: list[Capacity] = []
        for own_rows, own_shards in zip(rows, shards, strict=True):
            capacity = Capacity(
                model.instruction_set,
                rows=own_rows,
                threads=max(own_team.size for own_team in teams),
                shards=own_shards,
                training=True,
                bfloat16=bfloat16,
                beside=capacities[0] if capacities else None,
            )
            capacities.append(capacity)
        runs = []
        members = zip(model.networks(), examples, seeds, teams, strict=True)
        for number, (member, own, seed, own_team) in enumerate(members):
            networks, losses = [], []
            for (part, part_examples), capacity in zip(parts, capacities, strict=True):
                networks.append(build_network(part.networks()[number], capacity, sparse=sparse))
                given = own if numbers is None else part_examples
                losses.append(_bind(member, networks[-1], given, objective))
            share_statistics(networks)
            optimiser = Optimiser(networks, model.network_size)
            samples = own.rows if numbers is None else numbers[own.rows]
            trainer = Trainer(losses, optimiser, own_team, samples, batch_size, seed)
            runs.append(Run(member, objective, team, trainer, optimiser))
        yield runs


def _split(
    model: Model, examples: Examples
) -> tuple[list[tuple[Model, Examples]], np.ndarray | None]:
    """The trainer's parts and, if they reorder the rows, each row's number through them all."""
    if not isinstance(X := examples.X, Padded):
        return [(model, examples)], None
    parts = split_by_length(model, X) if model.usual_length else [as_one_part(model, X)]
    numbers = np.concatenate([x.rows for x in parts]).argsort().astype(np.int64)
    return [(x.model, examples.only(x.rows, x.X)) for x in parts], numbers


@contextmanager
def training_run(
    model: Model, examples: Examples, objective: Objective, *, seed: int, **options: Any
) -> Iterator[Run]:
    """For a model of one network."""
    with training_runs(model, [examples], objective, seeds=[seed], **options) as (run,):
        yield run


def trains_side_by_side(model: Model) -> bool:
    """Dense networks share the threads out. A convolutional one has work enough for them all."""
    return model.n_networks > 1 and not model.graph.of_kind(Convolution)


def _bind(model: Model, network: Network, examples: Examples, objective: Objective) -> Loss:
    X = examples.X
    if issparse(X):
        X = model.scaling.apply_to_sparse(X) if model.takes_sparse_rows else X.toarray()
    network.bind(X)
    return Loss(
        network,
        objective.kind,
        examples.targets,
        examples.weights,
        label_smoothing=objective.label_smoothing,
        power=objective.power,
        levels=objective.levels,
    )


def _count_useful_threads(model: Model, rows: int) -> int:
    return (rows * model.multiply_adds + UPDATE_ROWS * model.network_size) // WORK_PER_THREAD


def _count_chunk_rows(model: Model, batch_size: int, sparse: bool) -> int:
    if model.uses_batch_statistics:
        return batch_size
    if sparse and model.reads_only_entries:  # the width costs neither memory nor time for a row
        return min(batch_size, CHUNK_ROWS)
    # Each chunk streams every dense weight, which only pays with some rows to share it.
    by_time = max(2 * SHARD_ROWS, CHUNK_MULTIPLY_ADDS // model.multiply_adds)
    return max(1, min(batch_size, CHUNK_ROWS, by_time, CHUNK_VALUES // model.values_per_row))


def _count_shards(model: Model, rows: int, useful_threads: int) -> int:
    """A power of two, so that the usual core counts divide it. It must not depend on the team."""
    work, is_convolutional = rows * model.multiply_adds, model.graph.of_kind(Convolution)
    if trains_side_by_side(model):
        count = min(BAGGED_SHARDS, rows // BAGGED_SHARD_ROWS, useful_threads)
    elif is_convolutional:
        # Each shard of a convolution has its own copy of the weights' gradient to clear and add up.
        usual = min(USUAL_SHARDS, max(2, rows // SHARD_ROWS), useful_threads)
        least_work = max(LARGE_SHARD_WORK, WORK_PER_COPIED_WEIGHT * model.network_size)
        count = max(usual, min(MOST_SHARDS, rows, work // least_work))
    else:
        is_large = rows >= CHUNK_ROWS and work >= 4 * LARGE_SHARD_WORK
        count = min(MOST_SHARDS if is_large else USUAL_SHARDS, max(2, rows // 4), useful_threads)
    return 1 << max(1, count).bit_length() - 1
