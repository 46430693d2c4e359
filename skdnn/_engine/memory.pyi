from typing import Any, Final

import numpy as np

from skdnn._engine.machine import InstructionSet

def zeros(rows: int, columns: int) -> np.ndarray: ...
def offsets(*axes: tuple[int, int], start: int = 0) -> np.ndarray: ...

class Capacity:
    instruction_set: Final[InstructionSet]
    rows: Final[int]
    threads: Final[int]
    shards: Final[int]
    training: Final[bool]
    bfloat16: Final[bool]
    def __init__(
        self,
        instruction_set: InstructionSet,
        *,
        rows: int,
        threads: int,
        shards: int = 1,
        training: bool = False,
        bfloat16: bool = False,
        beside: Capacity | None = None,
    ) -> None: ...

class Buffer:
    data: Final[Any]  # a Cython memoryview
    def __init__(self, capacity: Capacity, size: int, thread_rows: int = 0) -> None: ...

class Tensor:
    height: Final[int]
    width: Final[int]
    channels: Final[int]
    stride: Final[int]
    pixels: Final[int]
    size: Final[int]
    values: Buffer
    gradients: Buffer | None
    def __init__(self, shape: tuple[int, int, int], stride: int) -> None: ...

class Parameter:
    offset: Final[int]
    rows: Final[int]
    columns: Final[int]
    stride: Final[int]
    size: Final[int]
    penalised: Final[bool]
    whitened: Final[bool]
    rate_factor: Final[float]
    def __init__(
        self,
        buffer: np.ndarray,
        offset: int,
        rows: int,
        columns: int,
        stride: int,
        penalised: bool,
        whitened: bool,
        rate_factor: float,
    ) -> None: ...
    def allocate_partials(self, capacity: Capacity) -> None: ...
