from collections.abc import Sequence
from typing import Final

from skdnn._engine.layers.base import Layer, Source
from skdnn._engine.memory import Capacity, Tensor

def split_into_segments(layers: Sequence[Layer]) -> list[list[Layer]]: ...
def rows_in_block(segment: Sequence[Layer], capacity: Capacity) -> int: ...

class Network:
    capacity: Final[Capacity]
    layers: Final[tuple[Layer, ...]]
    source: Final[Source]
    output: Final[Tensor]
    def __init__(self, layers: Sequence[Layer], capacity: Capacity) -> None: ...
    def allocate_output(self, number: int, segment_end: int, block_rows: int) -> None: ...
