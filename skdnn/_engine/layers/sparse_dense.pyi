from skdnn._engine.layers.base import Source
from skdnn._engine.memory import Parameter, Tensor

class SparseDense(Source):
    def __init__(self, output: Tensor, weights: Parameter, bias: Parameter) -> None: ...
