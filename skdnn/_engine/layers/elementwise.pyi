from skdnn._engine.kernels.contracts import ActivationKind
from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Elementwise(Layer):
    def __init__(self, tensor: Tensor) -> None: ...

class Activation(Elementwise):
    def __init__(self, tensor: Tensor, kind: ActivationKind, negative_slope: float) -> None: ...

class RandomRectifier(Elementwise):
    def __init__(self, tensor: Tensor, lower: float, upper: float) -> None: ...

class Dropout(Elementwise):
    def __init__(self, tensor: Tensor, rate: float) -> None: ...
