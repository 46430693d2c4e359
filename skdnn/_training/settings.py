"""The parameters that say how a network is trained, with no "auto" left."""

from dataclasses import dataclass

from skdnn._engine import machine
from skdnn._warnings import warn


@dataclass(frozen=True)
class Settings:
    """Each field means what the estimators' parameter of its name does."""

    penalty: str | None
    alpha: float
    l1_ratio: float
    weight_decay: float

    solver: str
    learning_rate: str
    learning_rate_init: float
    momentum: float
    nesterovs_momentum: bool
    power_t: float
    beta_1: float
    beta_2: float
    epsilon: float
    max_fun: int
    shuffle: bool
    batch_size: int
    average_weights: bool

    max_iter: int
    tol: float | None
    n_iter_no_change: float
    early_stopping: bool
    validation_fraction: float

    verbose: int
    n_threads: int | None
    precision: str

    freeze: int | str
    calibrate: bool = False

    @property
    def l1(self) -> float:
        return self.alpha * {"l1": 1.0, "elasticnet": self.l1_ratio}.get(self.penalty or "", 0.0)

    @property
    def l2(self) -> float:
        shares = {"l2": 1.0, "elasticnet": 1 - self.l1_ratio}
        return self.alpha * shares.get(self.penalty or "", 0.0)

    def check(self, body_depth: int) -> None:
        """Refuse what cannot go together."""
        if self.freeze != "all" and int(self.freeze) > body_depth:
            raise ValueError(
                f"freeze={self.freeze}, but the body has {body_depth} dense or convolution layers."
            )
        if self.learning_rate_init * self.weight_decay >= 1:
            raise ValueError(
                f"weight_decay={self.weight_decay} times learning_rate_init="
                f"{self.learning_rate_init} must be below 1, or each step would erase the weights."
            )
        if self.precision == "bfloat16" and not self.uses_bfloat16:
            _warn_once(
                "precision='bfloat16' needs an AMD processor with AVX-512 BF16, and the avx512 "
                "kernels; elsewhere it would be no faster. Training uses float32."
            )

    @property
    def uses_bfloat16(self) -> bool:
        return self.precision == "bfloat16" and machine.active.has_bfloat16


_warned: set[str] = set()


def _warn_once(message: str) -> None:
    # Python's own record of shown warnings is reset by every `catch_warnings`, so by each search.
    if message not in _warned:
        _warned.add(message)
        warn(message)
