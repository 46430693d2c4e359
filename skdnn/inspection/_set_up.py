"""Sets up a fitted estimator, with its rows and their background, as a game between columns."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from skdnn._inputs import samples
from skdnn._inputs.columns.tables import is_frame, labels_of
from skdnn._plan.prediction import NonFiniteError, predict
from skdnn._rules import brief
from skdnn.inspection._game import Game
from skdnn.inspection._mixing import Mixtures, mixer_of, take_rows
from skdnn.inspection._probe import find_network


def set_up(estimator: Any, X: Any, background: Any) -> tuple[Game, np.ndarray]:
    """The game, and which of the user's columns play in it."""
    network, _ = find_network(estimator)
    if steps := _steps_before(estimator, network):
        return _pipeline_game(estimator, steps, X, background), np.arange(X.shape[1])
    # Each encoded feature comes from one column, so rows can be encoded once and mixed afterwards.
    # The trend reads them all, but it is part of the output.
    columns, owners = np.unique(network._current().reader.owners, return_inverse=True)
    mixer = mixer_of(_read(network, X, "X"), _read(network, background, "background"), owners)
    ends = _outputs(network, mixer.table, "X or background")
    return Game(
        mixer, X.shape[0], ends, lambda x: _outputs(network, mixer.mix(x)), mixer.values_per_row
    ), columns


def _pipeline_game(estimator: Any, steps: list[Any], X: Any, background: Any) -> Game:
    """A step may combine columns, so the rows are mixed as the user gave them."""
    network, _ = find_network(estimator)
    _check_alike(X, background)
    expected = _outputs(network, _read(network, find_network(estimator, X)[1], "X"), "X")
    mixer = mixer_of(X, background, np.arange(X.shape[1]))
    steps[0], replays = _with_replays(steps[0], labels_of(X))

    def prepare(table: Any, name: str | None = None) -> Any:
        for step in steps:
            table = step.transform(table)
        return _read(network, table, name)

    def evaluate(mixtures: Mixtures) -> np.ndarray:
        sources = mixtures.sources() if replays else np.empty(0)
        for replay in replays:
            replay.rows = sources[:, replay.column]
        with _blaming("a mixture of a row of X and one of background"):
            return _outputs(network, prepare(mixer.mix(mixtures)))

    with _blaming("background"):
        matrix = prepare(mixer.table, "background")
    ends = _outputs(network, matrix, "background")
    if abs(ends[: len(expected)] - expected).max() > 1e-3 * abs(ends).max():
        raise ValueError(
            "The pipeline's output for X changes when its rows are put in one table with the "
            "background's. A step may read other rows or the index, or the dtypes may differ."
        )
    width = matrix.nnz // len(ends) if issparse(matrix) else matrix.shape[1]
    return Game(mixer, len(expected), ends, evaluate, X.shape[1] * (not issparse(X)) + width + 1)


def _steps_before(estimator: Any, network: Any) -> list[Any]:
    """The transformers of any nested searches and pipelines, in order."""
    if estimator is network or estimator is None or isinstance(estimator, str):
        return []
    if isinstance(estimator, Pipeline):
        return [x for _, step in estimator.steps for x in _steps_before(step, network)]
    if hasattr(estimator, "best_estimator_"):
        return _steps_before(estimator.best_estimator_, network)
    return [estimator]


def _check_alike(X: Any, background: Any) -> None:
    if (is_frame(X) or is_frame(background)) and _library(X) != _library(background):
        raise TypeError(
            f"For a pipeline, X and background must come from one library; got {_library(X)} and "
            f"{_library(background)}."
        )
    own, theirs = (labels_of(x) or x.shape[1] for x in (X, background))
    if own != theirs:
        raise ValueError(
            f"background must have the columns of X, in the same order. X has {brief(own)}, but "
            f"background has {brief(theirs)}."
        )


def _library(table: Any) -> str:
    """That of the class which a subclass of a frame derives from."""
    names = [kind.__module__.partition(".")[0] for kind in type(table).__mro__]
    return next((x for x in names if x in ("pandas", "polars", "pyarrow")), names[0])


class _Replay:
    """Stands for a transformer of one column, which for text or pictures is too slow to repeat."""

    def __init__(self, transformer: Any, column: int) -> None:
        self.transformer, self.column = transformer, column
        self.rows: np.ndarray | None = None  # of the first call's table

    def transform(self, X: Any) -> Any:
        if self.rows is None:
            self.output, self.rows = self.transformer.transform(X), np.arange(X.shape[0])
        return take_rows(self.output, self.rows)  # a copy, since the caller renames its columns

    @property
    def get_feature_names_out(self) -> Any:
        return self.transformer.get_feature_names_out  # absent if it is absent there


def _with_replays(step: Any, labels: list[Any] | None) -> tuple[Any, list[_Replay]]:
    if type(step) is not ColumnTransformer:
        return step, []
    twin, replays = copy.copy(step).set_params(n_jobs=None), []
    twin.transformers_ = []
    # The step finds a frame's columns by the names that they had in `fit`, even from a number.
    names = getattr(step, "feature_names_in_", None)
    for name, transformer, columns in step.transformers_:
        is_single = np.size(columns) == 1 and np.asarray(columns).dtype.kind in "iOU"
        if is_single and not isinstance(transformer, str) and not isinstance(columns, slice):
            column = np.asarray(columns).item()
            if labels and names is not None:
                column = labels.index(column if isinstance(column, str) else names[column])
            replays.append(transformer := _Replay(transformer, column))
        twin.transformers_.append((name, transformer, columns))
    return twin, replays


def _read(network: Any, X: Any, name: str | None) -> Any:
    """As the engine takes it. Mixtures have no name, and are no fair sample to judge a scale by."""
    fitted = network._current()
    network._check_feature_names(X, name=name or "X")
    matrix = fitted.reader.read(X, name or "X")
    if name:
        fitted.check_scale(matrix, name)
        try:
            samples.check_finite(matrix, fitted.reading.imputes, name)
        except samples.NaNError as error:
            raise error.naming(labels_of(X)) from None
    return fitted.clip(matrix)


def _outputs(network: Any, matrix: Any, name: str = "A mixture of X and background") -> np.ndarray:
    """Those of `decision_function` or of a regressor's `predict`, as (rows, outputs)."""
    model, finish = network._current().model, None
    if is_regressor(network):
        finish = network._restore_targets
    try:
        outputs = predict(model, matrix, np.float64, network.n_threads, finish=finish)
    except NonFiniteError:
        model.check_finite()
        raise samples.too_large(name) from None
    return outputs.reshape(len(outputs), -1)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In {name}: {error}") from error
