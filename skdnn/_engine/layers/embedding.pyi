import numpy as np

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Parameter, Tensor

class PeriodicEmbedding(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        gains: Parameter,
        frequencies: Parameter,
        phases: Parameter,
        mixing: Parameter,
        columns: np.ndarray,
    ) -> None: ...
