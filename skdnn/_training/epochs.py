"""The loop over epochs of the stochastic solvers."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from skdnn._engine.bag import train_side_by_side
from skdnn._engine.kernels.contracts import SolverKind
from skdnn._plan.prediction import NonFiniteError
from skdnn._plan.training import Run, trains_side_by_side
from skdnn._training import schedules
from skdnn._training.monitor import Monitor
from skdnn._training.monotone import weight_bounds
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted

ADAPTIVE_DIVISOR = 5
SMALLEST_ADAPTIVE_RATE = 1e-6


def run_epochs(
    runs: Sequence[Run], n_rows: Sequence[int], fitted: Fitted, settings: Settings, monitor: Monitor
) -> bool:
    """Return False if `tol` was still waiting when the epochs ran out.

    Under `average_weights` the runs work on a copy of the model, which itself gets the averages.
    """
    _configure(runs, fitted, settings)
    solver, schedule, n_epochs = fitted.solver, settings.learning_rate, settings.max_iter
    n_steps = [-(-count // settings.batch_size) for count in n_rows]
    may_stop = monitor.stops_early or settings.tol is not None
    if schedule != "adaptive":
        solver.rate_factor = 1.0

    for epoch in range(n_epochs):
        monitor.observer.begin_epoch()
        running = monitor.running_networks
        plans = {count: _plan_epoch(fitted, settings, epoch, count) for count in set(n_steps)}
        for i in running:
            rates, shares = plans[n_steps[i]]
            order = solver.epochs if settings.shuffle else None
            runs[i].trainer.begin_epoch(rates, solver.steps, order, shares)
        if trains_side_by_side(fitted.model):
            train_side_by_side(runs[0].team, [runs[i].trainer for i in running])
        losses = [runs[i].trainer.finish_epoch() for i in running]
        if not all(map(isfinite, losses)):
            raise NonFiniteError
        if settings.average_weights:
            _copy_batch_statistics(runs, fitted)
        solver.steps += max(n_steps)
        solver.epochs += 1
        monitor.end_epoch(losses, [runs[i].trainer.plain_loss for i in running], max(n_rows))

        if epoch < schedules.peak_epoch(schedule, n_epochs):
            monitor.renew_patience()
        peak = settings.learning_rate_init * solver.rate_factor
        if schedule == "adaptive" and peak > SMALLEST_ADAPTIVE_RATE:
            if all(watch.has_plateaued for watch in monitor.watches):
                solver.rate_factor /= ADAPTIVE_DIVISOR
                monitor.renew_patience()
        elif may_stop:
            for watch in monitor.running:
                watch.has_stopped = watch.has_plateaued
        if monitor.interrupted or not monitor.running:
            return True
    return settings.tol is None or schedule in schedules.NEED_HORIZON


def _configure(runs: Sequence[Run], fitted: Fitted, settings: Settings) -> None:
    model, bounds = fitted.model, weight_bounds(fitted.model, fitted.reader)
    moments = fitted.solver.moments.reshape(2, model.n_networks, -1)
    for number, run in enumerate(runs):
        run.optimiser.configure(
            SolverKind[settings.solver.upper()],
            moments[:, number],
            momentum=settings.momentum,
            nesterov=settings.nesterovs_momentum,
            beta_1=settings.beta_1,
            beta_2=settings.beta_2,
            epsilon=settings.epsilon,
            l1=settings.l1,
            l2=settings.l2,
            weight_decay=settings.weight_decay,
            averages=model.parts_of(model.buffer)[number] if settings.average_weights else None,
            bounds=bounds,
        )


def _plan_epoch(
    fitted: Fitted, settings: Settings, epoch: int, n_steps: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each step's size, and its share in the weights' average."""
    place = epoch, settings.max_iter, n_steps
    multiples = schedules.rate_multiples(
        settings.learning_rate, *place, fitted.history.t, settings.power_t
    )
    rates = settings.learning_rate_init * fitted.solver.rate_factor * multiples
    return rates, schedules.average_shares(*place) if settings.average_weights else None


def _copy_batch_statistics(runs: Sequence[Run], fitted: Fitted) -> None:
    """They are running averages already."""
    model = fitted.model
    untrained = [x for slots in model.slots.values() for x in slots if not x.array.rate_factor]
    for run, averages in zip(runs, model.parts_of(model.buffer), strict=True):
        for slot in untrained:
            slot.view(averages)[...] = slot.view(run.model.buffer)
