"""Everything that a fit leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skdnn._data.columns import Encoder
from skdnn._data.layout import Layout
from skdnn._data.narrowing import Narrowing
from skdnn._data.profile import describe_wrong_pixels, warn_if_rescaled
from skdnn._data.samples import Reading, check_columns, check_samples
from skdnn._data.signals import Padded
from skdnn._data.targets import Targets
from skdnn._engine.memory import zeros
from skdnn._plan.model import Model
from skdnn._rules import NONE, integer, real, ruled
from skdnn._training.history import History
from skdnn._warnings import warn
from skdnn.layers import Layer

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
    narrowing: Narrowing | None = None  # it comes before the layout, as the encoder does
    profile: np.ndarray | None = None  # of the values that the layout gives
    automatic_layers: tuple[Layer, ...] | None = None  # if the rules wrote some
    is_pretrained: bool = False

    @property
    def given_shape(self) -> tuple[int, ...]:
        """Of one of the user's samples."""
        if self.encoder:
            return (self.encoder.n_columns,)
        return (self.narrowing.width,) if self.narrowing else self.layout.given_shape

    @property
    def n_features(self) -> int:
        return self.given_shape[0]

    def read(self, X: Any, name: str = "X") -> Any:
        """Validate samples that are to be predicted, and take the columns that have weights."""
        return self.narrow(self.check(X, name), name)

    def narrow(self, X: Any, name: str = "X") -> Any:
        return self.narrowing.take(X, self.reading.imputes, name) if self.narrowing else X

    def check(self, X: Any, name: str = "X") -> Any:
        if self.encoder:
            return self.encoder.encode(check_columns(X, self.encoder, self.reading, name), name)
        if self.model.graph.takes_any_length:
            X = self.layout.pad_other_lengths(X, name)
        return check_samples(X, self.reading, self.given_shape, name)

    def model_for(self, X: Any) -> Model:
        """The model as it reads these validated samples."""
        return self.model.for_padded_signals(X.shape[1]) if isinstance(X, Padded) else self.model

    def check_scale(self, X: Any, name: str = "X") -> None:
        if self.profile is not None and not isinstance(X, Padded):
            warn_if_rescaled(self.layout.arrange(X), self.profile, name, name == "X_val")
        elif (unit := self.model.scaling.integer_unit) != 1 and (
            complaint := describe_wrong_pixels(X, np.arange(len(X)), unit, name)
        ):
            warn(complaint)

    def copy(self) -> "Fitted":
        """One that further training leaves alone."""
        return replace(
            self, model=self.model.copy(), solver=self.solver.copy(), history=self.history.copy()
        )
