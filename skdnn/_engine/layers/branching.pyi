from collections.abc import Sequence

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Fork(Layer): ...

class Junction(Layer):
    def __init__(self, inputs: Sequence[Tensor], output: Tensor) -> None: ...

class Sum(Junction):
    def __init__(self, inputs: Sequence[Tensor], output: Tensor, factor: float) -> None: ...

class Concatenation(Junction): ...
