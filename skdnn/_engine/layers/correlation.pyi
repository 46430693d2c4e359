from skdnn._engine.memory import Capacity, Tensor

class Correlation:
    def __init__(
        self,
        capacity: Capacity,
        block_rows: int,
        input: Tensor,
        output: Tensor,
        kernel: tuple[int, int],
        strides: tuple[int, int],
        dilation: tuple[int, int],
        padding: tuple[tuple[int, int], tuple[int, int]],
        planes: int,
        keeps_input: bool,
        with_spread: bool,
    ) -> None: ...
