from typing import Any, Final

from skdnn._engine.memory import Capacity, Parameter, Tensor

class Layer:
    input: Final[Tensor | None]
    output: Final[Tensor]
    parameters: Final[tuple[Parameter, ...]]
    takes_whole_range: Final[bool]
    keeps_input: Final[bool]
    follows_barrier: Final[bool]
    prepares: Final[bool]
    number: Final[int]
    def __init__(self, input: Tensor | None, output: Tensor, *parameters: Parameter) -> None: ...
    def attach(self, capacity: Capacity, number: int, block_rows: int) -> None: ...
    def allocate(self, capacity: Capacity, block_rows: int) -> None: ...

class Source(Layer):
    n_samples: Final[int]
    def bind(self, X: Any) -> None: ...
    def found_non_finite(self) -> bool: ...
