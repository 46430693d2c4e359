"""Sets the engine up to train a model on some rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skdnn._data.targets import Objective
from skdnn._engine.loss import Loss
from skdnn._engine.memory import Capacity
from skdnn._engine.network import Network
from skdnn._engine.optimiser import Optimiser
from skdnn._engine.team import Team
from skdnn._engine.trainer import Trainer
from skdnn._graph.nodes import BatchNorm, Convolution
from skdnn._plan.model import Model
from skdnn._plan.network import build_network
from skdnn._plan.prediction import build_predictor
from skdnn._plan.threads import team_for

# A larger batch goes through in chunks, which bounds memory and the wait for Ctrl-C.
CHUNK_ROWS = 512
CHUNK_VALUES = 2**24
CHUNK_MULTIPLY_ADDS = 10**9

MAX_SHARDS = 16
SHARD_ROWS = 8
WORK_PER_THREAD = 200_000  # forward multiply-adds in a step; less is lost to the barriers
UPDATE_ROWS = 8  # updating a weight costs about as much as this many more rows


@dataclass(frozen=True)
class Examples:
    """Some rows of X, with a target and a weight for every row of X."""

    X: Any  # what the engine's reader takes, or a canonical CSR matrix
    targets: np.ndarray  # float32 (n, n_outputs), or (n, 1) class numbers for a softmax
    weights: np.ndarray | None  # float32, about one on average over `rows`
    rows: np.ndarray  # int64


@dataclass(frozen=True)
class Run:
    """The engine's objects for one call, all working on the model's own buffer."""

    model: Model
    objective: Objective
    team: Team
    trainer: Trainer
    optimiser: Optimiser

    def loss_function(self, examples: Examples) -> Callable[[], float]:
        """A function that measures the model's present loss on other rows, as it predicts."""
        sparse = issparse(examples.X) and self.model.takes_sparse_rows
        predictor = build_predictor(self.model, self.team.size, sparse)
        loss = _bind(self.model, predictor.network, examples, self.objective)
        return lambda: predictor.mean_loss(self.team, loss, examples.rows)

    def is_healthy(self, examples: Examples) -> bool:
        """Whether the weights are finite, and give a loss on these rows that has not diverged."""
        return bool(np.isfinite(self.model.buffer).all()) and (
            self.loss_function(examples)() <= self.trainer.loss_ceiling
        )

    def full_gradient(self, step: int = 0) -> tuple[float, np.ndarray]:
        """The loss and its gradient, for a run of one batch whose optimiser has no rule."""
        return self.trainer.run_epoch(np.zeros(1), step, None), self.optimiser.gradient


@contextmanager
def training_run(
    model: Model,
    examples: Examples,
    objective: Objective,
    *,
    batch_size: int,
    seed: int,
    n_threads: int | None = None,
    bfloat16: bool = False,
) -> Iterator[Run]:
    sparse = issparse(examples.X)
    batch_size = min(batch_size, len(examples.rows))
    rows = _count_chunk_rows(model, batch_size, sparse)
    work = rows * model.multiply_adds + UPDATE_ROWS * len(model.buffer)
    useful_threads = work // WORK_PER_THREAD
    with team_for(useful_threads, n_threads) as team:
        capacity = Capacity(
            model.instruction_set,
            rows=rows,
            threads=team.size,
            shards=_count_shards(model, rows, useful_threads),
            training=True,
            bfloat16=bfloat16,
        )
        network = build_network(model, capacity, sparse=sparse)
        optimiser = Optimiser(network, len(model.buffer))
        loss = _bind(model, network, examples, objective)
        trainer = Trainer(loss, optimiser, team, examples.rows, batch_size, seed)
        yield Run(model, objective, team, trainer, optimiser)


def _bind(model: Model, network: Network, examples: Examples, objective: Objective) -> Loss:
    X = examples.X
    if issparse(X):
        X = model.scaling.apply_to_sparse(X) if model.takes_sparse_rows else X.toarray()
    network.bind(X)
    return Loss(
        network, objective.kind, objective.label_smoothing, examples.targets, examples.weights
    )


def _count_chunk_rows(model: Model, batch_size: int, sparse: bool) -> int:
    if model.graph.of_kind(BatchNorm):
        return batch_size
    if sparse and model.reads_only_entries:  # the width costs neither memory nor time for a row
        return min(batch_size, CHUNK_ROWS)
    # Each chunk streams every dense weight, which only pays with some rows to share it.
    by_time = max(2 * SHARD_ROWS, CHUNK_MULTIPLY_ADDS // model.multiply_adds)
    return max(1, min(batch_size, CHUNK_ROWS, by_time, CHUNK_VALUES // model.values_per_row))


def _count_shards(model: Model, rows: int, useful_threads: int) -> int:
    """A power of two, so that the usual core counts divide it. It must not depend on the team."""
    # Each shard of a convolution has its own copy of the weights' gradient to clear and add up.
    by_rows = rows // SHARD_ROWS if model.graph.of_kind(Convolution) else rows // 4
    return 1 << max(1, min(MAX_SHARDS, max(2, by_rows), useful_threads)).bit_length() - 1
