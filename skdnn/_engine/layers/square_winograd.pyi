from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Parameter, Tensor

class SquareWinogradConvolution(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        weights: Parameter,
        bias: Parameter,
        kernel: tuple[int, int],
        padding: tuple[tuple[int, int], tuple[int, int]],
    ) -> None: ...
