"""One call of `fit` or `partial_fit`. It changes nothing that it is given."""

import secrets
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning

from skdnn import _defaults
from skdnn._data.rows import Batch, hold_out
from skdnn._data.samples import Reading
from skdnn._data.targets import Classes, Goal, Targets
from skdnn._graph.shapes import Shape
from skdnn._plan.prediction import NonFiniteError
from skdnn._rules import configure
from skdnn._training import failures
from skdnn._training.intake import Intake
from skdnn._training.monitor import Observer
from skdnn._training.run import train
from skdnn._training.settings import Settings
from skdnn._training.start import carry_on, start
from skdnn._training.state import Fitted


@dataclass(frozen=True)
class Job:
    params: Mapping[str, Any]  # checked, and in their plain forms; some may be "auto"
    task: type[Targets]
    reading: Reading
    training: Batch
    validation: Batch | None = None
    classes: Any = None
    is_stream: bool = False  # one epoch, with no known end


def fit(job: Job, earlier: Fitted | None, observer: Observer) -> Fitted:
    """`earlier` is the state to carry on from, or None to start afresh."""
    goal = configure(Goal, job.params)
    intake = Intake(
        job.training,
        job.task,
        goal,
        job.reading,
        earlier,
        classes=job.classes,
        is_stream=job.is_stream,
    )
    training, validation = intake.training, None
    if job.validation is not None:
        validation = intake.read_validation(job.validation)
    if earlier and not len(training.rows):
        return earlier

    params = _resolve(job, intake, earlier)
    settings = configure(Settings, params)
    seed = earlier.solver.seed if earlier else _draw_seed(params["random_state"])
    if settings.early_stopping and validation is None and not job.is_stream:
        stratify = intake.targets.has_strata
        training, validation = hold_out(training, settings.validation_fraction, stratify, seed)
    if earlier:
        fitted = carry_on(earlier, params, intake.targets, training)
    else:
        reading = replace(job.reading, scaling=params["scaling"])
        fitted = start(params, reading, intake.layout, intake.targets, training, seed)
    settings.check(fitted.model.graph)
    fitted.model.graph.end_of_layer(params["transform_layer"], "transform_layer")

    try:
        settings = settings.for_one_epoch() if job.is_stream else settings
        converged = train(fitted, training, validation, settings, observer)
    except NonFiniteError:
        raise failures.explain_training(fitted, training, validation) from None
    if not converged:
        warnings.warn(
            f"The {settings.solver} solver used its max_iter={settings.max_iter} iterations"
            f"{' or max_fun' if settings.solver == 'lbfgs' else ''} before it converged. Raise the "
            f"limit, or pass tol=None to ask for a fixed number.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return fitted


def _resolve(job: Job, intake: Intake, earlier: Fitted | None) -> dict[str, Any]:
    facts = _defaults.Facts(
        n_rows=len(intake.training.rows),
        sample=Shape.of(intake.layout.sample_shape),
        n_outputs=intake.targets.n_outputs,
        is_classification=job.task is Classes,
        is_sparse=issparse(intake.training.X),
        has_validation_set=job.validation is not None,
        is_stream=job.is_stream,
    )
    read = {name: x for name, x in intake.layout.params.items() if job.params.get(name) == "auto"}
    return _defaults.resolve({**job.params, **read}, facts, earlier.params if earlier else {})


def _draw_seed(random_state: Any) -> int:
    """NumPy's global generator is never used, so a fit leaves it untouched."""
    if random_state is None:
        return secrets.randbits(64)
    if isinstance(random_state, int):
        return random_state
    return int.from_bytes(random_state.bytes(8), "little")
