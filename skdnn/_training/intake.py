"""Reads the rows of one call, afresh or as an earlier call did."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from skdnn._data import samples
from skdnn._data.columns import Encoder, learn_encoder
from skdnn._data.layout import Layout, read_layout, read_unequal_signals
from skdnn._data.narrowing import Narrowing, learn_narrowing, used_columns
from skdnn._data.rows import Batch, Data, check_weights
from skdnn._data.targets import Goal
from skdnn._data.trend import TrendFit, learn_trend
from skdnn._graph.graph import check_sample_size
from skdnn._graph.shapes import Shape
from skdnn._rules import configure
from skdnn._training.columns import narrowed_again, with_columns
from skdnn._training.job import Job
from skdnn._training.state import Fitted
from skdnn.layers import Dense


class Intake:
    """The `training` rows, with their `encoder`, `narrowing`, `layout` and `targets`.

    `earlier` is the earlier state, with room for any sparse columns that are new.
    """

    def __init__(self, job: Job, earlier: Fitted | None, seed: int) -> None:
        self.task, self.goal, self.reading = job.task, configure(Goal, job.params), job.reading
        X, y, weights = job.training
        if y is None:
            raise ValueError(
                f"{job.reading.owner} requires y to be passed, but the target y is None."
            )
        y = job.task.check(y, "y", self.goal)
        self.earlier = earlier
        if y.shape[0] == 0:  # then it is X that scikit-learn's message names
            samples.check_samples(X, self.reading, None)
            _check_lengths(X, y, "")
        if getattr(X, "shape", ()):  # a y that was cut short may lack classes too
            _check_lengths(X, y, "")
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

        known = job.body.source if job.body else earlier
        self.encoder = known.encoder if known else self._learn_encoder(X, codes, weights, seed)
        if self.encoder:
            X = samples.check_columns(X, self.encoder, self.reading)
            _check_lengths(X, y, "")
            X = self.encoder.encode_training(X, weights)
        X, self.layout = self._read_samples(X, earlier if self.reading.takes_maps else known)
        check_sample_size(Shape.of(self.layout.sample_shape))
        _check_lengths(X, y, "")
        self.training = self._gather(X, y, codes, weights)
        self.width = self.layout.sample_shape[-1]  # before any narrowing
        self.narrowing = self._choose_narrowing(job, known)
        if self.narrowing:
            narrow = self.narrowing.take(X, self.reading.imputes)
            self.training = replace(self.training, X=narrow, wide_X=X)
            self.layout = Layout(self.narrowing.kept.shape, self.narrowing.kept.shape)
        if job.body:
            self.layout = job.body.fit_layout(self.layout, self.training)

    def _read_samples(self, X: Any, known: Fitted | None) -> tuple[Any, Layout]:
        if known is None:
            if signals := read_unequal_signals(X, self.reading):
                return signals
            X = samples.check_samples(X, self.reading, None)
            return X, read_layout(X.shape[1:], self.reading)
        if known.model.graph.takes_any_length:
            X = known.layout.pad_other_lengths(X, "X")
        shape = known.layout.given_shape if known.encoder else known.given_shape
        return samples.check_samples(X, self.reading, shape), known.layout

    def _choose_narrowing(self, job: Job, known: Fitted | None) -> Narrowing | None:
        X, rows = self.training.X, self.training.rows
        if self.earlier and self.earlier.narrowing:
            earlier = narrowed_again(self.earlier)
            assert earlier.narrowing is not None
            kept = np.union1d(earlier.narrowing.kept, used_columns(X, rows))
            self.earlier = with_columns(earlier, kept)
            return self.earlier.narrowing
        if known:
            return known.narrowing
        first = (job.params["layers"] or [Dense(1)])[0]
        reads_entries = isinstance(first, Dense) and job.params.get("input_gains") is not True
        return learn_narrowing(X, rows) if reads_entries else None

    @cached_property
    def trend_fit(self) -> TrendFit:
        data = self.training
        return learn_trend(data.X, data.codes, data.rows, data.shares)

    def read_validation(self, batch: Batch, fitted: Fitted) -> Data:
        if batch.X is None or batch.y is None:
            raise ValueError("A validation set needs both X_val and y_val.")
        wide_X = fitted.check(batch.X, "X_val")
        X = fitted.narrow(wide_X, "X_val")
        samples.check_finite(X, self.reading.imputes, "X_val")
        fitted.check_scale(X, "X_val")
        y = self.task.check(batch.y, "y_val", self.goal)
        _check_lengths(X, y, "_val")
        codes = self.targets.encode(y, "y_val")
        weights = check_weights(batch.weights, y.shape[0], "sample_weight_val")
        data = self._gather(X, y, codes, self._with_class_weights(codes, weights))
        if not len(data.rows):
            raise ValueError("sample_weight_val must not be zero for every row.")
        return replace(data, wide_X=wide_X) if fitted.narrowing else data

    def _learn_encoder(
        self, X: Any, codes: np.ndarray, weights: np.ndarray | None, seed: int
    ) -> Encoder | None:
        if self.reading.takes_maps:
            return None
        targets = codes[:, 0] if self.targets.has_strata else codes
        encoder = learn_encoder(X, self.reading.categorical_features, targets, weights, seed)
        # Numbers in a container of objects need no encoder once they have been opened.
        return None if encoder is None or encoder.holds_only_numbers else encoder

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

    def _gather(self, X: Any, y: np.ndarray, codes: np.ndarray, weights: np.ndarray | None) -> Data:
        if weights is None:
            return Data(X, y, codes, None, np.arange(y.shape[0]))
        # The engine never reads these rows, so would not object to them.
        samples.check_finite(X, self.reading.imputes, rows=np.flatnonzero(weights == 0))
        return Data(X, y, codes, weights, np.flatnonzero(weights))


def _check_lengths(X: Any, y: np.ndarray, suffix: str) -> None:
    if (n_rows := X.shape[0] if hasattr(X, "shape") else len(X)) != y.shape[0]:
        raise ValueError(
            f"X{suffix} and y{suffix} have inconsistent numbers of samples: {n_rows} and "
            f"{y.shape[0]}."
        )
