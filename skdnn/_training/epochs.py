"""The loop over epochs of the stochastic solvers."""

from math import isfinite

from skdnn._engine.kernels.contracts import SolverKind
from skdnn._plan.prediction import NonFiniteError
from skdnn._plan.training import Run
from skdnn._training import schedules
from skdnn._training.monitor import Monitor
from skdnn._training.settings import Settings
from skdnn._training.state import SolverState

ADAPTIVE_DIVISOR = 5
SMALLEST_ADAPTIVE_RATE = 1e-6


def run_epochs(
    run: Run, n_rows: int, settings: Settings, solver: SolverState, monitor: Monitor
) -> bool:
    """Return False if `tol` was still waiting when the epochs ran out."""
    run.optimiser.configure(
        SolverKind[settings.solver.upper()],
        solver.moments,
        momentum=settings.momentum,
        nesterov=settings.nesterovs_momentum,
        beta_1=settings.beta_1,
        beta_2=settings.beta_2,
        epsilon=settings.epsilon,
        l1=settings.l1,
        l2=settings.l2,
        weight_decay=settings.weight_decay,
    )
    schedule, n_epochs = settings.learning_rate, settings.max_iter
    n_steps = -(-n_rows // settings.batch_size)
    may_stop = monitor.stops_early or settings.tol is not None
    if schedule != "adaptive":
        solver.rate_factor = 1.0

    for epoch in range(n_epochs):
        monitor.observer.begin_epoch()
        peak = settings.learning_rate_init * solver.rate_factor
        rates = peak * schedules.rate_multiples(
            schedule, epoch, n_epochs, n_steps, monitor.history.t, settings.power_t
        )
        loss = run.trainer.run_epoch(
            rates, solver.steps, solver.epochs if settings.shuffle else None
        )
        if not isfinite(loss):
            raise NonFiniteError
        solver.steps += n_steps
        solver.epochs += 1
        monitor.end_epoch(loss, n_rows)

        if monitor.interrupted:
            return True
        if epoch < schedules.peak_epoch(schedule, n_epochs):
            monitor.stale_epochs = 0
        if monitor.has_plateaued:
            if schedule == "adaptive" and peak > SMALLEST_ADAPTIVE_RATE:
                solver.rate_factor /= ADAPTIVE_DIVISOR
                monitor.stale_epochs = 0
            elif may_stop:
                return True
    return settings.tol is None or schedule in schedules.NEED_HORIZON
