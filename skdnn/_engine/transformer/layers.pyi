from typing import Final

import numpy as np

from skdnn._engine.machine import InstructionSet

Affine = tuple[np.ndarray, np.ndarray]  # weights as [input][output], and a bias

class TokenLayer:
    n_tokens: Final[int]
    n_inputs: Final[int]
    n_outputs: Final[int]

class LayerNorm(TokenLayer):
    def __init__(
        self, instruction_set: InstructionSet, n_tokens: int, width: int, epsilon: float
    ) -> None: ...

class TokenEmbedding(TokenLayer):
    def __init__(
        self, instruction_set: InstructionSet, weights: np.ndarray, positions: np.ndarray
    ) -> None: ...

class FeedForward(TokenLayer):
    def __init__(
        self, instruction_set: InstructionSet, norm: LayerNorm, widen: Affine, narrow: Affine
    ) -> None: ...
