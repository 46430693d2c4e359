"""scikit-learn's callback protocol, which arrived in version 1.9."""

from collections.abc import Callable
from typing import Any

try:
    from sklearn.callback import CallbackSupportMixin, with_callbacks
except ImportError:

    class CallbackSupportMixin:  # type: ignore[no-redef]
        pass

    def with_callbacks(method: Any) -> Any:
        return method


__all__ = ["CallbackSupportMixin", "Callbacks", "with_callbacks"]


class Callbacks:
    """Tells the estimator's callbacks, if it has any, of a fit with one subtask for each epoch."""

    def __init__(self, estimator: Any, X: Any, y: Any, **metadata: Any) -> None:
        metadata = {name: value for name, value in metadata.items() if value is not None}
        self.arguments = {"estimator": estimator, "X": X, "y": y, "metadata": metadata}
        self.context: Any = None

    def begin(self, n_epochs: int, fitted_attributes: Callable[[], dict[str, Any]]) -> None:
        estimator = self.arguments["estimator"]
        if getattr(estimator, "_skl_callbacks", None):
            self.arguments["reconstruction_attributes"] = fitted_attributes
            self.context = estimator._init_callback_context(max_subtasks=n_epochs)
            self.context.call_on_fit_task_begin(**self.arguments)

    def begin_epoch(self) -> None:
        if self.context:
            self.epoch = self.context.subcontext(task_name="epoch")
            self.epoch.call_on_fit_task_begin(**self.arguments)

    def end_epoch(self) -> bool:
        """Whether a callback asks to stop."""
        return bool(self.context and self.epoch.call_on_fit_task_end(**self.arguments))

    def end(self) -> None:
        if self.context:
            self.context.call_on_fit_task_end(**self.arguments)
