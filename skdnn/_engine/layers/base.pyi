from typing import Any, Final

from skdnn._engine.memory import Capacity, Parameter, Tensor

class Layer:
    input: Final[Tensor | None]
    output: Final[Tensor]
    inputs: Final[tuple[Tensor, ...]]
    parameters: Final[tuple[Parameter, ...]]
    takes_whole_range: Final[bool]
    keeps_input: Final[bool]
    sums_late: Final[bool]
    spares_input: Final[bool]
    follows_barrier: Final[bool]
    prepares: Final[bool]
    least_rows: Final[int]
    number: Final[int]
    noise_number: Final[int]
    runs_backward: Final[bool]
    def __init__(self, input: Tensor | None, output: Tensor, *parameters: Parameter) -> None: ...
    def attach(
        self, capacity: Capacity, number: int, block_rows: int, runs_backward: bool
    ) -> None: ...
    def allocate(self, capacity: Capacity, block_rows: int) -> None: ...

class Source(Layer):
    n_samples: Final[int]
    def bind(self, X: Any) -> None: ...
