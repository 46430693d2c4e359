from collections.abc import Sequence
from typing import Final

import numpy as np

from skdnn._engine.loss import Loss
from skdnn._engine.optimiser import Optimiser
from skdnn._engine.team import Team

class Trainer:
    first_loss: Final[float]
    loss_ceiling: Final[float]
    plain_loss: Final[float]
    def __init__(
        self,
        losses: Sequence[Loss],
        optimiser: Optimiser,
        team: Team,
        samples: np.ndarray,
        batch_size: int,
        seed: int,
    ) -> None: ...
    def begin_epoch(
        self,
        rates: np.ndarray,
        first_step: int,
        shuffle_number: int | None,
        average_shares: np.ndarray | None = None,
    ) -> None: ...
    def finish_epoch(self) -> float: ...
    def run_epoch(
        self, rates: np.ndarray, first_step: int, shuffle_number: int | None, /
    ) -> float: ...
