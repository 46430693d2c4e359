from collections.abc import Sequence
from typing import Final

import numpy as np

from skdnn._engine.kernels.contracts import SolverKind
from skdnn._engine.network import Network

class Optimiser:
    gradient: Final[np.ndarray]
    def __init__(self, networks: Sequence[Network], size: int) -> None: ...
    def configure(
        self,
        solver: SolverKind,
        moments: np.ndarray,
        *,
        momentum: float,
        nesterov: bool,
        beta_1: float,
        beta_2: float,
        epsilon: float,
        l1: float,
        l2: float,
        weight_decay: float,
        averages: np.ndarray | None = None,
        bounds: np.ndarray | None = None,
    ) -> None: ...
    def take_penalty(self) -> float: ...
