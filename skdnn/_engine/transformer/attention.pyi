from collections.abc import Sequence

from skdnn._engine.machine import InstructionSet
from skdnn._engine.transformer.layers import Affine, LayerNorm, TokenLayer

class Attention(TokenLayer):
    def __init__(
        self,
        instruction_set: InstructionSet,
        norm: LayerNorm,
        n_heads: int,
        inward: Sequence[Affine],
        outward: Affine,
    ) -> None: ...
