from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Differences(Layer):
    def __init__(self, input: Tensor, output: Tensor) -> None: ...
