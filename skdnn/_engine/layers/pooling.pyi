from skdnn._engine.kernels.contracts import PoolingKind
from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Tensor

class Pooling(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        kind: PoolingKind,
        window: tuple[int, int],
        strides: tuple[int, int],
        rectifies: bool,
    ) -> None: ...
