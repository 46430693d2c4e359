"""Trains a fitted state, in place, on rows that have been read and checked."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from statistics import fmean
from typing import NamedTuple

import numpy as np

from skdnn._data.rows import Data
from skdnn._data.statistics import sample_of
from skdnn._engine.team import Team
from skdnn._plan.model import Model
from skdnn._plan.prediction import NonFiniteError, count_useful_threads
from skdnn._plan.threads import team_for
from skdnn._plan.training import Examples, LossMeter, training_runs
from skdnn._training import calibration, stream
from skdnn._training.epochs import run_epochs
from skdnn._training.examples import examples_of, work_in_advance
from skdnn._training.lbfgs import run_lbfgs
from skdnn._training.level import follow_level
from skdnn._training.monitor import Monitor, Observer, Score
from skdnn._training.monotone import weight_bounds
from skdnn._training.progress import progress_report
from skdnn._training.schedules import NEED_HORIZON
from skdnn._training.settings import Settings
from skdnn._training.state import Fitted


class Parts(NamedTuple):
    training: Sequence[Data]  # for each network; they differ only in their rows
    validation: Sequence[Data]  # for each network, one for them all, or none


class _Ending(NamedTuple):
    converged: bool
    first_loss: float
    loss_ceiling: float  # beyond it a network has diverged
    description: str | None


def train(
    fitted: Fitted, split: Parts, settings: Settings, observer: Observer, is_stream: bool
) -> bool:
    """Return False if a stopping rule was still waiting at the end."""
    examples = examples_of(fitted, split.training[0], fitted.solver.mean_weight)
    model = _model_to_train(fitted, split.training[0], settings, is_stream)
    if is_stream:
        settings = _for_stream(fitted, model, examples, settings)
    model, examples = work_in_advance(model, examples, settings)
    ending = _take_steps(fitted, model, examples, split, settings, observer)
    _check_health(fitted, model, examples, ending.loss_ceiling)
    if settings.calibrate and split.validation:
        calibration.calibrate(fitted, split.training[0], split.validation)
    if not is_stream:
        _note_losses(fitted, settings, ending.first_loss)
    if settings.verbose and ending.description:
        print(ending.description, flush=True)
    observer.end()
    return ending.converged


def _take_steps(
    fitted: Fitted,
    model: Model,
    examples: Examples,
    split: Parts,
    settings: Settings,
    observer: Observer,
) -> _Ending:
    """The engine's memory and threads last only as long as this call."""
    objective, n_rows = fitted.targets.objective, [len(data.rows) for data in split.training]
    held_out = _validation_examples(fitted, model, examples, split, settings)
    with (
        training_runs(
            model.copy() if settings.average_weights else model,
            [replace(examples, rows=data.rows) for data in split.training],
            objective,
            batch_size=max(n_rows) if settings.solver == "lbfgs" else settings.batch_size,
            seeds=fitted.solver.seeds(model.n_networks),
            n_threads=settings.n_threads,
            bfloat16=settings.uses_bfloat16,
        ) as runs,
        progress_report(settings.verbose, settings.max_iter) as report,
    ):
        meters = [LossMeter(*pair, objective, runs[0].team) for pair in held_out]
        judged = fitted.model.networks() if len(meters) > 1 else [fitted.model]
        scores = [
            _score(meter, observer.scorer(replace(fitted, model=part), data), settings.calibrate)
            for meter, part, data in zip(meters, judged, split.validation, strict=False)
        ]
        monitor = Monitor(fitted, settings, scores, report, observer)
        observer.begin(fitted, settings.max_iter)
        if settings.solver == "lbfgs":
            is_linear = fitted.targets.activation == "identity"
            size = (
                float(np.nanmean(abs(examples.targets[examples.rows]), dtype=float))
                if is_linear
                else 1
            )
            bounds = weight_bounds(fitted.model, fitted.reader)
            converged = run_lbfgs(runs, max(n_rows), size, settings, monitor, bounds)
        else:
            converged = run_epochs(runs, n_rows, fitted, settings, monitor)
    monitor.restore_best_weights()
    first_loss = fmean(run.trainer.first_loss for run in runs)
    ceiling = max(run.trainer.loss_ceiling for run in runs)
    return _Ending(converged, first_loss, ceiling, monitor.describe_end(settings.max_iter))


