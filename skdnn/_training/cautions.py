"""Warnings of a fit that works, but is unlikely to be what the user meant."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skdnn._data.rows import Data
from skdnn._targets.values import Values
from skdnn._training.intake import Intake
from skdnn._training.job import Job
from skdnn._training.state import Fitted
from skdnn._warnings import warn

FEWEST_SCALING_ROWS = 5
USUAL_TARGETS = 0.01, 100


def before_training(job: Job, intake: Intake, params: Mapping[str, Any]) -> None:
    # The MLP's default is 0.1, and is often spelt out where it has no effect.
    is_idle = not (params["early_stopping"] or job.validation or job.is_stream)
    if is_idle and job.params["validation_fraction"] not in ("auto", 0, 0.1):
        warn(
            f"validation_fraction={params['validation_fraction']} holds no rows out, because "
            f"early_stopping=False. To record a validation score without stopping, pass X_val and "
            f"y_val to fit."
        )
    n_rows, is_first = len(intake.training.rows), not (intake.earlier or job.body)
    learns_scale = params["scaling"] in ("standard", "robust") and not job.reading.takes_maps
    if job.is_stream and is_first and learns_scale and n_rows < FEWEST_SCALING_ROWS:
        warn(
            f"The first call of partial_fit fixes the scaling, and {n_rows} row(s) are too few to "
            f"show it. Give it a fair sample, or scale the data yourself and pass scaling=None."
        )


def after_training(job: Job, fitted: Fitted, data: Data, converged: bool) -> None:
    params = fitted.params
    if not converged:
        warn(
            f"The {params['solver']} solver used its max_iter={params['max_iter']} iterations"
            f"{' or max_fun' if params['solver'] == 'lbfgs' else ''} before it converged. Raise "
            f"the limit, or pass tol=None to ask for a fixed number.",
            ConvergenceWarning,
        )
    if params["scaling"] is None and isinstance(fitted.targets, Values) and not job.is_stream:
        _warn_of_units(fitted, data.codes[data.rows])


def _warn_of_units(fitted: Fitted, y: np.ndarray) -> None:
    size, loss = float(np.nanmean(abs(y))), fitted.history.plain_loss_curve[-1]
    is_brief = fitted.params["max_iter"] < 5  # then a poor loss needs no other cause
    if USUAL_TARGETS[0] < size < USUAL_TARGETS[1] or is_brief:
        return
    # Only the squared error says how a constant would do.
    if (
        fitted.params["loss"] != "squared_error"
        or loss > np.ma.masked_invalid(y).var(axis=0).sum() / 2
    ):
        warn(
            f"With scaling=None the targets are not scaled either, and values of about {size:.3g} "
            f"are hard to learn. Rescale y, or pass scaling='standard'."
        )
