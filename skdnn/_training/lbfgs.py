"""SciPy's L-BFGS on the engine's full-batch gradient."""

from math import isfinite

import numpy as np
from scipy.optimize import minimize

from skdnn._plan.prediction import NonFiniteError
from skdnn._plan.training import Run
from skdnn._training.monitor import Monitor
from skdnn._training.settings import Settings


class _Stop(Exception):
    pass


class _Problem:
    """The objective as a function of the trained parameters alone, in float64."""

    def __init__(self, run: Run, l2: float) -> None:
        self.run, self.buffer = run, run.model.buffer
        trained, strengths = np.zeros(len(self.buffer), dtype=bool), np.zeros(len(self.buffer))
        for slots in run.model.slots.values():
            for slot in slots:
                slot.view(trained)[...] = slot.array.rate_factor > 0
                slot.view(strengths)[...] = l2 * slot.array.penalised
        self.places = np.flatnonzero(trained)
        self.strengths = strengths[self.places]
        self.loss = self.first_loss = float("nan")

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        with np.errstate(over="ignore"):
            self.buffer[self.places] = point
        # At step zero, batch normalisation's running statistics become those of the whole batch.
        loss, gradient = self.run.full_gradient(step=0)
        gradient = gradient[self.places] + self.strengths * point
        self.loss = loss + float(np.sum(self.strengths * point**2)) / 2
        if isfinite(self.loss) and np.isfinite(gradient).all():
            self.first_loss = self.first_loss if isfinite(self.first_loss) else self.loss
            return self.loss, gradient
        if not isfinite(self.first_loss):
            raise NonFiniteError
        return 2 * self.first_loss + 1, np.zeros_like(point)  # sends the line search back


def run_lbfgs(run: Run, n_rows: int, settings: Settings, monitor: Monitor) -> bool:
    """Return False if it ran out of iterations or evaluations while `tol` was still waiting."""
    problem = _Problem(run, settings.l2)

    def end_iteration(point: np.ndarray) -> None:
        # The accepted point is the one that the line search evaluated last.
        monitor.observer.begin_epoch()
        monitor.end_epoch(problem.loss, n_rows)
        if monitor.interrupted or (monitor.stops_early and monitor.has_plateaued):
            raise _Stop

    options = {"maxiter": settings.max_iter, "maxfun": settings.max_fun, "gtol": settings.tol or 0}
    try:
        result = minimize(
            problem.evaluate,
            problem.buffer[problem.places].astype(np.float64),
            method="L-BFGS-B",
            jac=True,
            callback=end_iteration,
            options=options | ({"ftol": 0} if settings.tol is None else {}),
        )
        problem.evaluate(result.x)
        if not monitor.history.n_iter:
            end_iteration(result.x)
    except _Stop:
        return True
    # A line search that fails has reached the limit of float32, which is convergence here.
    return result.status != 1 or settings.tol is None