def _model_to_train(fitted: Fitted, data: Data, settings: Settings, is_stream: bool) -> Model:
    model, graph = fitted.model_for(data.X), fitted.model.graph
    n_frozen = fitted.body_depth if settings.freeze == "all" else int(settings.freeze)
    has_unfair_batches = settings.batch_size < stream.FEWEST_ROWS or not settings.shuffle
    fixes_statistics = (fitted.is_pretrained and has_unfair_batches) or (
        is_stream and stream.is_unfair_sample(fitted, data)
    )
    frozen = graph.first_layers(n_frozen) if settings.freeze else frozenset()
    return model.with_frozen(frozen, fixes_statistics)


def _for_stream(fitted: Fitted, model: Model, examples: Examples, settings: Settings) -> Settings:
    """One epoch, of no known number."""
    has_horizon = settings.learning_rate in NEED_HORIZON
    settings = replace(settings, max_iter=1, tol=None)
    if not has_horizon:
        return settings
    if fitted.solver.settled_loss is None:
        return replace(settings, learning_rate="constant")
    some = replace(examples, rows=sample_of(examples.rows, stream.MEMORY_ROWS))
    if fitted.params["loss"] == "squared_error" and fitted.targets.activation == "identity":
        follow_level(model, some)
    (loss,) = LossMeter(model, some, fitted.targets.objective, Team(1)).measure()
    return stream.follow_stream(fitted.solver, settings, float(loss), len(examples.rows))


def _note_losses(fitted: Fitted, settings: Settings, first_loss: float) -> None:
    solver, history = fitted.solver, fitted.history
    solver.first_loss = max(solver.first_loss or 0, first_loss)
    settled = history.plain_loss_curve[-1]
    if fitted.params["scoring"] == "loss" and history.best_validation_score is not None:
        settled = -history.best_validation_score
    # A fit that had nothing to learn gives no measure of drift.
    is_at_rest = settings.learning_rate in NEED_HORIZON and solver.first_loss > 0
    solver.settled_loss = solver.recent_loss = settled if is_at_rest else None


def _validation_examples(
    fitted: Fitted, model: Model, examples: Examples, split: Parts, settings: Settings
) -> list[tuple[Model, Examples]]:
    """`model` reads the training `examples`, which also hold the rows of any folds."""
    if len(split.validation) != 1:
        folds = zip(model.networks(), split.validation, strict=False)
        return [(network, replace(examples, rows=fold.rows)) for network, fold in folds]
    (data,) = split.validation
    own = examples_of(fitted, data, data.mean_weight)
    if data.X is split.training[0].X:
        return [(model, replace(own, X=examples.X))]
    whole = fitted.model_for(data.X).with_frozen(model.frozen, False)
    return [work_in_advance(whole, own, settings)]


def _score(meter: LossMeter, scorer: Score | None, calibrates: bool) -> Score:
    def by_loss() -> float:
        losses = meter.measure(calibration.TRIAL_FACTORS) if calibrates else meter.measure()
        if not isfinite(loss := float(losses.min())):
            raise NonFiniteError
        return -loss

    def by_scorer() -> float:
        assert scorer is not None
        try:
            return scorer()
        except ValueError:
            by_loss()  # if the network has diverged, that is the error to report
            raise

    return by_loss if scorer is None else by_scorer


def _check_health(fitted: Fitted, model: Model, examples: Examples, loss_ceiling: float) -> None:
    """No later loss vouches for the last step."""
    few = replace(examples, rows=examples.rows[:8])
    with team_for(count_useful_threads(model, len(few.rows)), fitted.params["n_threads"]) as team:
        (loss,) = LossMeter(model, few, fitted.targets.objective, team).measure()
    if not (np.isfinite(model.buffer).all() and loss <= loss_ceiling):
        raise NonFiniteError
