from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Maxout(Layer):
    def __init__(self, input: Tensor, output: Tensor) -> None: ...
