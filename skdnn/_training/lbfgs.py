"""SciPy's L-BFGS on the engine's full-batch gradient."""

from collections.abc import Sequence
from math import isfinite

import numpy as np
from scipy.optimize import Bounds, minimize

from skdnn._data.blas import one_blas_thread
from skdnn._graph.graph import OUTPUT
from skdnn._plan.prediction import NonFiniteError
from skdnn._plan.training import Run
from skdnn._training.monitor import Monitor
from skdnn._training.settings import Settings

LARGE_TARGETS = 1000


class _Stop(Exception):
    pass


class _Problem:
    """The networks' summed objectives, as a function of their trained parameters, in float64.

    SciPy's first step has length one, and its steps treat all coordinates alike. So for large
    targets the output layer is measured in their unit, and the loss in that of its first value.
    """

    def __init__(self, runs: Sequence[Run], l2: float, target_size: float) -> None:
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
        self.has_units, units = target_size > LARGE_TARGETS, np.ones(model.network_size)
        for slot in model.slots[OUTPUT]:
            slot.view(units)[...] = target_size
        self.units = units[self.places] if self.has_units else 1.0

    def present_point(self) -> np.ndarray:
        weights = [run.model.buffer[self.places] / self.units for run in self.runs]
        return np.concatenate(weights, dtype=float)

    def evaluate(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        parts = point.reshape(len(self.runs), -1) * self.units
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
        elif isfinite(self.first_loss):
            loss, gradients[:] = 2 * self.first_loss + 1, 0  # sends the line search back
        else:
            raise NonFiniteError
        loss_unit = (self.first_loss or 1.0) if self.has_units else 1.0
        gradients *= self.units / loss_unit
        return loss / loss_unit, gradients.ravel()


def run_lbfgs(
    runs: Sequence[Run],
    n_rows: int,
    target_size: float,
    settings: Settings,
    monitor: Monitor,
    bounds: np.ndarray | None,
) -> bool:
    """Return False if it ran out of iterations or evaluations while `tol` was still waiting."""
    problem = _Problem(runs, settings.l2, target_size)
    # Each is zero or infinite, so the same in any unit.
    box = None if bounds is None else Bounds(*np.tile(bounds[:, problem.places], len(runs)))

    def end_iteration(point: np.ndarray) -> None:
        # The accepted point is the one that the line search evaluated last.
        plain_losses = [run.trainer.plain_loss for run in runs]
        monitor.end_epoch(problem.losses.tolist(), plain_losses, n_rows)
        has_plateaued = all(watch.has_plateaued for watch in monitor.watches)
        if monitor.interrupted or (monitor.stops_early and has_plateaued):
            raise _Stop
        if monitor.history.n_iter < settings.max_iter:
            monitor.observer.begin_epoch()

    options = {"maxiter": settings.max_iter, "maxfun": settings.max_fun, "gtol": settings.tol or 0}
    monitor.observer.begin_epoch()
    try:
        with one_blas_thread():
            result = minimize(
                problem.evaluate,
                problem.present_point(),
                method="L-BFGS-B",
                jac=True,
                bounds=box,
                callback=end_iteration,
                options=options | ({"ftol": 0} if settings.tol is None else {}),
            )
        problem.evaluate(result.x)  # a line search that failed has left other weights
        if not monitor.history.n_iter:
            end_iteration(result.x)
    except _Stop:
        return True
    # A line search that fails has reached the limit of float32, which is convergence here.
    return result.status != 1 or settings.tol is None
