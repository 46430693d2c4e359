from typing import Any

import numpy as np

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.network import Network

class Loss:
    def __init__(
        self,
        network: Network,
        kind: LossKind,
        targets: Any,
        sample_weights: np.ndarray | None,
        *,
        label_smoothing: float,
        power: float,
        levels: tuple[float, ...],
    ) -> None: ...
