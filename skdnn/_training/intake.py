"""Reads the rows of one call, afresh or as an earlier call did."""

from dataclasses import replace
from typing import Any

import numpy as np

from skdnn._data import samples
from skdnn._data.layout import read_layout
from skdnn._data.rows import Batch, Data, check_weights
from skdnn._data.samples import Reading
from skdnn._data.targets import Goal, Targets
from skdnn._graph.graph import check_sample_size
from skdnn._graph.shapes import Shape
from skdnn._training.state import Fitted


class Intake:
    """The `training` rows, with the `layout` and the `targets` that they have."""

    def __init__(
        self,
        batch: Batch,
        task: type[Targets],
        goal: Goal,
        reading: Reading,
        earlier: Fitted | None,
        *,
        classes: Any,
        is_stream: bool,
    ) -> None:
        self.task, self.goal, self.reading = task, goal, reading
        X = samples.check_samples(batch.X, reading, earlier.layout.given_shape if earlier else None)
        self.layout = earlier.layout if earlier else read_layout(X.shape[1:], reading)
        check_sample_size(Shape.of(self.layout.sample_shape))
        if batch.y is None:
            raise ValueError(f"{reading.owner} requires y to be passed, but the target y is None.")
        y = self._check_targets(X, batch.y, "")
        if earlier:
            self.targets = replace(earlier.targets, goal=goal)
            self.targets.check_classes(classes)
        else:
            self.targets = task.learn(y, goal, classes, is_stream)
        codes = self.targets.encode(y, "y")
        weights = check_weights(batch.weights, len(y), "sample_weight")
        self.class_weights = self.targets.class_weights(codes, weights, is_stream)
        self.training = self._weigh(X, y, codes, weights)
        if not len(self.training.rows) and not (is_stream and earlier):
            raise ValueError("sample_weight times class_weight must not be zero for every row.")

    def read_validation(self, batch: Batch) -> Data:
        if batch.X is None or batch.y is None:
            raise ValueError("A validation set needs both X_val and y_val.")
        X = samples.check_samples(batch.X, self.reading, self.layout.given_shape, "X_val")
        samples.check_finite(X, self.reading.imputes, "X_val")
        y = self._check_targets(X, batch.y, "_val")
        weights = check_weights(batch.weights, len(y), "sample_weight_val")
        data = self._weigh(X, y, self.targets.encode(y, "y_val"), weights)
        if not len(data.rows):
            raise ValueError("sample_weight_val must not be zero for every row.")
        return data

    def _check_targets(self, X: Any, y: Any, suffix: str) -> np.ndarray:
        y = self.task.check(y, f"y{suffix}", self.goal)
        if len(y) != X.shape[0]:
            raise ValueError(
                f"X{suffix} and y{suffix} have inconsistent numbers of samples: {X.shape[0]} and "
                f"{len(y)}."
            )
        return y

    def _weigh(self, X: Any, y: np.ndarray, codes: np.ndarray, weights: np.ndarray | None) -> Data:
        if self.class_weights is not None:
            with np.errstate(over="ignore"):
                weights = self.class_weights[codes[:, 0]] * (1 if weights is None else weights)
            if not np.isfinite(weights).all():
                raise ValueError("sample_weight times class_weight is too large; rescale them.")
        if weights is None:
            return Data(X, y, codes, None, np.arange(len(y)))
        # The engine never reads these rows, so would not object to them.
        samples.check_finite(X, self.reading.imputes, rows=np.flatnonzero(weights == 0))
        return Data(X, y, codes, weights, np.flatnonzero(weights))
