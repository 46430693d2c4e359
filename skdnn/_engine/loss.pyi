import numpy as np

from skdnn._engine.kernels.contracts import LossKind
from skdnn._engine.network import Network

class Loss:
    def __init__(
        self,
        network: Network,
        kind: LossKind,
        label_smoothing: float,
        targets: np.ndarray,
        sample_weights: np.ndarray | None,
    ) -> None: ...
