"""The engine says only that something was not finite. This finds the cause, and names it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skdnn._data import statistics
from skdnn._data.rows import Data
from skdnn._inputs import samples
from skdnn._rules import brief
from skdnn._training.state import Fitted


class DivergenceError(ValueError):
    pass


def explain_training(fitted: Fitted, training: Data, validation: Data | None) -> ValueError:
    samples.check_finite(training.X, fitted.reading.imputes)
    if _overflows(fitted, training):
        return samples.too_large()
    if validation is not None and _overflows(fitted, validation):
        return samples.too_large("X_val")
    return DivergenceError(
        f"Training diverged: the loss or the weights grew without bound. Lower learning_rate_init "
        f"(now {fitted.params['learning_rate_init']:g}), or check scaling (now "
        f"{fitted.params['scaling']!r})."
    )


def explain_memory(reason: str, params: Mapping[str, Any]) -> MemoryError:
    if params["solver"] == "lbfgs":
        advice = "solver='lbfgs' holds some 90 copies of the weights, so try solver='adam'"
    else:
        advice = f"Lower batch_size (now {params['batch_size']})"
    sizes = ("layers",) if params["layers"] else ("filters", "hidden_layer_sizes")
    present = [
        f"{name}={brief(params[name])}"
        for name in (*sizes, "n_networks", "head", "image_size")
        if name in params
    ]
    return MemoryError(
        f"{reason.rstrip('.')}. {advice}, or make the network smaller: it has {', '.join(present)}."
    )


def explain_prediction(fitted: Fitted, X: Any) -> ValueError:
    samples.check_finite(X, fitted.reading.imputes)
    fitted.model.check_finite()
    return ValueError(
        "X lies so far from the training rows that its predictions are too large for float32 "
        "arithmetic. Rescale it, or fit with scaling='robust'."
    )


def _overflows(fitted: Fitted, data: Data) -> bool:
    """Whether scaling leaves a value that float32 cannot hold."""
    scaling = fitted.model.scaling
    largest = statistics.largest_magnitudes(data.X, data.rows)
    with np.errstate(over="ignore"):
        scaled = abs((largest - abs(scaling.center)) / scaling.scale)
    return not scaling.soft_clip and scaled.max() > np.finfo(np.float32).max
