from skdnn._engine.layers.base import Layer
from skdnn._engine.layers.folding import Folding
from skdnn._engine.memory import Parameter, Tensor

class WinogradConvolution(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        weights: Parameter,
        bias: Parameter,
        folding: Folding | None,
        kernel: tuple[int, int],
        padding: tuple[tuple[int, int], tuple[int, int]],
    ) -> None: ...
