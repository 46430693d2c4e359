from collections.abc import Sequence
from typing import Any, Final

from skdnn._engine.layers.base import Layer
from skdnn._engine.memory import Capacity, Tensor

class Network:
    capacity: Final[Capacity]
    layers: Final[tuple[Layer, ...]]
    output: Final[Tensor]
    def __init__(
        self, layers: Sequence[Layer], segments: Sequence[tuple[int, int, int]], capacity: Capacity
    ) -> None: ...
    def bind(self, X: Any) -> None: ...
