"""The engine says only that something was not finite. This finds the cause, and names it."""

from typing import Any

import numpy as np

from skdnn._estimators import inputs, statistics
from skdnn._estimators.data import Data
from skdnn._estimators.state import Fitted


def explain_training(fitted: Fitted, training: Data, validation: Data | None) -> ValueError:
    settings = fitted.settings
    inputs.check_finite(training.X, settings.imputes)
    if _overflows(fitted, training):
        return inputs.too_large()
    if validation is not None and _overflows(fitted, validation):
        return inputs.too_large("X" if validation.X is training.X else "X_val")
    return ValueError(
        f"Training diverged: the loss or the weights grew without bound. Lower learning_rate_init "
        f"(now {settings.learning_rate_init:g}), or check scaling (now {settings.scaling!r})."
    )


def explain_prediction(fitted: Fitted, X: Any) -> ValueError:
    inputs.check_finite(X, fitted.settings.imputes)
    fitted.check_finite()
    return ValueError(
        "X lies so far from the training rows that its predictions are too large for float32 "
        "arithmetic. Rescale it, or fit with scaling='robust'."
    )


def _overflows(fitted: Fitted, data: Data) -> bool:
    """Whether scaling leaves a value that float32 cannot hold."""
    scaling = fitted.model.scaling
    largest = statistics.largest_magnitudes(fitted.layout.arrange(data.X), data.rows)
    with np.errstate(over="ignore"):
        scaled = abs((largest - abs(scaling.center)) / scaling.scale)
    return not scaling.soft_clip and scaled.max() > np.finfo(np.float32).max
