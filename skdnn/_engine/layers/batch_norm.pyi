from collections.abc import Sequence

import numpy as np

from skdnn._engine.layers.base import Layer
from skdnn._engine.layers.masking import Lengths
from skdnn._engine.memory import Parameter, Tensor
from skdnn._engine.network import Network

class BatchNorm(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        scales: Parameter,
        offsets: Parameter,
        means: Parameter,
        variances: Parameter,
        epsilon: float,
        rectifies: bool,
    ) -> None: ...

class BatchStatistics(Layer):
    def __init__(
        self, norm: BatchNorm, lengths: Lengths | None = None, ends: np.ndarray | None = None
    ) -> None: ...

def share_statistics(networks: Sequence[Network]) -> None: ...
