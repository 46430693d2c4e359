import numpy as np

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Lengths(Layer):
    def __init__(self, tensor: Tensor) -> None: ...

class Mask(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        lengths: Lengths,
        table: np.ndarray,
        value: float,
        keeps_mean: bool,
    ) -> None: ...
