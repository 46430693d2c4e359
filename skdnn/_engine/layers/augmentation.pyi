from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Augmentation(Layer):
    def __init__(self, input: Tensor, output: Tensor, max_shift: int, flips: bool) -> None: ...
