from skdnn._engine.layers.base import Source
from skdnn._engine.memory import Parameter, Tensor

class SparseSource(Source): ...

class SparseReader(SparseSource):
    def __init__(self, output: Tensor) -> None: ...

class SparseDense(SparseSource):
    def __init__(self, output: Tensor, weights: Parameter, bias: Parameter) -> None: ...
