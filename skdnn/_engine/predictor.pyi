from enum import IntEnum
from typing import Any, Final

import numpy as np

from skdnn._engine.loss import Loss
from skdnn._engine.network import Network
from skdnn._engine.team import Team

class Link(IntEnum):
    IDENTITY = 0
    SOFTMAX = 1
    LOGISTIC = 2
    TWO_CLASSES = 3

class Predictor:
    network: Final[Network]
    def __init__(self, network: Network) -> None: ...
    def count_columns(self, link: Link) -> int: ...
    def write_outputs(self, team: Team, X: Any, link: Link, result: np.ndarray) -> bool: ...
    def mean_losses(
        self, team: Team, loss: Loss, samples: np.ndarray, logit_scales: np.ndarray
    ) -> np.ndarray: ...
