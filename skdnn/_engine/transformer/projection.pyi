from typing import Final

import numpy as np

from skdnn._engine.machine import InstructionSet

class Projection:
    n_inputs: Final[int]
    n_outputs: Final[int]
    def __init__(
        self, instruction_set: InstructionSet, weights: np.ndarray, bias: np.ndarray
    ) -> None: ...
