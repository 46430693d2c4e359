"""One call of `fit` or `partial_fit`. It changes nothing that it is given."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import exp, inf
from typing import Any

import numpy as np

from skdnn import _defaults
from skdnn._data import moves, traits
from skdnn._defaults import Choice
from skdnn._graph.shapes import Shape
from skdnn._inputs.maps import MapReader
from skdnn._inputs.sparse import SparseReader
from skdnn._plan.prediction import NonFiniteError
from skdnn._rules import configure
from skdnn._targets.base import Goal
from skdnn._targets.classes import Classes
from skdnn._training import cautions, failures
from skdnn._training.intake import Intake
from skdnn._training.job import Job
from skdnn._training.monitor import Observer
from skdnn._training.run import Parts, train
from skdnn._training.settings import Settings
from skdnn._training.start import carry_on, start
from skdnn._training.state import Fitted

MOST_RETRIES = 10
BLOWN_UP = 5  # times the first loss
REBOUND = 3  # times the least loss so far


def fit(job: Job, earlier: Fitted | None, observer: Observer) -> Fitted:
    """`earlier` is the state to carry on from, or None to start afresh."""
    seed = earlier.solver.seed if earlier else _draw_seed(job.params["random_state"])
    intake = Intake(job, earlier, seed)
    if earlier and not len(intake.training.rows):
        return earlier
    choice = _choose(job, intake)
    try:
        return _find_stable_fit(job, intake, choice, seed, observer)
    except MemoryError as error:
        reason = str(error) or "An allocation failed"
    # Raised out here, it does not keep alive the buffers that were made.
    raise failures.explain_memory(reason, choice.params)


def _find_stable_fit(
    job: Job, intake: Intake, choice: Choice, seed: int, observer: Observer
) -> Fitted:
    """SGD's stable step size depends on the data's curvature, which only a trial shows."""
    is_open = job.params["learning_rate_init"] == "auto" and choice.params["solver"] == "sgd"
    if intake.earlier or not is_open:
        return _attempt(job, intake, choice, seed, observer)
    if choice.params["loss"] == "poisson":  # its curvature is the mean count
        _, log_means = intake.targets.start(intake.training, choice.params["scaling"] is not None)
        choice = _with_shorter_step(choice, max(1, exp(log_means.max()) / 2))
    for _ in range(MOST_RETRIES):
        with suppress(failures.DivergenceError):
            if _was_stable(fitted := _attempt(job, intake, choice, seed, observer)):
                return fitted
        choice = _with_shorter_step(choice, 4)
    return _attempt(job, intake, choice, seed, observer)


def _with_shorter_step(choice: Choice, divisor: float) -> Choice:
    step = choice.params["learning_rate_init"] / divisor
    return choice._replace(params={**choice.params, "learning_rate_init": step})


def _was_stable(fitted: Fitted) -> bool:
    """Not if the loss blew up, or fell and then came most of the way back."""
    losses, first = np.array(fitted.history.plain_loss_curve), fitted.solver.first_loss or inf
    rebounds = (losses > REBOUND * np.minimum.accumulate(losses)) & (losses > losses[0] / 2)
    return losses.max() <= BLOWN_UP * first and not rebounds.any()


def _attempt(job: Job, intake: Intake, choice: Choice, seed: int, observer: Observer) -> Fitted:
    data, params = intake.training, choice.params
    settings, n_networks = configure(Settings, params), params["n_networks"]
    intake.targets = replace(intake.targets, goal=configure(Goal, params))  # with no "auto" left
    split = Parts([data] * n_networks, [])
    if settings.early_stopping and not job.validation and not job.is_stream:
        if params.get("linear_trend") and not intake.earlier:
            # Each row's residual is then that of a trend that has not seen it.
            data = replace(data, codes=data.codes + intake.trend_fit.optimism(data.X))
        folds = intake.plan.for_networks(n_networks, settings.validation_fraction)
        split = Parts(*([replace(data, rows=x) for x in side] for side in zip(*folds, strict=True)))
    if intake.earlier:
        fitted = carry_on(intake.earlier, choice, intake)
    else:
        fitted = start(
            choice, intake, job.body, split.training[0] if n_networks == 1 else data, seed
        )
    given = job.validation and intake.read_validation(job.validation, fitted)
    split = split._replace(validation=[given]) if given else split
    settings.check(fitted.body_depth)
    fitted.model.graph.end_of_layer(params["transform_layer"], "transform_layer")
    cautions.before_training(job, intake, params)
    try:
        converged = train(fitted, split, settings, observer, job.is_stream)
    except NonFiniteError:
        raise failures.explain_training(fitted, data, given or None) from None
    cautions.after_training(job, fitted, data, converged)
    return fitted


def _choose(job: Job, intake: Intake) -> Choice:
    data, reader, body, earlier = intake.training, intake.reader, job.body, intake.earlier
    is_sparse = isinstance(reader, SparseReader)

    def of_classes(trait: Callable[..., float], *others: Any) -> float:
        has_classes = intake.targets.has_strata
        return trait(data.X, data.codes[:, 0], data.rows, *others) if has_classes else 1.0

    def keeps_classes_apart(move: str, size: float) -> bool:
        classes = traits.number_classes(data.codes)
        return moves.keeps_classes_apart(data.X, classes, data.rows, intake.plan.groups, move, size)

    facts = _defaults.Facts(
        keeps_classes_apart=keeps_classes_apart,
        n_rows=len(data.rows),
        sample=Shape.of(reader.given_shape if is_sparse else reader.sample_shape),
        n_outputs=intake.targets.n_outputs,
        is_classification=job.task is Classes,
        rarest_share=traits.rarest_share(data)
        if job.task is Classes and reader.reading.takes_maps
        else 1.0,
        is_sparse=is_sparse,
        has_validation_set=job.validation is not None,
        is_stream=job.is_stream,
        has_unequal_lengths=isinstance(reader, MapReader) and reader.any_length,
        is_pretrained=bool(body or (earlier and earlier.is_pretrained)),
        body=body.model.graph if body else None,
        is_timm=bool(body and not body.source),
        n_independent=lambda: intake.plan.n_independent,
        trend_fit=lambda: intake.trend_fit,
        evenness=lambda: traits.evenness(data, intake.targets.has_strata and job.is_stream),
        handedness=lambda: of_classes(traits.handedness),
        kinship=lambda: of_classes(traits.kinship, intake.plan.groups),
    )
    read = {name: x for name, x in reader.params.items() if job.params.get(name) == "auto"}
    return _defaults.resolve({**job.params, **read}, facts, earlier.choice if earlier else None)


def _draw_seed(random_state: Any) -> int:
    """NumPy's global generator is never used, so a fit leaves it untouched."""
    if random_state is None:
        return secrets.randbits(64)
    if isinstance(random_state, int):
        return random_state
    return int.from_bytes(random_state.bytes(8), "little")
