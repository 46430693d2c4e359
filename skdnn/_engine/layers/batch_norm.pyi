from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Parameter, Tensor

class BatchNorm(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        scales: Parameter,
        offsets: Parameter,
        means: Parameter,
        variances: Parameter,
        epsilon: float,
        rectifies: bool,
    ) -> None: ...

class BatchStatistics(Layer):
    def __init__(self, norm: BatchNorm) -> None: ...
