from skdnn._engine.layers.base import Layer
from skdnn._engine.layers.masking import Lengths
from skdnn._engine.memory import Tensor

class Resampler(Layer):
    def __init__(
        self,
        input: Tensor,
        output: Tensor,
        lengths: Lengths | None,
        *,
        max_shift: int,
        mirror_chance: float,
        max_degrees: float,
        max_zoom: float,
        usual_length: int | None,
        smooths: bool,
    ) -> None: ...
