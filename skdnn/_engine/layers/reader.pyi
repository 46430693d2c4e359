import numpy as np

from skdnn._engine.layers.base import Source
from skdnn._engine.memory import Tensor

class Reader(Source):
    def __init__(
        self,
        output: Tensor,
        center: np.ndarray,
        scale: np.ndarray,
        soft_clip: bool,
        medians: np.ndarray | None,
        indicated: np.ndarray,
        integer_unit: float,
        is_padded: bool,
    ) -> None: ...
