from collections.abc import Sequence

import numpy as np

from skdnn._engine.machine import InstructionSet
from skdnn._engine.team import Team
from skdnn._engine.transformer.layers import TokenLayer

class Encoder:
    def __init__(
        self, instruction_set: InstructionSet, layers: Sequence[TokenLayer], team: Team
    ) -> None: ...
    def encode(self, samples: np.ndarray) -> np.ndarray: ...
