"""Everything that a fit leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skdnn._defaults import Choice
from skdnn._engine.memory import zeros
from skdnn._graph.architecture import Architecture
from skdnn._graph.nodes import Affine
from skdnn._inputs.bounds import Bounds
from skdnn._inputs.maps import MapReader
from skdnn._inputs.pixels import check_pretrained_pixels
from skdnn._inputs.profile import warn_if_rescaled
from skdnn._inputs.reader import Reader
from skdnn._inputs.samples import Reading
from skdnn._inputs.signals import Padded
from skdnn._plan.lengths import holding
from skdnn._plan.model import Model
from skdnn._rules import NONE, configure, integer, real, ruled
from skdnn._targets.base import Targets
from skdnn._training.history import History

_LOSS = NONE | real("(-inf, inf)")


@dataclass(kw_only=True)
class SolverState:
    """What the next call needs to carry on exactly where the last one stopped."""

    moments: np.ndarray  # two rows laid out like the model's buffer
    seed: int = ruled(integer(0, 2**64 - 1))
    mean_weight: float = ruled(real("(0, inf)"))
    steps: int = ruled(integer(0, 2**62), 0)
    epochs: int = ruled(integer(0, 2**62), 0)
    rate_factor: float = ruled(real("(0, 1]"), 1.0)  # what the adaptive schedule has left
    # After a fit whose step size fell to zero: the loss at its start and at its end, and a running
    # mean of the loss on the rows of later streams.
    first_loss: float | None = ruled(_LOSS, None)
    settled_loss: float | None = ruled(_LOSS, None)
    recent_loss: float | None = ruled(_LOSS, None)

    def seeds(self, n_networks: int) -> list[int]:
        others = np.random.SeedSequence(self.seed).generate_state(n_networks - 1, np.uint64)
        return [self.seed, *others.tolist()]

    def copy(self) -> "SolverState":
        moments = zeros(*self.moments.shape)
        moments[:] = self.moments
        return replace(self, moments=moments)

    def restart(self) -> None:
        """The losses stay, so that a stream still follows a finished fit with small steps."""
        self.moments, self.steps, self.rate_factor = zeros(*self.moments.shape), 0, 1.0


@dataclass(frozen=True)
class Fitted:
    choice: Choice  # of the last call
    reader: Reader
    targets: Targets
    model: Model
    solver: SolverState
    history: History
    profile: np.ndarray | None = None  # of the values that the reader gives
    is_pretrained: bool = False
    bounds: Bounds | None = None  # on the values that the reader gives

    @property
    def params(self) -> Mapping[str, Any]:
        return self.choice.params

    @property
    def reading(self) -> Reading:
        return self.reader.reading

    @property
    def n_features(self) -> int:
        return self.reader.given_shape[0]

    def clip(self, X: Any) -> Any:
        return self.bounds.clip(X) if self.bounds else X

    @property
    def body_depth(self) -> int:
        """How many dense and convolution layers `freeze` can reach: none of a new head's."""
        new = configure(Architecture, self.params).dense_sizes if self.is_pretrained else ()
        return len(self.model.graph.of_kind(Affine)) - 1 - len(new)

    def model_for(self, X: Any) -> Model:
        """The model as it trains on these validated samples."""
        if isinstance(X, Padded) and isinstance(self.reader, MapReader):
            return self.model.with_usual_length(self.reader.usual_length)
        return self.model

    @property
    def widest_model(self) -> Model:
        """For the longest signal in training, where a map or an input must have one shape."""
        if isinstance(self.reader, MapReader) and self.reader.any_length:
            return holding(self.model, self.reader.given_length)
        return self.model

    def check_scale(self, X: Any, name: str = "X") -> None:
        if (unit := self.model.scaling.integer_unit) != 1:
            check_pretrained_pixels(X, np.arange(len(X)), unit, name)
            return
        self.reader.check_scale(X, name)
        if self.profile is not None:
            warn_if_rescaled(X, self.profile, name, name == "X_val")

    def copy(self) -> "Fitted":
        """One that further training leaves alone."""
        return replace(
            self, model=self.model.copy(), solver=self.solver.copy(), history=self.history.copy()
        )
