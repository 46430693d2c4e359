"""The way into a fitted estimator: a private copy of its network, with some rows to run."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators.base import BaseNetwork
from skdnn._inputs import samples
from skdnn._inputs.signals import Padded
from skdnn._plan.lengths import split_by_length
from skdnn._plan.masking import find_ends
from skdnn._plan.model import Model
from skdnn._plan.prediction import NonFiniteError, predict
from skdnn._plan.training import Examples, training_run

BATCH_VALUES = 2**22
MIN_BATCH_ROWS = 8  # batch normalisation needs a few


def find_network(estimator: Any, X: Any = None) -> tuple[Any, Any]:
    """The fitted skdnn estimator inside any searches and pipelines, and X as it gets there."""
    while not isinstance(estimator, BaseNetwork):
        if isinstance(estimator, Pipeline):
            if X is not None and len(estimator) > 1:
                check_is_fitted(estimator)
                X = estimator[:-1].transform(X)
            estimator = estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            raise TypeError(
                f"estimator must be a fitted skdnn estimator, a Pipeline that ends in one, or a "
                f"refitted search over either; got {type(estimator).__name__}."
            )
    check_is_fitted(estimator)
    return estimator, X


def check_index(name: str, index: Any, count: int, things: str) -> int:
    """Negative numbers count from the end."""
    is_integer = isinstance(index, int | np.integer) and not isinstance(index, bool)
    if not (is_integer and -count <= index < count):
        raise ValueError(
            f"{name} must be an integer from 0 to {count - 1}, one of the {count} {things}; got "
            f"{index!r}."
        )
    return int(index) % count


class Probe:
    """Runs one of the networks, without dropout, augmentation or random slopes."""

    def __init__(self, estimator: Any, X: Any, network: int = 0) -> None:
        estimator, X = find_network(estimator, X)
        fitted = estimator._fitted_state()
        fitted.model.check_finite()
        number = check_index("network", network, fitted.model.n_networks, "networks")
        self.fitted = fitted = replace(fitted, model=fitted.model.networks()[number])
        X = estimator._read(X, fitted)
        samples.check_finite(X, fitted.reading.imputes)
        self.X, self.n_threads = fitted.clip(X), fitted.params["n_threads"]
        self.graph = fitted.model.graph.without_noise()
        self.model = fitted.model_for(X).copy(self.graph)
        self.is_mirrored = False

    def mirrored(self) -> "Probe":
        """One that runs the samples' mirror images."""
        twin = copy.copy(self)
        twin.X, twin.is_mirrored = self.X[..., ::-1, :], True
        if isinstance(self.X, Padded):
            twin.X = self.X.changed_by(np.flipud)
        return twin

    def require_convolutions(self, what: str) -> None:
        if not self.fitted.reading.takes_maps:
            raise TypeError(
                f"{what} needs a CNNClassifier or a CNNRegressor; got "
                f"{self.fitted.reading.owner}, which has no feature maps."
            )

    def sample(self, row: int) -> np.ndarray:
        """Channels last, and without any padding."""
        return np.array((self.X.signals if isinstance(self.X, Padded) else self.X)[row], float)

    def maps(self, row: int, name: str) -> np.ndarray:
        """What the named node makes of one row, channels last."""
        maps = self.positions(slice(row, row + 1), name)
        return maps.reshape(*self.graph.shapes[name].sides[:-1], -1, maps.shape[-1])

    def positions(self, rows: slice, name: str) -> np.ndarray:
        """What the named node makes of some rows, as (positions, channels) with no padding."""
        shape = self.graph.shapes[name]
        if not (isinstance(X := self.X[rows], Padded) and shape.sides):
            return self.outputs(rows, name).reshape(-1, shape.channels)
        found = []
        for model, padded, own in split_by_length(self.model, X):
            ends = find_ends(model.graph.nodes, padded.shape[1])[name][X.lengths[own]]
            maps = self._run(model, padded, name).reshape(len(own), -1, shape.channels)
            found.append(maps[np.arange(maps.shape[1]) < ends[:, None]])
        return np.concatenate(found)

    def outputs(self, rows: slice, name: str) -> np.ndarray:
        """What the named node makes of some rows, flattened."""
        return self._run(self.model, self.X[rows], name)

    def _run(self, model: Model, X: Any, name: str) -> np.ndarray:
        try:
            return predict(model, X, np.float32, self.n_threads, target=name)
        except NonFiniteError:
            raise samples.too_large() from None
        finally:
            model.idle_predictors.clear()  # or there would be one for each layer

    def batches(self) -> list[slice]:
        """Interleaved, so that each is a fair sample even if the rows are sorted by class."""
        values = self.model.values_per_row
        if issparse(self.X) and self.model.takes_sparse_rows and self.model.reads_only_entries:
            values += self.X.nnz // self.X.shape[0] - self.X.shape[1]
        count = -(-self.X.shape[0] // max(MIN_BATCH_ROWS, BATCH_VALUES // values))
        return [slice(first, None, count) for first in range(count)]

    def gradient(self, y: Any) -> np.ndarray:
        """Of the mean loss, laid out like the model's buffer."""
        meaning, n_rows = self.fitted.targets, self.X.shape[0]
        y = meaning.check(y, "y", meaning.goal)
        y = y.toarray() if issparse(y) else y
        if len(y) != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
        targets = meaning.scale(meaning.encode(y, "y"), self.X)
        model = self.model.copy()  # a training pass moves batch normalisation's statistics
        total = np.zeros_like(model.buffer)
        for rows in self.batches():
            with np.errstate(over="ignore"):
                batch = np.ascontiguousarray(targets[rows], dtype=np.float32)
            X = self.X[rows]
            if issparse(X) and not model.takes_sparse_rows:
                X = X.toarray()
            with training_run(
                model,
                Examples(X, batch, None, np.arange(len(batch))),
                meaning.objective,
                batch_size=len(batch),
                seed=0,
                n_threads=self.n_threads,
            ) as run:
                loss, gradient = run.full_gradient()
            if not (np.isfinite(loss) and np.isfinite(gradient).all()):
                raise ValueError("X or y holds values too large for a finite loss in float32.")
            gradient *= len(batch) / n_rows
            total += gradient
        return total
