from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Parameter, Tensor

class Dense(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        weights: Parameter,
        bias: Parameter,
        rectifies: bool,
        gates: bool,
    ) -> None: ...

class NarrowDense(Dense): ...
