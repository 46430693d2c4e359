"""The way into a fitted estimator: a private copy of its network, with some rows to run."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skdnn._estimators import inputs
from skdnn._estimators.base import BaseNetwork
from skdnn._network.layers import Activation, Affine, BatchNorm, Embedding, Maxout, Shape
from skdnn._network.prediction import NonFiniteError, predict
from skdnn._network.training import Examples, training_run

BATCH_VALUES = 2**22
MIN_BATCH_ROWS = 8  # batch normalisation needs a few


class Block(NamedTuple):
    """A layer with weights, and its batch normalisation and activation: `layers[start:stop]`."""

    name: str
    start: int
    stop: int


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
    """Runs the network without dropout, augmentation or random slopes."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.estimator, X = find_network(estimator, X)
        fitted = self.estimator._current()
        fitted.check_finite()
        self.settings = fitted.settings
        X = inputs.check_samples(self.estimator, X, self.settings, fitted.layout.given_shape)
        inputs.check_finite(X, self.settings.imputes)
        self.X = fitted.layout.arrange(X)

        quiet: dict[str, Any] = {"dropout": 0.0, "random_shift": 0, "random_flip": False}
        if fitted.model.blueprint.activation == "rrelu":
            slope = sum(fitted.model.blueprint.rrelu_bounds) / 2
            quiet |= {"activation": "leaky_relu", "negative_slope": slope}
        self.model = fitted.model.with_noise(**quiet)
        self.blocks = list(self._find_blocks())

    def require_convolutions(self, what: str) -> None:
        if not self.settings.is_convolutional:
            raise TypeError(
                f"{what} needs a CNNClassifier or a CNNRegressor; got "
                f"{type(self.estimator).__name__}, which has no feature maps."
            )

    def visible_shape(self, shape: Shape) -> tuple[int, ...]:
        """Without the height of one that a signal has in the engine."""
        return tuple(shape[-len(self.model.blueprint.sample_shape) :])

    def maps(self, row: int, n_layers: int) -> np.ndarray:
        """One row's feature maps after the first `n_layers` layers, channels last."""
        shape = self.visible_shape(self.model.layers[n_layers - 1].output)
        return self.outputs(slice(row, row + 1), n_layers).reshape(shape)

    def outputs(self, rows: slice, n_layers: int) -> np.ndarray:
        """What the first `n_layers` layers make of some rows, flattened."""
        try:
            return predict(
                self.model, self.X[rows], np.float32, self.settings.n_threads, n_layers=n_layers
            )
        except NonFiniteError:
            raise inputs.too_large() from None
        finally:
            self.model.idle_predictors.clear()  # or there would be one for each layer

    def batches(self) -> list[slice]:
        """Interleaved, so that each is a fair sample even if the rows are sorted by class."""
        values = self.model.values_per_row
        if issparse(self.X) and self.model.takes_sparse_rows:
            values += self.X.nnz // self.X.shape[0] - self.X.shape[1]
        count = -(-self.X.shape[0] // max(MIN_BATCH_ROWS, BATCH_VALUES // values))
        return [slice(first, None, count) for first in range(count)]

    def gradient(self, y: Any) -> np.ndarray:
        """Of the mean loss, laid out like the model's buffer."""
        estimator, n_rows = self.estimator, self.X.shape[0]
        y = estimator._check_targets(y, "y")
        if len(y) != n_rows:
            raise ValueError(f"X has {n_rows} rows, but y has {len(y)}.")
        targets = estimator._scale_targets(estimator._encode_targets(y, "y"))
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
                estimator._objective(self.settings),
                batch_size=len(batch),
                seed=0,
                n_threads=self.settings.n_threads,
            ) as run:
                loss, gradient = run.full_gradient()
            if not (np.isfinite(loss) and np.isfinite(gradient).all()):
                raise ValueError("X or y holds values too large for a finite loss in float32.")
            gradient *= len(batch) / n_rows
            total += gradient
        return total

    def _find_blocks(self) -> Iterator[Block]:
        layers, number = self.model.layers, 0
        for start, layer in enumerate(layers[:-1]):
            if isinstance(layer, Embedding):
                yield Block("embedding", start, start + 1)
            elif isinstance(layer, Affine):
                stop = start + 1
                while isinstance(layers[stop], BatchNorm | Activation | Maxout):
                    stop += 1
                yield Block(f"{type(layer).__name__.lower()}_{number}", start, stop)
                number += 1
        yield Block("output", len(layers) - 1, len(layers))
