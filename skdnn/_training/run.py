"""Trains a fitted state, in place, on rows that have been read and checked."""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite

import numpy as np

from skdnn._data import samples
from skdnn._data.rows import Data
from skdnn._plan.prediction import NonFiniteError
from skdnn._plan.training import Examples, training_run
from skdnn._training.epochs import run_epochs
from skdnn._training.lbfgs import run_lbfgs
from skdnn._training.monitor import Monitor, Observer, Score
from skdnn._training.progress import progress_report
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted


def train(
    fitted: Fitted, training: Data, validation: Data | None, settings: Settings, observer: Observer
) -> bool:
    """Return False if a stopping rule was still waiting at the end."""
    examples, n_rows = _examples(fitted, training, fitted.solver.mean_weight), len(training.rows)
    with (
        training_run(
            fitted.model,
            examples,
            fitted.targets.objective,
            batch_size=n_rows if settings.solver == "lbfgs" else settings.batch_size,
            seed=fitted.solver.seed,
            n_threads=settings.n_threads,
            bfloat16=settings.uses_bfloat16,
        ) as run,
        progress_report(settings.verbose, settings.max_iter) as report,
    ):
        score = None
        if validation is not None:
            loss = run.loss_function(_examples(fitted, validation, validation.mean_weight))
            score = _score(loss, observer.scorer(fitted, validation))
        monitor = Monitor(fitted, settings, score, report, observer)
        observer.begin(fitted, settings.max_iter)
        if settings.solver == "lbfgs":
            converged = run_lbfgs(run, n_rows, settings, monitor)
        else:
            converged = run_epochs(run, n_rows, settings, fitted.solver, monitor)
        monitor.restore_best_weights()
        # No later loss vouches for the last step.
        if not run.is_healthy(replace(examples, rows=examples.rows[:8])):
            raise NonFiniteError
    observer.end()
    return converged


def _examples(fitted: Fitted, data: Data, mean_weight: float) -> Examples:
    with np.errstate(over="ignore"):
        targets = np.ascontiguousarray(fitted.targets.scale(data.codes), dtype=np.float32)
        weights = None if data.weights is None else data.weights / mean_weight
        if weights is None and mean_weight != 1:
            weights = np.full(len(targets), 1 / mean_weight)
        weights = None if weights is None else weights.astype(np.float32)
    if not np.isfinite(targets[data.rows] if weights is not None else targets).all():
        raise ValueError("y contains values too large for float32 arithmetic; rescale it.")
    if weights is not None and not np.isfinite(weights).all():
        raise ValueError("sample_weight is too large beside the weights of the first call.")
    return Examples(samples.tidy(fitted.layout.arrange(data.X)), targets, weights, data.rows)


def _score(measure_loss: Callable[[], float], scorer: Score | None) -> Score:
    def by_loss() -> float:
        if not isfinite(loss := measure_loss()):
            raise NonFiniteError
        return -float(loss)

    def by_scorer() -> float:
        assert scorer is not None
        try:
            return scorer()
        except ValueError:
            by_loss()  # if the network has diverged, that is the error to report
            raise

    return by_loss if scorer is None else by_scorer
