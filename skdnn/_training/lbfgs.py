"""SciPy's L-BFGS on the engine's full-batch gradient."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np
from scipy.optimize import minimize

from skdnn._data.blas import one_blas_thread
from skdnn._plan.prediction import NonFiniteError
from skdnn._plan.training import Run
from skdnn._training.monitor import Monitor
from skdnn._training.settings import Settings

MOST_RESTARTS = 6


class _Stop(Exception):
    pass


class _Problem:
    """The networks' summed objectives, as a function of their trained parameters, in float64."""

    def __init__(self, runs: Sequence[Run], l2: float) -> None:
        self.runs, model = runs, runs[0].model
        trained, strengths = np.zeros(model.network_size, dtype=bool), np.zeros(model.network_size)
        for slots in model.slots.values():
            for slot in slots:
                slot.view(trained)[...] = slot.array.rate_factor > 0
                slot.view(strengths)[...] = l2 * slot.array.penalised
        self.places = np.flatnonzero(trained)
        self.strengths = strengths[self.places]
        self.losses = np.full(len(runs), np.nan)
        self.first_loss = float("nan")
        self.unit = 1.0  # of a point's coordinates

    def present_point(self) -> np.ndarray:
        weights = [run.model.buffer[self.places] for run in self.runs]
        return np.concatenate(weights, dtype=float) / self.unit

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        parts = point.reshape(len(self.runs), -1) * self.unit
        gradients = self.strengths * parts
        for number, (run, part) in enumerate(zip(self.runs, parts, strict=True)):
            with np.errstate(over="ignore"):
                run.model.buffer[self.places] = part
            # At step zero, batch normalisation's running statistics become the whole batch's.
            loss, gradient = run.full_gradient(step=0)
            gradients[number] += gradient[self.places]
            self.losses[number] = loss + float(np.sum(self.strengths * part**2)) / 2
        loss = float(self.losses.sum())
        if isfinite(loss) and np.isfinite(gradients).all():
            self.first_loss = self.first_loss if isfinite(self.first_loss) else loss
            return loss, gradients.ravel() * self.unit
        if not isfinite(self.first_loss):
            raise NonFiniteError
        return 2 * self.first_loss + 1, np.zeros_like(point)  # sends the line search back


def run_lbfgs(runs: Sequence[Run], n_rows: int, settings: Settings, monitor: Monitor) -> bool:
    """Return False if it ran out of iterations or evaluations while `tol` was still waiting."""
    problem = _Problem(runs, settings.l2)

    def end_iteration(point: np.ndarray) -> None:
        # The accepted point is the one that the line search evaluated last.
        plain_losses = [run.trainer.plain_loss for run in runs]
        monitor.end_epoch(problem.losses.tolist(), plain_losses, n_rows)
        has_plateaued = all(watch.has_plateaued for watch in monitor.watches)
        if monitor.interrupted or (monitor.stops_early and has_plateaued):
            raise _Stop
        monitor.observer.begin_epoch()

    monitor.observer.begin_epoch()
    try:
        with one_blas_thread():
            result = _minimise(problem, settings, monitor, end_iteration)
        if not monitor.history.n_iter:
            end_iteration(result.x)
    except _Stop:
        return True
    # A line search that fails has reached the limit of float32, which is convergence here.
    return result.status != 1 or settings.tol is None


def _minimise(problem: _Problem, settings: Settings, monitor: Monitor, callback: Any) -> Any:
    """SciPy's first step has length one, which float32 cannot feel in a loss of large targets."""
    n_evaluations = 0
    for _ in range(MOST_RESTARTS):
        options = {
            "maxiter": settings.max_iter - monitor.history.n_iter,
            "maxfun": settings.max_fun - n_evaluations,
            "gtol": (settings.tol or 0) * problem.unit,
        }
        result = minimize(
            problem.evaluate,
            problem.present_point(),
            method="L-BFGS-B",
            jac=True,
            callback=callback,
            options=options | ({"ftol": 0} if settings.tol is None else {}),
        )
        loss, gradient = problem.evaluate(result.x)
        n_evaluations += result.nfev
        is_stuck = loss > 0.99 * problem.first_loss and abs(gradient).max() > problem.unit
        if result.status == 1 or not is_stuck:
            break
        problem.unit *= 30
    return result
