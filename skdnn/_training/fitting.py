"""One call of `fit` or `partial_fit`. It changes nothing that it is given."""

import secrets
import warnings
from typing import Any

from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning

from skdnn import _defaults
from skdnn._data.classes import Classes
from skdnn._data.rows import hold_out
from skdnn._graph.shapes import Shape
from skdnn._plan.prediction import NonFiniteError
from skdnn._rules import configure
from skdnn._training import failures
from skdnn._training.intake import Intake
from skdnn._training.job import Job
from skdnn._training.monitor import Observer
from skdnn._training.run import Split, train
from skdnn._training.settings import Settings
from skdnn._training.start import carry_on, start
from skdnn._training.state import Fitted


def fit(job: Job, earlier: Fitted | None, observer: Observer) -> Fitted:
    """`earlier` is the state to carry on from, or None to start afresh."""
    seed = earlier.solver.seed if earlier else _draw_seed(job.params["random_state"])
    intake = Intake(job, earlier, seed)
    data = intake.training
    given = None if job.validation is None else intake.read_validation(job.validation)
    if earlier and not len(data.rows):
        return earlier

    params = _resolve(job, intake, earlier)
    settings, n_networks = configure(Settings, params), params["n_networks"]
    split = Split([data] * n_networks, [given] if given else [])
    if settings.early_stopping and not given and not job.is_stream:
        folds = hold_out(
            data, settings.validation_fraction, intake.targets.has_strata, seed, n_networks
        )
        split = Split(*map(list, zip(*folds, strict=True)))
    if earlier:
        fitted = carry_on(earlier, params, intake)
    else:
        fitted = start(params, intake, split.training[0] if n_networks == 1 else data, seed)
    settings.check(fitted.model.graph)
    fitted.model.graph.end_of_layer(params["transform_layer"], "transform_layer")

    try:
        settings = settings.for_one_epoch() if job.is_stream else settings
        converged = train(fitted, split, settings, observer)
    except NonFiniteError:
        raise failures.explain_training(fitted, data, given) from None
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
        linearity=lambda: intake.trend_fit.score,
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
