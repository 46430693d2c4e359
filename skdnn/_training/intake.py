"""Reads the rows of one call, afresh or as an earlier call did."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from skdnn._data.rows import Batch, Data, Folds, check_lengths, check_weights
from skdnn._graph.graph import check_sample_size
from skdnn._graph.shapes import Shape
from skdnn._inputs import samples
from skdnn._inputs.bounds import Bounds, learn_bounds
from skdnn._inputs.choice import learn_reader
from skdnn._inputs.reader import Lesson
from skdnn._rules import configure
from skdnn._targets.base import Goal
from skdnn._targets.trend import TrendFit, learn_trend
from skdnn._targets.values import Values
from skdnn._training.columns import narrowed_again, with_reader
from skdnn._training.folds import FoldPlan, plan_folds
from skdnn._training.job import Job
from skdnn._training.state import Fitted


class Intake:
    """The `training` rows, with their `reader`, their `targets` and their `plan` of folds.

    `earlier` is the earlier state, with room for any sparse columns that are new.
    """

    def __init__(self, job: Job, earlier: Fitted | None, seed: int) -> None:
        self.job, self.goal = job, configure(Goal, job.params)
        X, y, weights = job.training
        if y is None:
            raise ValueError(
                f"{job.reading.owner} requires y to be passed, but the target y is None."
            )
        y = job.task.check(y, "y", self.goal)
        if y.shape[0] == 0:  # then it is X that scikit-learn's message names
            samples.check_samples(X, job.reading, None)
        if y.shape[0] == 0 or getattr(X, "shape", ()):  # a y that was cut short may lack classes
            check_lengths(X, y)
        if earlier:
            self.targets = replace(earlier.targets, goal=self.goal)
            self.targets.check_classes(job.classes)
        else:
            self.targets = job.task.learn(y, self.goal, job.classes, job.is_stream)
        codes = self.targets.encode(y, "y")
        weights = check_weights(weights, y.shape[0], "sample_weight")
        self.class_weights = self.targets.class_weights(codes, weights, job.is_stream)
        weights = self._with_class_weights(codes, weights)
        if weights is not None and not weights.any() and not (job.is_stream and earlier):
            raise ValueError("sample_weight times class_weight must not be zero for every row.")

        targets = codes[:, 0] if self.targets.has_strata else codes
        self.lesson = Lesson(targets, weights, seed, job.is_stream, self._plan_cross_fitting)
        self.earlier = earlier and narrowed_again(earlier)
        X = self._read(X)
        check_sample_size(Shape.of(self.reader.sample_shape))
        check_lengths(X, y)
        self.training = self._gather(X, y, codes, weights, "X")
        self.bounds = self.reader.within_infinity(self._choose_bounds())
        if self.bounds:
            self.training = replace(self.training, X=self.bounds.clip(self.training.X))
        if job.groups is not None:
            _ = self.plan  # it checks them

    def _read(self, X: Any) -> Any:
        body = self.job.body
        if isinstance(X, np.ndarray) and X.ndim > 1:  # before any memory is taken for its columns
            check_sample_size(Shape.of(X.shape[1:]))
        if self.earlier:
            self.reader, X = self.earlier.reader.learn_more(X, self.lesson)
            self.earlier = with_reader(self.earlier, self.reader)
        elif body:
            self.reader, X = body.learn_reader(X, self.job.reading, self.lesson)
        else:
            self.reader, X = learn_reader(X, self.job.reading, self.lesson)
        return X

    def _choose_bounds(self) -> Bounds | None:
        """They belong to the scaling, which a pretrained body brings with it."""
        data, body = self.training, self.job.body
        if known := self.earlier or (body and body.source):
            return known.bounds
        if body or self.job.params["scaling"] is None:
            return None
        return learn_bounds(data.X, data.rows, data.codes if self.job.task is Values else None)

    @cached_property
    def plan(self) -> FoldPlan:
        """Unless the reader has asked for it already."""
        return plan_folds(self.job, self.lesson, self.training.X, ())

    def _plan_cross_fitting(self, features: np.ndarray, keys: Sequence[np.ndarray]) -> Folds:
        self.plan = plan_folds(self.job, self.lesson, features, keys)
        return self.plan.for_cross_fitting()

    @cached_property
    def trend_fit(self) -> TrendFit:
        fit, signs = learn_trend(self.training, self.plan.for_cross_fitting()), self.reader.signs
        # A monotonic network could only steepen a column's line, and so never bend it.
        return fit if signs is None else fit.without(signs != 0)

    def read_validation(self, batch: Batch, fitted: Fitted) -> Data:
        if batch.X is None or batch.y is None:
            raise ValueError("A validation set needs both X_val and y_val.")
        X = fitted.reader.check(batch.X, "X_val")
        samples.check_finite(X, self.job.reading.imputes, "X_val")
        y = self.job.task.check(batch.y, "y_val", self.goal)
        check_lengths(X, y, "_val")
        codes = self.targets.encode(y, "y_val")
        weights = check_weights(batch.weights, y.shape[0], "sample_weight_val")
        data = self._gather(X, y, codes, self._with_class_weights(codes, weights), "X_val")
        fitted.check_scale(data.X, "X_val")
        if not len(data.rows):
            raise ValueError("sample_weight_val must not be zero for every row.")
        self.targets.check_validation(self.training, data)
        return replace(data, X=fitted.clip(data.X))

    def _with_class_weights(
        self, codes: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray | None:
        if self.class_weights is None:
            return weights
        with np.errstate(over="ignore"):
            weights = self.class_weights[codes[:, 0]] * (1 if weights is None else weights)
        if not np.isfinite(weights).all():
            raise ValueError("sample_weight times class_weight is too large; rescale them.")
        return weights

    def _gather(
        self, X: Any, y: np.ndarray, codes: np.ndarray, weights: np.ndarray | None, name: str
    ) -> Data:
        rows = np.arange(y.shape[0]) if weights is None else np.flatnonzero(weights)
        if weights is not None:  # the engine never reads these rows, so would not object to them
            samples.check_finite(X, self.job.reading.imputes, rows=np.flatnonzero(weights == 0))
        return Data(self.reader.arrange(X, name), y, codes, weights, rows, checked_X=X)
