"""How `partial_fit` follows a `fit` whose step size fell to zero.

Such a model is at rest, and the schedule's peak would throw it out. So the step size follows how
much worse the new rows fare than the old ones did, as Polyak's does: it is small for rows of the
same kind, and grows when the stream has drifted.
"""

from dataclasses import replace
from math import exp, isfinite, sqrt

from skdnn._data.rows import Data
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted, SolverState

MEMORY_ROWS = 256
RESTING_SHARE, DRIFTING_SHARE = 0.02, 1.0  # of the peak step size
FEWEST_ROWS = 8  # for batch statistics
FEWEST_FALLING_STEPS = 8


def follow_stream(solver: SolverState, settings: Settings, loss: float, n_rows: int) -> Settings:
    """`loss` is that of the new rows, before training on them."""
    first, settled, recent = solver.first_loss, solver.settled_loss, solver.recent_loss
    assert first is not None and settled is not None and recent is not None
    loss = min(loss, 4 * first) if isfinite(loss) else recent  # one wild row is no drift
    recent = solver.recent_loss = loss + (recent - loss) * exp(-n_rows / MEMORY_ROWS)
    excess = max(0.0, recent - settled) / max(first, 1e-30)
    share = min(DRIFTING_SHARE, RESTING_SHARE + excess)
    # A short batch takes a step that is as much shorter.
    share *= min(1.0, sqrt(n_rows / settings.batch_size))
    falls = n_rows >= FEWEST_FALLING_STEPS * settings.batch_size
    return replace(
        settings,
        learning_rate="cosine" if falls else "constant",
        learning_rate_init=settings.learning_rate_init * share,
    )


def is_unfair_sample(fitted: Fitted, data: Data) -> bool:
    """Whether a stream's rows would make worse batch statistics than the model has."""
    if fitted.solver.settled_loss is not None:
        return True
    n_rows = len(data.rows)
    is_one_class = (
        fitted.targets.has_strata and (data.codes[data.rows] == data.codes[data.rows[0]]).all()
    )
    return (n_rows < FEWEST_ROWS or is_one_class) and fitted.history.t >= 16 * min(
        n_rows, FEWEST_ROWS
    )
