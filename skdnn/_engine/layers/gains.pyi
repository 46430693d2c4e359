from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Parameter, Tensor

class Gains(Layer):
    def __init__(self, input: Tensor, output: Tensor, gains: Parameter) -> None: ...
