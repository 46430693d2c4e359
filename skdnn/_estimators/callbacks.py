"""scikit-learn's callback protocol, which arrived in version 1.9."""

from collections.abc import Callable
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, process_routing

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
        self.metadata = {name: value for name, value in metadata.items() if value is not None}
        self.arguments = {"estimator": estimator, "X": X, "y": y}
        self.context: Any = None

    def begin(self, n_epochs: int, fitted_attributes: Callable[[], dict[str, Any]]) -> None:
        estimator = self.arguments["estimator"]
        if not getattr(estimator, "_skl_callbacks", None):
            return
        arguments = self.arguments | {"reconstruction_attributes": fitted_attributes}
        self.at_begin = arguments | {"metadata": self._metadata_for("on_fit_task_begin")}
        self.at_end = arguments | {"metadata": self._metadata_for("on_fit_task_end")}
        self.context = estimator._init_callback_context(max_subtasks=n_epochs)
        self.context.call_on_fit_task_begin(**self.at_begin)

    def _metadata_for(self, hook: str) -> Any:
        """From scikit-learn 1.10, routing refuses a hook any metadata that it did not request."""
        estimator = self.arguments["estimator"]
        is_routed = get_config()["enable_metadata_routing"] and isinstance(
            estimator.get_metadata_routing(), MetadataRouter
        )
        if is_routed and self.metadata:
            return process_routing(estimator, "fit", **self.metadata).callback[hook]
        # Unrouted, a hook may hand all of it to a scorer, which takes only the weights.
        return {name: x for name, x in self.metadata.items() if name == "sample_weight"}

    def begin_epoch(self) -> None:
        if self.context:
            self.epoch = self.context.subcontext(task_name="epoch")
            self.epoch.call_on_fit_task_begin(**self.at_begin)

    def end_epoch(self) -> bool:
        """Whether a callback asks to stop."""
        return bool(self.context and self.epoch.call_on_fit_task_end(**self.at_end))

    def end(self) -> None:
        if self.context:
            self.context.call_on_fit_task_end(**self.at_end)
