import numpy as np

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Parameter, Tensor

def padded(matrix: np.ndarray, stride: int) -> np.ndarray: ...

class PiecewiseEmbedding(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        increments: Parameter,
        columns: np.ndarray,
        starts: np.ndarray,
        inverse_widths: np.ndarray,
    ) -> None: ...
