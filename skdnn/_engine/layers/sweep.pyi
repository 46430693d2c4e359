import numpy as np

from skdnn._engine.memory import Capacity, Tensor

LEAST_SKIPPED_SHARE: float
LEAST_PRODUCT_ROWS: int

class Sweep:
    def __init__(
        self,
        capacity: Capacity,
        block_rows: int,
        target: Tensor,
        corners: np.ndarray,
        origins: np.ndarray,
        last: int,
        kernel_rows: int,
        dilation: int,
        row_steps: int,
    ) -> None: ...
