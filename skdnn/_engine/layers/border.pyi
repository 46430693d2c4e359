from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Border(Layer):
    def __init__(
        self, input: Tensor, output: Tensor, top: int, left: int, value: float
    ) -> None: ...
