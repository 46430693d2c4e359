"""Everything that a fit leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skdnn._data.columns import Encoder
from skdnn._data.layout import Layout
from skdnn._data.samples import Reading, read_samples
from skdnn._data.targets import Targets
from skdnn._engine.memory import zeros
from skdnn._plan.model import Model
from skdnn._rules import integer, real, ruled
from skdnn._training.history import History


@dataclass(kw_only=True)
class SolverState:
    """What the next call needs to carry on exactly where the last one stopped."""

    moments: np.ndarray  # two rows laid out like the model's buffer
    seed: int = ruled(integer(0, 2**64 - 1))
    mean_weight: float = ruled(real("(0, inf)"))
    steps: int = ruled(integer(0, 2**62), 0)
    epochs: int = ruled(integer(0, 2**62), 0)
    rate_factor: float = ruled(real("(0, 1]"), 1.0)  # what the adaptive schedule has left

    def seeds(self, n_networks: int) -> list[int]:
        others = np.random.SeedSequence(self.seed).generate_state(n_networks - 1, np.uint64)
        return [self.seed, *others.tolist()]

    def copy(self) -> "SolverState":
        moments = zeros(*self.moments.shape)
        moments[:] = self.moments
        return replace(self, moments=moments)


@dataclass(frozen=True)
class Fitted:
    params: Mapping[str, Any]  # those of the last call, as plain values with no "auto"
    reading: Reading
    encoder: Encoder | None  # None for a table of numbers alone, or for maps
    layout: Layout  # of what the encoder gives
    targets: Targets
    model: Model
    solver: SolverState
    history: History

    @property
    def n_features(self) -> int:
        return self.encoder.n_columns if self.encoder else self.layout.given_shape[0]

    def read(self, X: Any, name: str = "X") -> Any:
        """Validate samples that are to be predicted."""
        return read_samples(X, self.reading, self.encoder, self.layout.given_shape, name)

    def copy(self) -> "Fitted":
        """One that further training leaves alone."""
        return replace(
            self, model=self.model.copy(), solver=self.solver.copy(), history=self.history.copy()
        )
